"""Converts simulated world poses into what Blender needs to show them."""
