"""Convex decomposition: measures a piece's concavity and splits it. Python chooses the order."""
