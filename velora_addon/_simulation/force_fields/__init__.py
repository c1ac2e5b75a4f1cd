"""The forces that Blender's force fields exert."""
