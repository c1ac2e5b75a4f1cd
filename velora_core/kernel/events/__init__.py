"""Collision and trigger events. None of this runs unless someone listens."""
