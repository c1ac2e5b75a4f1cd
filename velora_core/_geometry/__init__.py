"""Geometry and mass properties that need no collider, body or world."""
