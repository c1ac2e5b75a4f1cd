"""Contact constraints, eight manifolds at a time: preparation, solving and restitution."""
