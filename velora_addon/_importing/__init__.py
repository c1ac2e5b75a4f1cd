"""Imports a world JSON file into a scene."""
