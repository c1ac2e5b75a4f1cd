"""Deforming colliders, as animated patches that follow the surface.

A patch's rigid motion gives what it touches the right speed. Where its shape has drifted from the
surface's, it gets new triangles.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np

import velora_core as core

from ..._model import spatial
from ..._model.description import Body, Surface
from ..._model.spatial import Array
from ..._shapes import patches

# A patch's motion and drift are measured at this many of its vertices.
_MARKS = 24
# It is reshaped when one is off by this share of the whole surface's size.
_DRIFT = 0.002
# Keeps a patch's key apart from those of ragdolls' stand-ins and of instances.
_PATCH = 3 << 30


class DeformingCollider:
    _poses: Array
    _last_marks: Array  # in the world's axes, about each patch's centre
    _shaped: Array  # the marks in each patch's frame, as its triangles have them

    def __init__(self, world: core.World, body: Body, pattern: core.Collider) -> None:
        """Adds the patches to the world. Their surface and layers are those of `pattern`."""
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
        """Move the patches to the next row of the animation. Row 0 after step 0 is a loop."""
        if step and not row:
            self._start_over()
        if row >= self._last_step:
            return
        marks = self._surface.in_world(self._path, row + 1, self._marks)
        centers = marks.mean(axis=1)
        marks -= centers[:, None]
        # From step to step, so that a patch that has shrunk to a line does not spin about it.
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
        # A patch that stands still lets what lies on it sleep.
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
        with suppress(core.InvalidMeshError):  # for now it has no area, and nothing to hit
            rigid.add_collider(core.MeshCollider(points, self._triangles[index], **self._options))


def _size(surface: Surface) -> float:
    steps = np.linspace(0, surface.last_step, 5).round().astype(int).tolist()
    return max(float(np.ptp(surface.at(step), axis=0).max()) for step in steps)
