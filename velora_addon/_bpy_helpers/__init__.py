"""Access to F-curves and node trees that works in every supported version of Blender."""
