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
    # Extra solver iterations, by the joint that asks for them.
    iterations: dict[object, int] = field(default_factory=dict)

    def request_iterations(self, joint: object, count: int) -> None:
        self.iterations.pop(joint, None)
        if count:
            self.iterations[joint] = count
        self.view.additional_pgs_iterations = max(self.iterations.values(), default=0)

    def mass_properties(self) -> MassProperties:
        """The mass properties to give Rapier.

        Rapier locks an axis by zeroing its row and column of the inverse inertia. That makes a body
        too easy to turn if its principal axes are tilted. With one free axis, only the moment about
        that axis matters, so it is used for all three.
        """
        properties, locked = self.spec.mass_properties, self.spec.lock_rotation
        if len(locked) != 2:
            return properties
        axis = np.array([name not in locked for name in "xyz"]) @ matrix_of(self.view.rotation)
        moment = float(axis @ np.array(properties.inertia) @ axis)
        return MassProperties(properties.mass, properties.center, np.eye(3) * moment)

    def inverse_mass_matrix(self) -> Rows:
        """The 6 x 6 matrix from a linear and an angular impulse to the change of motion."""
        spec, matrix = self.spec, np.zeros((6, 6))
        if spec.type != "dynamic":
            return matrix
        turn = matrix_of(self.view.rotation)
        matrix[:3, :3] = np.eye(3) / spec.mass_properties.mass
        matrix[3:, 3:] = turn @ np.linalg.inv(self.mass_properties().inertia) @ turn.T
        locks = (spec.lock_position, spec.lock_rotation)
        free = [axis not in locked for locked in locks for axis in "xyz"]
        return matrix * np.outer(free, free)
