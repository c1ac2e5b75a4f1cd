"""One of Rapier's bodies, with what it was made from."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..._base.vectors import Quat
from ..._geometry.mass_properties import MassProperties
from ..._world.backend_protocol import BodySpec, Rows
from ..._world.collider import Collider


def matrix_of(rotation: Any) -> Rows:
    return np.array(Quat(*rotation.to_tuple()).to_matrix())


@dataclass
class Body:
    handle: Any
    view: Any  # reads and writes the body inside Rapier
    spec: BodySpec
    parts: dict[Collider, Any] = field(default_factory=dict)
    passes: dict[object, int] = field(default_factory=dict)  # that each of its joints asks for

    def ask_for_passes(self, joint: object, count: int) -> None:
        self.passes.pop(joint, None)
        if count:
            self.passes[joint] = count
        self.view.additional_pgs_iterations = max(self.passes.values(), default=0)

    def weight(self) -> MassProperties:
        """Rapier locks an axis by striking it from the inverse inertia, which makes a body that is
        askew too easy to turn. One with a single free axis needs only its moment about that.
        """
        weight, locked = self.spec.mass_properties, self.spec.lock_rotation
        if len(locked) != 2:
            return weight
        axis = np.array([name not in locked for name in "xyz"]) @ matrix_of(self.view.rotation)
        moment = float(axis @ np.array(weight.inertia) @ axis)
        return MassProperties(weight.mass, weight.center, np.eye(3) * moment)

    def response(self) -> Rows:
        """The velocity and spin that an impulse and an angular impulse give, as a 6 by 6 matrix."""
        spec, matrix = self.spec, np.zeros((6, 6))
        if spec.type != "dynamic":
            return matrix
        turn = matrix_of(self.view.rotation)
        matrix[:3, :3] = np.eye(3) / spec.mass_properties.mass
        matrix[3:, 3:] = turn @ np.linalg.inv(self.weight().inertia) @ turn.T
        locks = (spec.lock_position, spec.lock_rotation)
        free = [axis not in locked for locked in locks for axis in "xyz"]
        return matrix * np.outer(free, free)
