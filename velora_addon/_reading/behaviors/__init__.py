"""Reads water, wind, foils and vehicles."""
