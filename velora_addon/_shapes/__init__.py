"""From a mesh to the shape that collides. No bpy."""
