"""Viewport overlays for a simulation, and the lines that scripts draw."""
