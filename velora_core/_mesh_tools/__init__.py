"""Convex decomposition and a triangle BVH: tools for meshes that are built on colliders."""
