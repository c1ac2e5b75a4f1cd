"""Builds the engine's world from a description: bodies, colliders, joints and glue."""
