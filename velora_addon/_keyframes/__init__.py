"""Chooses the keys of a bake, writes them to actions, and takes them off again."""
