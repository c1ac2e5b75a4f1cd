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
# An edge is a crease if its triangles' normals differ by more than 3 degrees.
CREASE_COSINE: float = 0.9986
# How many of a piece's notches offer split planes.
NOTCH_CANDIDATES: cython.int = 12
# Each of those offers planes towards this many other notches.
NOTCH_PARTNERS: cython.int = 16
# The score of a plane is divided by 1 plus this for each crease that it crosses.
CROSSING_COST: float = 0.5
# The score of a plane rises by this fraction for each of up to two notches that it removes. Such a
# split is exact, whereas one beside a notch leaves a sliver that needs another.
NOTCH_FAVOR: float = 1.0
# How many of a piece's triangles are probed for the height of the hull above them. If those show no
# gap, all are probed.
PROBED_TRIANGLES: cython.int = 96
# A triangle is buried if the hull stands above it by this fraction of the tolerance.
BURIED_HEIGHT: float = 0.25
# How many chords between two parts are tested before their joint hull is built.
JOIN_CHORDS: cython.int = 12
# A hull's face may be moved in to uncover a triangle whose normal is within 60 degrees of its own.
TRIM_COSINE: float = 0.5
# Trimming removes at most this fraction of a wall's thickness, so that it opens no hole.
TRIM_WALL_FRACTION: float = 0.5
# A part is trimmed by at most this many planes over its number of vertices, which bounds the time
# for a dense mesh.
TRIM_BUDGET: cython.int = 8000
# A part may be trimmed by this many planes however many vertices it has.
MIN_TRIM_PLANES: cython.int = 4
