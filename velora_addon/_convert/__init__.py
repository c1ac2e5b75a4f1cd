"""Taking over a scene that was set up with Blender's own rigid bodies."""
