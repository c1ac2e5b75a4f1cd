"""Shapes, GJK, EPA, quickhull, meshes and the BVH: geometry that knows nothing of a world."""
