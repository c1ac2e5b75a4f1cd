"""From contact manifolds to new velocities and poses."""
