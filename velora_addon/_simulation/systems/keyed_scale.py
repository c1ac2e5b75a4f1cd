"""Resizes the colliders of triggers and not yet released bodies whose scale is animated.

The growth has no surface velocity. The solver resolves any resulting penetration as usual.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

import numpy as np

import velora_core as core

from ..._model import spatial
from ..._model.description import Description, Shape, at_step
from ..._model.physics import Physics
from ..._model.spatial import Array
from ..._shapes.scaling import scaled, stretched_box
from ..building.colliders import collider_mesh, colliders_of
from .base import BlenderOnlySystem, Context, StepTime

# Colliders are replaced once the size has changed by this fraction, and when it stops changing.
_TOLERANCE = 0.01
# Below this fraction of its full size, a body has no colliders.
_SMALLEST = 1e-4
_ROUNDING = 1e-5  # the rounding error of a float32 matrix
_UNIT = np.eye(3)


class KeyedScaleSystem(BlenderOnlySystem):
    feature = "keys on a body's scale, and has the size of the first frame"

    def __init__(self, context: Context) -> None:
        self._bodies = [
            (body, rigid, body.scaling)
            for body, rigid in context.pairs
            if body.scaling is not None and np.abs(body.scaling - _UNIT).max() > _ROUNDING
        ]
        self._applied = [_UNIT] * len(self._bodies)
        self._last_row = max((len(scaling) for _, _, scaling in self._bodies), default=0)
        for _, rigid, _ in self._bodies:
            # Assigning the mass properties pins them. Otherwise they would be recomputed from the
            # colliders.
            rigid.mass_properties = rigid.mass_properties

    @staticmethod
    def users(description: Description) -> Iterator[str]:
        for body in description.bodies:
            if body.scaling is not None and np.abs(body.scaling - _UNIT).max() > _ROUNDING:
                yield body.subject

    def pre_step(self, time: StepTime) -> None:
        row = time.row
        for index, (body, rigid, scaling) in enumerate(self._bodies * (row < self._last_row)):
            wanted = at_step(scaling, row + 1)
            change = np.abs(wanted - self._applied[index]).max()
            is_steady = np.array_equal(wanted, at_step(scaling, row + 2))
            if change > (0.0 if is_steady else _TOLERANCE * np.abs(wanted).max()):
                self._applied[index] = wanted
                _replace_colliders(rigid, _resized(body.shape, wanted), body.physics)


def _replace_colliders(rigid: core.RigidBody, shape: Shape, physics: Physics) -> None:
    for collider in rigid.colliders:
        rigid.remove_collider(collider)
    with suppress(core.InvalidMeshError, core.InvalidValueError):  # too small to collide with
        for collider in colliders_of(shape, physics, "z"):
            rigid.add_collider(collider)


def _resized(shape: Shape, matrix: Array) -> Shape:
    """Return the shape under a linear map. A primitive that is distorted becomes a convex hull."""
    size = float(np.abs(matrix).max())
    if size < _SMALLEST:
        return Shape("NONE")
    if np.abs(matrix - _UNIT).max() < _ROUNDING:
        return shape
    if shape.pieces:
        pieces = []
        for piece, pose in shape.pieces:
            turn = spatial.to_matrix(pose[3:])
            moved = np.concatenate([matrix @ pose[:3], pose[3:]])
            pieces.append((_resized(piece, turn.T @ matrix @ turn), moved))
        return Shape(shape.kind, pieces=tuple(pieces))
    if np.abs(matrix - size * _UNIT).max() < _ROUNDING * size:
        return scaled(shape, size)
    diagonal = np.diagonal(matrix)
    is_aligned = diagonal.min() > _SMALLEST and np.allclose(
        matrix, np.diag(diagonal), atol=_ROUNDING
    )
    if is_aligned and (box := stretched_box(shape, diagonal)):
        return box
    if shape.kind in ("PLANE", "HEIGHTFIELD", "NONE"):
        return shape
    if shape.kind == "MESH":
        return Shape("MESH", points=shape.points @ matrix.T, triangles=shape.triangles)
    return Shape("DECOMPOSED", parts=tuple(each @ matrix.T for each in _convex_parts(shape)))


@lru_cache(maxsize=64)
def _convex_parts(shape: Shape) -> list[Array]:
    """Return the vertices of each of its colliders, in the body's frame."""
    return [collider_mesh(each, 16).positions for each in colliders_of(shape, Physics(), "z")]
