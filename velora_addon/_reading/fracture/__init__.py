"""Cuts fractured objects when they have changed, and reads their pieces as bodies."""
