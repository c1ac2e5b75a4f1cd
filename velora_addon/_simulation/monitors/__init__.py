"""Observers that report what happened in a simulation, and never change it."""
