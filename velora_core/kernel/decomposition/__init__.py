"""Cutting a mesh into convex parts."""
