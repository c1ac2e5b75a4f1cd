"""Thresholds of GJK, EPA, convex hulls and mesh edges."""

import cython

# In pair sizes. A penetration under this is shallow: the last normal is trusted, and a contact with
# an edge may be dropped as a ghost contact.
SLOP: float = 0.004
# In pair sizes. GJK stops when the distance can improve by no more than this.
DISTANCE_PRECISION: float = 1e-8
# In pair sizes. Penetrating shapes are moved this far apart, so that GJK has a direction to give.
CLEARANCE: float = 1e-4
# Iteration limit of one GJK run. Only curved shapes come near it.
GJK_ITERATIONS: cython.int = 48
# How many times the penetration normal is refined by another GJK run.
PENETRATION_ITERATIONS: cython.int = 10
# Iteration limit of the search for a first normal in a deep penetration.
FIRST_NORMAL_ITERATIONS: cython.int = 12
# The most vertices that EPA adds. Curved shapes may need them all, and then GJK finishes.
EPA_ITERATIONS: cython.int = 256
# A box face within 18 degrees of the last normal is tried before GJK, as it is usually right.
BOX_FACE_COSINE: float = 0.95
# A normal within about 0.1 degrees of a face's is replaced by the face's.
SAME_NORMAL_COSINE: float = 1 - 2e-6
# The cap of a cylinder or cone that tilts by less lies flat, and gets 16 corners in place of 8.
FLAT_CAP_SINE: float = 0.001
# A hull edge that rises from the contact plane at a slope under 0.2 may touch next, so its far
# vertex joins the contact face.
ADJACENT_SLOPE_SQUARED: float = 0.04
# In hull lengths. Triangles this near one plane merge into a face, which absorbs the rounding of
# single-precision input.
HULL_FLATNESS: float = 1e-5
# In hull thicknesses: the cap on HULL_FLATNESS, so that a thin plate keeps its two sides.
THIN_HULL_FLATNESS: float = 0.01
# In cloud lengths. A thinner point cloud is a sheet or a line, and has no inside.
FLAT_CLOUD: float = 1e-5
# In cloud lengths: how far a flat point cloud is extruded each way.
FLAT_HULL_HALF_THICKNESS: float = 2.5e-4
# In steps of quickhull's grid. A point this near a facet is within single-precision rounding of it,
# and is not added.
QUICKHULL_MIN_HEIGHT: cython.int = 256
# A slope: how far a neighbouring triangle may rise through the contact plane before a mesh edge is
# inactive.
EDGE_SLOPE: float = 0.002
# A mesh edge whose dihedral bend has a smaller sine is flat.
FLAT_SINE: float = 1e-5
# A point is under a one-sided triangle if the way to it is within 45 degrees of the normal.
# Otherwise it is beside an open edge.
BEHIND_FACE_COSINE: float = 0.7
# The triangles of a mesh patch are all within about 32 degrees of its mean normal.
PATCH_COSINE: float = 0.85
# A triangle has no area if it is narrower than this fraction of its length.
MIN_TRIANGLE_ASPECT: float = 1e-9
