"""Thresholds of cutting a solid into cells."""

import cython

# In multiples of the distance within which a point is on a plane. The box that a solid is cropped
# to is this much larger than its cells, so that its sides never become faces of a piece.
CROP_MARGIN: float = 64.0
# Three points are in a line if the sine of their angle is below this.
COLLINEAR_SINE: float = 1e-9
# In squares of the spacing. A larger triangle gets a new vertex at its centroid.
MAX_TRIANGLE_AREA: float = 0.7
# How many vertices a piece's hull is reduced to.
PIECE_HULL_VERTICES: cython.int = 40
# Two faces of a hull are in one plane if the sine of their angle is below this.
COPLANAR_SINE: float = 1e-5
