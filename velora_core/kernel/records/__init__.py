"""Reads settings from records in the form of world JSON, for every host. It checks each value."""
