"""The commands Bake Simulation, Clear Bake and Convert to Plain Keys."""
