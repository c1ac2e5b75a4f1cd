"""Turns the world poses of a ragdoll's parts into the poses of its bones."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..._model import spatial
from ..._model.description import Body, at_step
from ..._model.ragdoll import Ragdoll
from ..._model.spatial import Array
from .preview_solver import PoseSample


@dataclass(frozen=True, eq=False)
class RagdollPoser:
    ragdoll: Ragdoll
    rows: list[int]  # for each bone, the index among the movers of the body that moves it

    def between(self, first: PoseSample, second: PoseSample, weight: float) -> Array:
        """Return each bone's scale, XYZ Euler angles and location in armature space."""
        matrices = self._matrices(first)
        poses = spatial.pose_of(matrices)
        if weight:
            poses = spatial.blend(poses, spatial.pose_of(self._matrices(second)), weight)
        scales = np.linalg.norm(matrices[:, :3, :3], axis=1)
        angles = spatial.to_channels(poses[:, 3:], "XYZ")
        return np.asarray(np.stack([scales, angles, poses[:, :3]], axis=1), dtype=np.float32)

    def _matrices(self, sample: PoseSample) -> Array:
        poses, step = sample
        to_armature = np.linalg.inv(at_step(self.ragdoll.matrices, step))
        return np.asarray(
            to_armature @ spatial.matrix_of(poses[self.rows]) @ self.ragdoll.bone_offsets
        )


def posers_of(ragdolls: Iterable[Ragdoll], movers: list[Body]) -> list[RagdollPoser]:
    """Return a poser for each ragdoll, except those with a part that the engine refused."""
    rows = {body.key: row for row, body in enumerate(movers)}
    return [
        RagdollPoser(ragdoll, [rows[key] for key in ragdoll.carriers])
        for ragdoll in ragdolls
        if all(key in rows for key in ragdoll.carriers)
    ]
