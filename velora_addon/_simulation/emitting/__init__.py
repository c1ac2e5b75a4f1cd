"""Adds an emitter's bodies to a world as they fall due, and removes them when they expire."""
