"""Samples the user's animation at any frame, without changing the scene's frame."""
