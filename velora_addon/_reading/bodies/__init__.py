"""Reads objects and their instances as bodies."""
