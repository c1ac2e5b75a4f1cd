"""From a description to a world, its pose track and the transforms that show it. No bpy."""
