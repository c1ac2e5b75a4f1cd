"""Loads, edits and steps a world for C and JavaScript. It is compiled only into their runtimes."""
