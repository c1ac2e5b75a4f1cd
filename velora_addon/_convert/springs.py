"""The limits that Bullet puts on a spring of the Blender 2.8 type, to keep it stable.

For a reduced mass m and a substep h, the stiffness is at most m / (4h)², and the damping m / h.
"""

import math
from typing import Any

import numpy as np

from .._settings.body import body_settings, body_type
from .._shapes.inertia import bullet_inertia

# Largest omega * h: the phase, in radians, by which a spring may oscillate in one substep.
_MAX_PHASE = 0.25


def spring_limits(obj: Any, axis: int | None, substep: float) -> tuple[float, float]:
    """Return the largest stiffness and damping of a constraint's spring, in Blender's units.

    With m the reduced mass (or inertia) of the two bodies and h the substep, they are m *
    (_MAX_PHASE / h)² and m / h. `axis` is the constraint's axis of rotation, or None for a linear
    spring.
    """
    constraint = obj.rigid_body_constraint
    ends = (constraint.object1, constraint.object2)
    inertias = [
        end.rigid_body.mass * (1.0 if axis is None else _gyration_squared(end, obj, axis))
        for end in ends
        if body_type(end) == "DYNAMIC"
    ]
    if not inertias or not all(0 < each < math.inf for each in inertias):
        return math.inf, math.inf
    reduced = 1 / sum(1 / each for each in inertias)
    return reduced * (_MAX_PHASE / substep) ** 2, reduced / substep


def _gyration_squared(body: Any, pivot: Any, axis: int) -> float:
    """Return the moment of inertia per kg about an axis of the pivot, from the bounding box."""
    shape = body_settings(body).shape
    moments = bullet_inertia(np.array(body.bound_box), "BOX" if shape == "MESH" else shape)
    rotation = body.matrix_world.to_quaternion().inverted() @ pivot.matrix_world.to_quaternion()
    direction = np.array(rotation.to_matrix().col[axis])
    arm = (body.matrix_world.translation - pivot.matrix_world.translation).length
    return float(arm**2 + 1 / np.linalg.norm(direction / np.maximum(moments, 1e-30)))
