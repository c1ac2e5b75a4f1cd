"""From moving colliders to contact manifolds, and the sweep that stops fast bodies."""
