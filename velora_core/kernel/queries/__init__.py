"""Rays, casts and overlaps: against one collider, and against a world."""
