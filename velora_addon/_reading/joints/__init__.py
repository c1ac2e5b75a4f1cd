"""Reads joints and ragdolls."""
