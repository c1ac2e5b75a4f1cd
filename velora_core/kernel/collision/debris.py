"""Contact points between two broken pieces, which may overlap a little.

A heap of rubble has many pairs that are near, and few that touch. Only those that touch get their
faces clipped.
"""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Vec3
from cython.cimports.velora_core.kernel.collision.clipping import add_candidate, add_contact_points
from cython.cimports.velora_core.kernel.geometry.gjk import signed_distance
from cython.cimports.velora_core.kernel.geometry.types import GapRef, ShapePairRef
from cython.cimports.velora_core.kernel.state.bodies import ColliderRef
from cython.cimports.velora_core.kernel.state.contacts import PredictionRef, WorkspaceRef
from cython.cimports.velora_core.kernel.tolerances.collision import (
    DEBRIS_RECYCLE_DISTANCE,
    DEBRIS_TOUCH,
    SPECULATIVE_MARGIN,
)


def is_debris_pair(a: ColliderRef, b: ColliderRef) -> cython.bint:
    return min(a.crumbling, b.crumbling) > 0


def collide_debris(
    shapes: ShapePairRef, prediction: PredictionRef, gap: GapRef, work: WorkspaceRef
) -> float:
    """As `collide_convex`, with no time of impact and no ghost contacts."""
    limit: float = _reach_along(shapes, prediction, gap.normal)
    signed_distance(shapes, limit, gap)
    if gap.separation > min(limit, _reach_along(shapes, prediction, gap.normal)):
        return gap.separation + prediction.clearance
    if gap.separation + prediction.clearance > DEBRIS_TOUCH * shapes.size:
        add_candidate(work, gap.point, gap.normal, gap.separation)
    else:
        add_contact_points(shapes, gap, work)
    return prediction.margin + DEBRIS_RECYCLE_DISTANCE * shapes.size


def _reach_along(shapes: ShapePairRef, prediction: PredictionRef, normal: Vec3) -> float:
    """The widest gap along `normal` that the pair may close in this step."""
    closing: float = max(0.0, prediction.motion.dot(normal)) + prediction.angular_travel
    return closing + SPECULATIVE_MARGIN * shapes.size - prediction.clearance
