"""Shapes, hulls, meshes, trees and rotations: everything that knows nothing of a world."""
