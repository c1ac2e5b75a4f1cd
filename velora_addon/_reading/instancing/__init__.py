"""Reads emitters, and what nodes tell instances to do."""
