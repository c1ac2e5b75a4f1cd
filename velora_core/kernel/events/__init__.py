"""What touches what, and how that changed in a step. None of it runs unless someone listens."""
