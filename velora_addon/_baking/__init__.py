"""Bakes the simulation cache into ordinary keyframes, and clears such bakes."""
