"""Thresholds of convex decomposition."""

import cython

# How many points on a piece's surface are joined by chords. More find smaller hollows, and take
# longer.
SURFACE_SAMPLES: cython.int = 96
# How many points on its hull are tested for their distance from the mesh.
HULL_SAMPLES: cython.int = 64
# How many of the hull's longest edges are tested too, as those bridge its hollows.
LONGEST_EDGES: cython.int = 32
# A hull of this many points is enough to show that a piece must be split.
ROUGH_POINTS: cython.int = 400
# A fraction of the shell's area. Things will rest on a flat face this large.
LARGE_FLAT: float = 0.025
# A hull may stand above a large flat face by only this fraction of the tolerance.
FLAT_TOLERANCE: float = 0.02
# A face with this many samples is a candidate plane, since a split along it leaves it exact.
FLAT_SAMPLES: cython.int = 4
# The factor by which the score of a plane along a face is raised.
FLAT_FAVOR: float = 2.0
# Normals within 2.6 degrees belong to one flat face.
COPLANAR_SAMPLE_COSINE: float = 0.999
# The search for the nearest triangle skips a node beyond this fraction of the best squared
# distance. The result may be a tenth too long, but an exact search from the middle of a bowl visits
# every triangle.
DISTANCE_PRUNING: float = 0.83
