"""Reads the curves that are cables."""
