"""Deforming colliders, made of kinematic mesh patches that follow the surface.

A patch's rigid motion gives its contacts the right surface velocity. When its shape has drifted too
far from the surface's, its mesh collider is rebuilt.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np

import velora_core as core

from ..._model import spatial
from ..._model.description import Body, Surface
from ..._model.spatial import Array
from ..._shapes import patches

# A patch's motion and drift are measured at this many sample vertices.
_MARKS = 24
# A patch is rebuilt when a sample vertex is off by this fraction of the whole surface's size.
_DRIFT = 0.002
# These bits keep the keys of patches distinct from those of duplicated ragdoll parts and instances.
_PATCH = 3 << 30


class DeformingCollider:
    _poses: Array
    # The sample vertices at the previous step, relative to each patch's centre and in world axes.
    _last_marks: Array
    # The sample vertices in each patch's frame, as they were when its collider was built.
    _shaped: Array

    def __init__(self, world: core.World, body: Body, pattern: core.Collider) -> None:
        """Add the patches to the world, with the friction, restitution and layers of `pattern`."""
        assert body.surface is not None
        self._path, self._surface = body.path, body.surface
        names = ("friction", "restitution", "layers", "collides_with")
        self._options = {name: getattr(pattern, name) for name in names}
        self._vertices: list[Array] = []
        self._triangles: list[Array] = []
        for rows in patches.cut(self._surface):
            vertices, corners = np.unique(self._surface.triangles[rows], return_inverse=True)
            self._vertices.append(vertices)
            self._triangles.append(corners.reshape(-1, 3))
        spread = np.linspace(0, 1, _MARKS)
        self._marks = np.array(
            [each[np.round(spread * (len(each) - 1)).astype(int)] for each in self._vertices]
        )
        self._last_step = max(self._surface.last_step, len(body.path) - 1)
        self._allowed = _DRIFT * _size(self._surface)

        self.rigids = [
            core.RigidBody(name=body.name, kinematic=True, mass=1) for _ in self._vertices
        ]
        like = replace(body, type="kinematic", path=body.path[:1], parent_space=None)
        like = replace(like, surface=None, patch_of=body.key)
        self.bodies = [
            replace(like, key=-(body.key << 32 | _PATCH | n)) for n in range(len(self.rigids))
        ]
        self._start_over()
        for rigid in self.rigids:
            world.add(rigid)

    def pre_step(self, step: int, row: int) -> None:
        """Move the patches to the next row of the animation.

        Row 0 at any step but the first means that the animation has looped.
        """
        if step and not row:
            self._start_over()
        if row >= self._last_step:
            return
        marks = self._surface.in_world(self._path, row + 1, self._marks)
        centers = marks.mean(axis=1)
        marks -= centers[:, None]
        # Fit the rotation since the previous step, with three tiny fixed points added as
        # regularisation, so that a patch that has collapsed to a line does not spin about it.
        steady = 1e-6 * self._allowed * np.eye(3)
        before, after = (
            np.concatenate([each, np.broadcast_to(steady, (len(each), 3, 3))], axis=1)
            for each in (self._last_marks, marks)
        )
        turns = spatial.from_matrix(patches.best_turns(before, after))
        rotations = spatial.normalized(spatial.multiply(turns, self._poses[:, 3:]))
        poses = np.concatenate([centers, rotations], axis=1)
        local = spatial.rotate(spatial.inverse(rotations)[:, None], marks)
        drifted = np.linalg.norm(local - self._shaped, axis=2).max(axis=1) > self._allowed
        is_last = row + 1 == self._last_step
        has_moved = (marks != self._last_marks).any(axis=(1, 2))
        has_moved |= (centers != self._poses[:, :3]).any(axis=1)
        # Move only the patches that changed, so that bodies resting on the others can sleep.
        for index in np.flatnonzero(has_moved).tolist():
            self._poses[index] = poses[index]
            self.rigids[index].move_to(poses[index, :3].tolist(), poses[index, 3:].tolist())
        self._last_marks = marks
        for index in np.flatnonzero(drifted | is_last).tolist():
            self._reshape(index, row + 1)

    def _start_over(self) -> None:
        marks = self._surface.in_world(self._path, 0, self._marks)
        centers = marks.mean(axis=1)
        self._last_marks = marks - centers[:, None]
        self._shaped = self._last_marks.copy()
        self._poses = np.concatenate([centers, np.tile(spatial.IDENTITY, (len(marks), 1))], axis=1)
        for index, rigid in enumerate(self.rigids):
            rigid.set_pose(centers[index], spatial.IDENTITY)
            self._reshape(index, 0)

    def _reshape(self, index: int, step: int) -> None:
        rigid, pose, vertices = self.rigids[index], self._poses[index], self._vertices[index]
        points = self._surface.in_world(self._path, step, vertices)
        points = (points - pose[:3]) @ spatial.to_matrix(pose[3:])
        self._shaped[index] = points[np.searchsorted(vertices, self._marks[index])]
        for collider in rigid.colliders:
            rigid.remove_collider(collider)
        with suppress(core.InvalidMeshError):  # the patch currently has no area
            rigid.add_collider(core.MeshCollider(points, self._triangles[index], **self._options))


def _size(surface: Surface) -> float:
    steps = np.linspace(0, surface.last_step, 5).round().astype(int).tolist()
    return max(float(np.ptp(surface.at(step), axis=0).max()) for step in steps)
