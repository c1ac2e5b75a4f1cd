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
from .colliders import surface_options

# A patch's motion and drift are measured at this many sample vertices.
_SAMPLE_VERTICES = 24
# A patch is rebuilt when a sample vertex is off by this fraction of the whole surface's size.
_DRIFT = 0.002
# These bits keep the keys of patches distinct from those of duplicated ragdoll parts and instances.
_PATCH = 3 << 30


class DeformingCollider:
    _poses: Array
    # The sample vertices at the previous step, relative to each patch's centre and in world axes.
    _last_samples: Array
    # The sample vertices in each patch's frame, as they were when its collider was built.
    _built_samples: Array

    def __init__(self, world: core.World, body: Body) -> None:
        """Add the patches to the world."""
        assert body.surface is not None
        self._path, self._surface, self._is_present = body.path, body.surface, body.is_present
        self._options = surface_options(body.physics, is_round=False)
        # A patch starts with the world's axes.
        belt = spatial.rotate(body.path[0, 3:], np.array(body.physics.surface_velocity))
        self._options["surface_velocity"] = belt.tolist()
        self._vertices: list[Array] = []
        self._triangles: list[Array] = []
        for rows in patches.cut(self._surface):
            vertices, corners = np.unique(self._surface.triangles[rows], return_inverse=True)
            self._vertices.append(vertices)
            self._triangles.append(corners.reshape(-1, 3))
        spread = np.linspace(0, 1, _SAMPLE_VERTICES)
        self._sample_indices = np.array(
            [each[np.round(spread * (len(each) - 1)).astype(int)] for each in self._vertices]
        )
        self._last_step = max(self._surface.last_step, len(body.path) - 1)
        self._allowed = _DRIFT * _size(self._surface)

        self.rigids = [
            core.RigidBody(name=body.name, kinematic=True, mass=1) for _ in self._vertices
        ]
        prototype = replace(body, type="kinematic", path=body.path[:1], parent_space=None)
        prototype = replace(prototype, surface=None, patch_of=body.key)
        self.bodies = [
            replace(prototype, key=-(body.key << 32 | _PATCH | n)) for n in range(len(self.rigids))
        ]
        self._reset()
        for rigid in self.rigids:
            world.add(rigid)

    def pre_step(self, step: int, row: int) -> None:
        """Move the patches to the next row of the animation.

        Row 0 at any step but the first means that the animation has looped.
        """
        self._options["enabled"] = self._is_present(step)
        if step and not row:
            self._reset()
        if row >= self._last_step:
            return
        samples = self._surface.in_world(self._path, row + 1, self._sample_indices)
        centers = samples.mean(axis=1)
        samples -= centers[:, None]
        # Fit the rotation since the previous step, with three tiny fixed points added as
        # regularisation, so that a patch that has collapsed to a line does not spin about it.
        regularizer = 1e-6 * self._allowed * np.eye(3)
        before, after = (
            np.concatenate([each, np.broadcast_to(regularizer, (len(each), 3, 3))], axis=1)
            for each in (self._last_samples, samples)
        )
        turns = spatial.from_matrix(patches.best_fit_rotations(before, after))
        rotations = spatial.normalized(spatial.multiply(turns, self._poses[:, 3:]))
        poses = np.concatenate([centers, rotations], axis=1)
        local = spatial.rotate(spatial.inverse(rotations)[:, None], samples)
        drifted = np.linalg.norm(local - self._built_samples, axis=2).max(axis=1) > self._allowed
        is_last = row + 1 == self._last_step
        has_moved = (samples != self._last_samples).any(axis=(1, 2))
        has_moved |= (centers != self._poses[:, :3]).any(axis=1)
        # Move only the patches that changed, so that bodies resting on the others can sleep.
        for index in np.flatnonzero(has_moved).tolist():
            self._poses[index] = poses[index]
            self.rigids[index].move_to(poses[index, :3].tolist(), poses[index, 3:].tolist())
        self._last_samples = samples
        for index in np.flatnonzero(drifted | is_last).tolist():
            self._reshape(index, row + 1)

    def _reset(self) -> None:
        samples = self._surface.in_world(self._path, 0, self._sample_indices)
        centers = samples.mean(axis=1)
        self._last_samples = samples - centers[:, None]
        self._built_samples = self._last_samples.copy()
        self._poses = np.concatenate(
            [centers, np.tile(spatial.IDENTITY, (len(samples), 1))], axis=1
        )
        for index, rigid in enumerate(self.rigids):
            rigid.set_pose(centers[index], spatial.IDENTITY)
            self._reshape(index, 0)

    def _reshape(self, index: int, step: int) -> None:
        rigid, pose, vertices = self.rigids[index], self._poses[index], self._vertices[index]
        points = self._surface.in_world(self._path, step, vertices)
        points = (points - pose[:3]) @ spatial.to_matrix(pose[3:])
        self._built_samples[index] = points[np.searchsorted(vertices, self._sample_indices[index])]
        for collider in rigid.colliders:
            rigid.remove_collider(collider)
        with suppress(core.InvalidMeshError):  # the patch currently has no area
            rigid.add_collider(core.MeshCollider(points, self._triangles[index], **self._options))


def _size(surface: Surface) -> float:
    steps = np.linspace(0, surface.last_step, 5).round().astype(int).tolist()
    return max(float(np.ptp(surface.at(step), axis=0).max()) for step in steps)
