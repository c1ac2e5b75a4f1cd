"""From a Blender scene to a plain description."""
