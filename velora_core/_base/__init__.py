"""Vectors, checks of arguments and attribute helpers, which every other package uses."""
