"""Converts world poses into delta transforms, for a bake or a recorded run.

Blender's world matrix is parent x translate(location + delta) x delta rotation x rotation x scale.
Without the simulation an object would be at its path's pose U, and the simulation has it at W. The
correction X = W U^-1 is a rigid transform in world space. A simulated ancestor's correction A
already reaches the object through its parent, so the deltas have to add A^-1 X, expressed in the
parent's space.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from ..._model import spatial
from ..._model.description import Body, ParentSpace
from ..._model.spatial import Array
from ..samples import Samples
from .preview_solver import carrier_rows


class DeltaSolver:
    def __init__(self, movers: list[Body]) -> None:
        self.movers = movers
        self.spaces = spaces = [
            _keyed_space(body, body.parent_space) for body in movers if body.parent_space
        ]
        self._paths = Samples([body.layout for body in movers], (7,))
        self._own = Samples([space.deltas for space in spaces], (7,))
        self._parents = Samples([_parent_rows(space.parent) for space in spaces], (13,))
        needs_target = np.array([space.needs_target for space in spaces], dtype=bool)
        self._carriers = carrier_rows(movers)
        self._carried = np.flatnonzero((self._carriers >= 0) & ~needs_target)

        self.rows_by_mode = spatial.rows_by_mode([space.rotation_mode for space in spaces])

    def deltas(self, poses: Array, step: int) -> Array:
        """The delta transforms that put the movers at these poses at a step of their animation."""
        path, target = self._paths.at(step), poses[:, :3].copy()
        turn = spatial.multiply(poses[:, 3:], spatial.inverse(path[:, 3:]))

        if len(self._carried):
            rows, above = self._carried, self._carriers[self._carried]
            undo = spatial.inverse(turn[above])
            target[rows] = path[above, :3] + spatial.rotate(undo, target[rows] - target[above])
            turn[rows] = spatial.multiply(undo, turn[rows])

        parents, own = self._parents.at(step), self._own.at(step)
        to_parent, parent_turn = parents[:, :9].reshape(-1, 3, 3), parents[:, 9:]
        shift = np.einsum("nij,nj->ni", to_parent, target - path[:, :3])
        # Express the rotation in the parent's space: p^-1 q p is q with its axis rotated by p^-1.
        turn[:, :3] = spatial.rotate(spatial.inverse(parent_turn), turn[:, :3])
        return np.concatenate([own[:, :3] + shift, spatial.multiply(turn, own[:, 3:])], axis=1)

    def departs(self, deltas: Array, step: int, tolerance: float) -> Array:
        """Return a mask of the deltas that differ from the user's own by more than `tolerance`.

        It is a fraction of the body's size for translation, and in radians for rotation.
        """
        own = self._own.at(step)
        shift = np.linalg.norm(deltas[:, :3] - own[:, :3], axis=1)
        rotations = spatial.same_hemisphere(deltas[:, 3:], own[:, 3:])
        turn = np.linalg.norm(rotations - own[:, 3:], axis=1)
        return np.asarray((shift > tolerance * self.sizes) | (2 * turn > tolerance))

    @cached_property
    def sizes(self) -> Array:
        """Each mover's bounding radius, in the units of its delta location."""
        scales = [max(float(np.abs(space.parent[0]).max()), 1e-30) for space in self.spaces]
        return np.asarray(np.divide([body.shape.reach for body in self.movers], scales))


def _keyed_space(body: Body, parent_space: ParentSpace) -> ParentSpace:
    """Return the space that a body is keyed in, which is world space for a constraint target."""
    if not parent_space.needs_target:
        return parent_space
    return replace(
        parent_space, rotation_mode="QUATERNION", parent=np.eye(3)[None], deltas=body.layout
    )


_NO_PARENT: Array = np.concatenate([np.eye(3).ravel(), spatial.IDENTITY])[None]


def _parent_rows(parent: Array) -> Array:
    """Return the flattened inverse of the parent matrix, then its quaternion, for each step."""
    if len(parent) == 1 and np.array_equal(parent[0], np.eye(3)):
        return _NO_PARENT
    inverses = np.linalg.pinv(parent).reshape(-1, 9)
    return np.concatenate([inverses, spatial.split_linear(parent)[0]], axis=1)
