"""Cuts a mesh into pieces, with their collision shapes and bonds. No bpy."""
