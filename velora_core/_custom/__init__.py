"""Shapes written in Python: what has been registered, and how the kernel calls it."""
