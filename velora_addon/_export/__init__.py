"""Levels for games."""
