"""From a description to a world, its pose track and the deltas that show it. No bpy."""
