"""Signals on colliders and bodies, a world's own events, and their delivery."""
