"""Follows the manual in a Blender window, with mouse and key events."""
