"""Reads what changes during a shot: force fields, keyed settings and activation."""
