"""The plain description of a scene, and the arithmetic on it. No bpy."""
