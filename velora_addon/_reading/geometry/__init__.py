"""Reads meshes and instances, and turns them into collision shapes."""
