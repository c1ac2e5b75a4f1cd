"""Exports a level with glTF's physics extensions: OMI's, which Godot reads, and Khronos's."""
