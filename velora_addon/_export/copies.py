"""Finds the shapes that are one mesh at different scales, so that a level holds that mesh once."""

from dataclasses import replace

import numpy as np

from .._model import spatial
from .._model.description import Body, Description, Shape
from .._model.spatial import Array
from .._reading.meshes import Mesh
from .._reading.shapes import origin_of

# As a share of the shape's size. The reader takes scales that are within 3e-6 for equal.
_TOLERANCE = 1e-5
# Outside these factors and sizes, the engine's limits could refuse a mesh and accept its copy.
_SMALLEST, _LARGEST = 1e-4, 1e5
# A collider takes about as much text as this many vertices.
_VERTICES_PER_COLLIDER = 12
_UNIT = np.eye(3)


def with_shared_meshes(description: Description) -> Description:
    """Each shape whose mesh occurs at several scales gets an `original` and a `linear_map`."""
    sharing = _Sharing(description.bodies)
    bodies = [
        body if (shape := sharing.of_body(body)) is body.shape else replace(body, shape=shape)
        for body in description.bodies
    ]
    return replace(description, bodies=bodies)


class _Sharing:
    def __init__(self, bodies: list[Body]) -> None:
        self._triangle_originals: dict[bytes, Shape] = {}
        self._shared: dict[Shape, Shape] = {}
        whole = dict.fromkeys(body.shape for body in bodies)
        by_mesh: dict[tuple[bytes, str], dict[Shape, Array]] = {}
        for shape in (leaf for each in whole for leaf in [p for p, _ in each.pieces] or [each]):
            has_geometry = len(shape.points) or shape.heights.size
            if has_geometry and (origin := origin_of(shape)) and _is_tame(origin.stretch):
                by_mesh.setdefault((origin.mesh.digest, shape.kind), {})[shape] = origin.stretch
        for stretches in by_mesh.values():
            if len(stretches) > 1:
                self._share(stretches)
        self._split: dict[Shape, Shape | None] = {}

    def of_body(self, body: Body) -> Shape:
        shape = body.shape
        # A trigger of many colliders would report each of them.
        if shape.kind == "MESH" and not body.physics.is_trigger:
            if shape not in self._split:
                self._split[shape] = self._in_pieces(shape)
            if split := self._split[shape]:
                return split
        if shape.pieces and shape not in self._shared:
            pieces = tuple((self._shared.get(piece, piece), pose) for piece, pose in shape.pieces)
            self._shared[shape] = replace(shape, pieces=pieces)
        return self._shared.get(shape, shape)

    def _share(self, stretches: dict[Shape, Array]) -> None:
        """A mesh can have several originals, as very different proportions are cut up anew."""
        unscaled = (shape for shape, stretch in stretches.items() if (stretch == _UNIT).all())
        originals = list(dict.fromkeys([*unscaled, *filter(None, (s.original for s in stretches))]))
        for shape, stretch in stretches.items():
            if shape in originals:
                continue
            fitting = (each for each in originals if _is_image(shape, each, stretch))
            if (original := shape.original or next(fitting, None)) is None:
                original = _unscaled(shape, stretch)
                if not _is_image(shape, original, stretch):
                    continue
                originals.append(original)
            if _has_tame_size(original):
                self._shared[shape] = replace(shape, original=original, linear_map=stretch)

    def _in_pieces(self, shape: Shape) -> Shape | None:
        """If its triangles were joined from instances, the same as a collider for each."""
        origin = origin_of(shape)
        if origin is None or len(shape.points) != len(origin.mesh.points):
            return None
        pieces = [piece for piece in origin.mesh.pieces if len(piece.mesh.triangles)]
        distinct = {piece.mesh.digest: len(piece.mesh.points) for piece in pieces}
        repeated = sum(len(piece.mesh.points) for piece in pieces) - sum(distinct.values())
        if repeated <= _VERTICES_PER_COLLIDER * len(pieces):
            return None
        parts = []
        for piece in pieces:
            matrix = origin.stretch @ piece.matrix[:3]
            linear, original = matrix[:, :3], self._triangles_of(piece.mesh)
            if not linear.any():  # scaled to nothing, which is a common way to hide an instance
                continue
            if not (_is_tame(linear) and _has_tame_size(original)):
                return None
            copy = Shape("MESH", original=original, linear_map=linear)
            parts.append((copy, np.concatenate([matrix[:, 3], spatial.IDENTITY])))
        return Shape("COMPOUND", points=shape.points, pieces=tuple(parts))

    def _triangles_of(self, mesh: Mesh) -> Shape:
        """With no points if none of them has an area, which the engine would refuse."""
        if mesh.digest not in self._triangle_originals:
            a, b, c = mesh.points[mesh.triangles.T]
            points = mesh.points if np.cross(b - a, c - a).any() else mesh.points[:0]
            self._triangle_originals[mesh.digest] = Shape(
                "MESH", points=points, triangles=mesh.triangles
            )
        return self._triangle_originals[mesh.digest]


def _is_tame(matrix: Array) -> bool:
    factors = np.linalg.svd(matrix, compute_uv=False)
    return bool(factors[2] > _SMALLEST and factors[0] < _LARGEST)


def _has_tame_size(shape: Shape) -> bool:
    return _SMALLEST < shape.reach < _LARGEST


def _unscaled(shape: Shape, stretch: Array) -> Shape:
    """The mesh itself where that is what was scaled, so that its numbers stay as they are."""
    if shape.heights.size:
        return replace(shape, heights=shape.heights / abs(stretch[2, 2]), original=None)
    inverse, origin = np.linalg.inv(stretch).T, origin_of(shape)
    if origin and not shape.parts:
        whole = Shape(shape.kind, points=origin.mesh.points, triangles=origin.mesh.triangles)
        if _is_image(shape, whole, stretch):
            return whole
    triangles = shape.triangles[:, ::-1] if np.linalg.det(stretch) < 0 else shape.triangles
    parts = tuple(part @ inverse for part in shape.parts)
    return Shape(shape.kind, points=shape.points @ inverse, triangles=triangles, parts=parts)


def _is_image(shape: Shape, original: Shape, stretch: Array) -> bool:
    """Whether the stretch takes the original to the shape."""
    if shape.heights.size:
        found, wanted = original.heights * abs(stretch[2, 2]), shape.heights
    else:
        found, wanted = original.points @ stretch.T, shape.points
    return (
        found.shape == wanted.shape
        and list(map(len, original.parts)) == list(map(len, shape.parts))
        and (shape.kind != "MESH" or len(original.triangles) == len(shape.triangles))
        and bool(np.abs(found - wanted).max() <= _TOLERANCE * shape.reach)
    )
