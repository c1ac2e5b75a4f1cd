"""Builds and steps the world of a description, and caches and converts its poses. No bpy."""
