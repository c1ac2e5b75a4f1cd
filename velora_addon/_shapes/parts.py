"""Convex decomposition of concave dynamic bodies, cached across a mesh's copies and scales.

On Auto, a mesh gets:

- tight parts if it has a through hole, teeth, a thread or an extruded concave outline: up to 1,024
  for teeth and outlines, and otherwise 128;
- up to 128 tight parts if it is thin-walled, and its hull stands off it by over 1.5% of its size;
- up to 24 covering parts if it is chunky, and its hull stands off it by over 10%;
- its convex hull otherwise.

Tight parts stand outside teeth, bores and wire by at most 2% of the width of the gap, the bore or
the wire. Teeth shallower than 1.5% of a disc's radius are ignored. A bent round wire also gets
capsules, whose rolling resistance is at least 0.06 so that a chain comes to rest, and is cut again
for each uneven scale. The mass comes from the mesh and not from the parts. A sheet counts as 1% of
its size thick.
"""

import threading
from collections import OrderedDict
from dataclasses import dataclass, field

import numpy as np

import velora_core as core

from .._model.description import Shape
from .._model.spatial import Array
from . import primitives

# Auto decomposes a bulky mesh if its concavity (the distance from its convex hull to its surface)
# exceeds this fraction of its size.
_BULKY_CONCAVITY = 0.1
# The same threshold for a thin-walled mesh. It is lower because a shallow tray must hold things,
# whereas the pips of a die do not matter.
_THIN_CONCAVITY = 0.015
# A mesh is bulky if its volume is at least the first fraction of its convex hull's, or the second
# fraction of that of a sphere with the same area. The second ratio is 0.72 for a cube, 0.4 for a
# chain link and 0.1 for a bowl.
_BULKY_HULL_RATIO, _BULKY_SPHERE_RATIO = 0.75, 0.45
# Auto decomposes bulky meshes more coarsely: they are typically rubble, which comes in thousands of
# pieces and contains nothing.
_COARSE_TOLERANCE, _COARSE_PARTS = 0.025, 24
# The most parts of a mesh with mating features. A gear needs one or more for each tooth.
_MATING_PARTS = 1024
# A mesh that fills the first fraction of its convex hull skips the concavity test. One that fills
# the second is not searched for mating features either.
_CONVEX_HULL_RATIO, _FEATURELESS_HULL_RATIO = 0.95, 0.999
# A mesh is open, and counts as having no volume, if its holes' net area is this fraction of its
# own. Holes that face opposite ways cancel.
_MAX_HOLE_AREA = 0.03
# The hull that the volume is compared with is built from at most this many vertices.
_HULL_POINTS = 1000
# A scale's aspect ratios are rounded to powers of this, and each result is decomposed separately.
_ASPECT_STEP = 4.0
# The same for a mesh with capsules, which can be scaled only uniformly.
_CAPSULE_ASPECT_STEP = 1.01
# The cache's capacity in part vertices, about 50 MB. Each entry also counts `_ENTRY_SIZE`, so that
# meshes without parts are evicted too.
_CACHE_SIZE = 2_000_000
_ENTRY_SIZE = 20
_UNIT = np.eye(3)


@dataclass(frozen=True, eq=False)
class Source:
    """A mesh before its object's scale, and that scale as a matrix."""

    points: Array
    triangles: Array
    digest: bytes
    stretch: Array


@dataclass(frozen=True, eq=False)
class _Cut:
    parts: tuple[Array, ...] = ()
    solid: core.MassProperties | None = None
    capsules: Array = field(default_factory=lambda: np.empty((0, 2, 3)))
    capsule_radii: Array = field(default_factory=lambda: np.empty(0))

    @property
    def size(self) -> int:
        return _ENTRY_SIZE + sum(map(len, self.parts))


class _Cache:
    """A least-recently-used cache of convex decompositions."""

    def __init__(self) -> None:
        self._cuts: OrderedDict[object, _Cut] = OrderedDict()
        self._size = 0
        self._lock = threading.Lock()  # the worker and the main thread both use the cache

    def cut(self, source: Source, applied: Array, is_forced: bool) -> _Cut:
        """Return the decomposition of a mesh under the linear map `applied`."""
        key = (source.digest, applied.tobytes(), is_forced)
        cut = self._cuts.get(key) or _cut(source.points @ applied.T, source.triangles, is_forced)
        with self._lock:
            if key not in self._cuts:
                self._cuts[key] = cut
                self._size += cut.size
            self._cuts.move_to_end(key)
            while self._size > _CACHE_SIZE and len(self._cuts) > 1:
                self._size -= self._cuts.popitem(last=False)[1].size
        return cut


_cache = _Cache()


def decomposed(source: Source, is_forced: bool) -> Shape | None:
    """Return the convex decomposition of a mesh, or None if its convex hull should be used.

    None means that the hull is close enough or that decomposition is impossible. With `is_forced`,
    the mesh is decomposed however small its concavity is.
    """
    lengths = np.linalg.norm(source.stretch, axis=0)
    if not len(source.triangles) or not lengths.all() or not np.linalg.det(source.stretch):
        return None
    applied = np.diag(_rounded_aspect(lengths, _ASPECT_STEP))
    cut = _cache.cut(source, applied, is_forced)
    if len(cut.capsules):
        # The rest of the stretch must keep circles round, so nearly all of it is applied first.
        _, factors, axes = np.linalg.svd(source.stretch)
        aspect = _rounded_aspect(factors, _CAPSULE_ASPECT_STEP)
        applied = (axes.T * aspect @ axes).round(6) + 0.0
        cut = _cache.cut(source, applied, is_forced)
    if cut.solid is None:
        return None
    rest = source.stretch @ np.linalg.inv(applied)
    parts = tuple(part @ rest.T for part in cut.parts)
    try:
        solid = stretched(cut.solid, rest)
    except core.InvalidValueError:  # the scale is so extreme that the hull is refused too
        return None
    return Shape(
        "DECOMPOSED",
        points=np.concatenate(parts),
        parts=parts,
        capsules=cut.capsules @ rest.T,
        capsule_radii=cut.capsule_radii * np.linalg.norm(rest, -2),
        solid=solid,
    )


def _rounded_aspect(factors: Array, step: float) -> Array:
    return np.asarray(step ** np.round(np.log(factors / np.median(factors)) / np.log(step)))


def stretched(solid: core.MassProperties, matrix: Array) -> core.MassProperties:
    """Return the mass properties after a linear map M, at the same density.

    The second moment C = trace(I) / 2 - I becomes |det M| M C M^T, and then I = trace(C) - C, where
    each trace multiplies the identity matrix.
    """
    inertia, volume_scale = np.array(solid.inertia), abs(float(np.linalg.det(matrix)))
    second_moment = volume_scale * matrix @ (inertia.trace() / 2 * _UNIT - inertia) @ matrix.T
    inertia = second_moment.trace() * _UNIT - (second_moment + second_moment.T) / 2
    center = matrix @ np.array(solid.center)
    return core.MassProperties(solid.mass * volume_scale, center.tolist(), inertia.tolist())


def _cut(points: Array, triangles: Array, is_forced: bool) -> _Cut:
    try:
        found = _tight(points, triangles) if is_forced else _if_concave(points, triangles)
    # No face has an area, or the mesh is so invalid that its hull is refused too.
    except core.InvalidMeshError:
        return _Cut()
    if found is None:
        return _Cut()
    ends = [
        [each.position + each.rotation.rotate((0, side * each.length, 0)) for side in (-0.5, 0.5)]
        for each in found.capsules
    ]
    return _Cut(
        tuple(part.vertices for part in found.parts),
        found.mass_properties(density=1),
        np.reshape(ends, (-1, 2, 3)),
        np.array([each.radius for each in found.capsules]),
    )


def _tight(points: Array, triangles: Array) -> core.Decomposition:
    return core.decompose(points, triangles, max_parts=_MATING_PARTS, tight=True)


def _if_concave(points: Array, triangles: Array) -> core.Decomposition | None:
    hull_ratio, sphere_ratio = _volume_ratios(points, triangles)
    # Overlapping loose parts count twice in the volume, which can then match the hull's by chance.
    # So convexity is checked as well.
    is_nearly_convex = _CONVEX_HULL_RATIO < hull_ratio < 1.001
    is_nearly_convex = is_nearly_convex and primitives.may_be_convex(points, triangles)
    if is_nearly_convex and hull_ratio > _FEATURELESS_HULL_RATIO:
        return None
    depth = 0.0 if is_nearly_convex else core.concavity(points, triangles)
    is_thin = hull_ratio < _BULKY_HULL_RATIO and sphere_ratio < _BULKY_SPHERE_RATIO
    if (is_thin and depth > _THIN_CONCAVITY) or core.has_mating_features(points, triangles):
        return _tight(points, triangles)
    if depth <= _BULKY_CONCAVITY:
        return None
    return core.decompose(points, triangles, tolerance=_COARSE_TOLERANCE, max_parts=_COARSE_PARTS)


def _volume_ratios(points: Array, triangles: Array) -> tuple[float, float]:
    """Return a mesh's volume over its convex hull's, and over that of a sphere of equal area."""
    a, b, c = (points - points.mean(axis=0))[triangles.T]
    areas = np.cross(b - a, c - a) / 2
    area = float(np.linalg.norm(areas, axis=1).sum())
    if np.linalg.norm(areas.sum(axis=0)) >= _MAX_HOLE_AREA * area:
        return 0.0, 0.0
    volume = abs(float((a * areas).sum())) / 3
    hull_volume = core.ConvexCollider(points[:: len(points) // _HULL_POINTS + 1]).volume
    return volume / hull_volume if hull_volume else 0.0, 6 * volume * np.sqrt(np.pi / area) / area
