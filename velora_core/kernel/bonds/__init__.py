"""Glue: bonded bodies move as one, and their bonds break by stress. See docs/architecture.md."""
