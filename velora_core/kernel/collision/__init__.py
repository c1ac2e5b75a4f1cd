"""Collision detection: the broad phase, the narrow phase, and continuous collision (ccd.py)."""
