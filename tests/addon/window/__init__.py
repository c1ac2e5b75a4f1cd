"""Runs inside a real Blender window, for `test_window.py`."""
