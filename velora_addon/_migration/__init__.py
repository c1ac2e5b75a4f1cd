"""Brings what earlier releases stored in a .blend up to date."""
