"""What our surfaces do and Rapier's do not: resist rolling, and not bounce from slow hits."""

from typing import Any

import numpy as np

from ..._world.backend_protocol import ColliderSpec
from .bodies import Body


class BounceThreshold:
    """Rapier calls this for each contact of a collider that has restitution."""

    speed = 1.0

    def modify_solver_contacts(self, context: Any) -> None:
        first, second = context.bodies[context.rigid_body1], context.bodies[context.rigid_body2]
        closing = (
            (first.velocity_at_point(at.point) - second.velocity_at_point(at.point)).dot(
                context.normal
            )
            for at in context.solver_contacts
        )
        if max(closing, default=0.0) < self.speed:
            context.restitution = 0.0


def _radius(first: ColliderSpec, second: ColliderSpec) -> float:
    """That of the smaller round shape; with none, of the ball around the smaller shape."""
    shapes = (first.collider, second.collider)
    round_ones = [radius for shape in shapes if (radius := getattr(shape, "radius", 0.0))]
    return min(round_ones or [shape.bounding_radius for shape in shapes])


def resist_rolling(impulse: float, a: Body, b: Body, parts: tuple[ColliderSpec, ...]) -> None:
    """Slow two touching bodies' turning against each other, by as much as their load allows."""
    spin = np.array((b.view.angvel - a.view.angvel).to_tuple())
    if not (speed := float(np.linalg.norm(spin))):
        return
    axis = spin / speed
    if (response := axis @ (a.response() + b.response())[3:, 3:] @ axis) > 0:
        most = max(part.rolling_resistance for part in parts) * _radius(*parts) * impulse
        kick = axis * min(most, speed / response)
        a.view.apply_torque_impulse(tuple(kick.tolist()), False)
        b.view.apply_torque_impulse(tuple((-kick).tolist()), False)
