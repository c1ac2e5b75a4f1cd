"""Hashes a scene's inputs, to tell whether its simulation is still current."""
