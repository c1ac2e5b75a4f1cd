"""Converts a scene from Blender's own rigid bodies to Velora's."""
