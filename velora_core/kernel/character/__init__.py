"""Bodies that stand: they slide along what they meet, follow the ground, and climb steps."""
