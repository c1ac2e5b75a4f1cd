"""Ray casts, shape casts and overlap tests: against one collider, and against a world."""
