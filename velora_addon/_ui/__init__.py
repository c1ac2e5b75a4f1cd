"""Operators and panels. They call the other packages and hold no logic."""
