"""Reads the bodies that objects and their instances stand for."""
