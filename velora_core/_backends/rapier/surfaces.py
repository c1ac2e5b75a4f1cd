"""Rolling resistance and the bounce threshold, which Rapier does not have."""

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
    """The radius of the smaller round shape; if neither is round, the smaller bounding radius."""
    shapes = (first.collider, second.collider)
    round_ones = [radius for shape in shapes if (radius := getattr(shape, "radius", 0.0))]
    return min(round_ones or [shape.bounding_radius for shape in shapes])


def resist_rolling(impulse: float, a: Body, b: Body, parts: tuple[ColliderSpec, ...]) -> None:
    """Reduces two touching bodies' relative spin, by at most resistance x radius x `impulse`."""
    spin = np.array((b.view.angvel - a.view.angvel).to_tuple())
    if not (speed := float(np.linalg.norm(spin))):
        return
    axis = spin / speed
    if (
        inverse_inertia := axis @ (a.inverse_mass_matrix() + b.inverse_mass_matrix())[3:, 3:] @ axis
    ) > 0:
        most = max(part.rolling_resistance for part in parts) * _radius(*parts) * impulse
        change = axis * min(most, speed / inverse_inertia)
        a.view.apply_torque_impulse(tuple(change.tolist()), False)
        b.view.apply_torque_impulse(tuple((-change).tolist()), False)
