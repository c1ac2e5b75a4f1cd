"""The commands Bake, Clear Bake and Bake to Keyframes."""
