"""Saves and loads world JSON. docs/games/world-json.md describes the format.

`writer` turns a world into a record, which is plain dictionaries and lists, and `formatting` turns
that into text. `reader` goes from a record to a world, and `files` reads and writes the disk.
"""
