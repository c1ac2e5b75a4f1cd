"""Converts between Python objects and kernel state. Callers check every value; these do not."""
