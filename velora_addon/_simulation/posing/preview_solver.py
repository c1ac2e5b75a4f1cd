"""Works out what the preview's constraints must hold to show the simulated world poses.

Left alone, an object would be at the pose U of its path, and the simulation has it at W. If an
ancestor is simulated too, the ancestor's correction A = W U^-1 already reaches the object through
its parent, and the object is at A U.
"""

from dataclasses import dataclass

import numpy as np

from ..._model import spatial
from ..._model.description import Body
from ..._model.spatial import Array
from ..samples import Samples

# A body this close to its path has its constraints muted, so that it can be dragged and keyed as
# usual. The value is the precision of a cached pose: in quaternion components, and as a fraction of
# the distance moved.
_ON_PATH = 1e-6

# The world poses of the movers, and the step of the animation that goes with them.
PoseSample = tuple[Array, int]


@dataclass(frozen=True)
class Corrections:
    """The values for the preview's constraints, one row per mover."""

    is_needed: Array
    # 4 x 4: the world matrix for an absolute stack, and otherwise the rotation and translation to
    # add.
    matrices: Array


class PreviewSolver:
    def __init__(self, movers: list[Body]) -> None:
        spaces = [body.parent_space for body in movers if body.parent_space]
        self.keys = [body.key for body in movers]
        self.is_absolute = np.array([space.is_absolute for space in spaces], dtype=bool)
        self._paths = Samples([body.layout for body in movers], (7,))
        self._stretches = Samples([space.stretch for space in spaces], (3, 3))
        self._carriers = carrier_rows(movers)
        self._carried = np.flatnonzero(self._carriers >= 0)
        follows_bodies = np.array([space.follows_bodies for space in spaces], dtype=bool)
        self._is_displaced = follows_bodies | (self._carriers >= 0)
        self._is_part = np.array([space.layout is not None for space in spaces], dtype=bool)

    def between(self, first: PoseSample, second: PoseSample, weight: float) -> Corrections:
        """Return the corrections for the poses interpolated between two samples."""
        poses, path = first[0], self._paths.at(first[1])
        stretches = self._stretches.at(first[1])
        if weight:
            poses = spatial.blend(poses, second[0], weight)
            path = spatial.blend(path, self._paths.at(second[1]), weight)
            stretches = stretches + weight * (self._stretches.at(second[1]) - stretches)
        is_needed = self._is_displaced | self._is_off_path(poses, path)

        if len(rows := self._carried):
            above = self._carriers[rows]
            path[rows] = spatial.compose(poses[above], spatial.relative(path[above], path[rows]))
        rotations = spatial.multiply(poses[:, 3:], spatial.inverse(path[:, 3:]))
        offsets = np.concatenate([poses[:, :3] - path[:, :3], rotations], axis=1)
        absolute = self.is_absolute
        matrices = spatial.matrix_of(np.where(absolute[:, None], poses, offsets))
        matrices[absolute, :3, :3] = matrices[absolute, :3, :3] @ stretches[absolute]
        return Corrections(is_needed, matrices)

    def at_start(self, poses: Array) -> Corrections:
        """Return the corrections at the first frame.

        Only ragdoll parts need any, because their objects are placed on the armature's rest pose.
        """
        return Corrections(self._is_part, self.between((poses, 0), (poses, 0), 0.0).matrices)

    def _is_off_path(self, poses: Array, path: Array) -> Array:
        moved = 1.0 + np.abs(path[:, :3] - self._paths.at(0)[:, :3]).max(axis=1)
        shift = np.abs(poses[:, :3] - path[:, :3]).max(axis=1) / moved
        turn = np.abs(spatial.same_hemisphere(poses[:, 3:], path[:, 3:]) - path[:, 3:]).max(axis=1)
        return np.asarray(np.maximum(shift, turn) > _ON_PATH)


def carrier_rows(movers: list[Body]) -> Array:
    """Return the index of each mover's nearest simulated ancestor, or -1."""
    rows = {body.key: row for row, body in enumerate(movers)}
    found = [rows.get(body.parent_space.carrier or -1, -1) for body in movers if body.parent_space]
    return np.array(found, dtype=np.intp)
