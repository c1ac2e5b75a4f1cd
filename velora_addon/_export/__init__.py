"""Exports a scene as a level for games: world JSON files, and the sidecar of each save."""
