"""Buoyancy and water drag, summed over the cells of a hull."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._base.array_math import Array, cross, dot, times
from .._base.setting import Setting
from .._base.vectors import Vec3
from .._geometry.voxels import Voxels
from .._world.body import RigidBody
from .._world.collider import Collider
from .._world.world import World
from .batch import Batch, StatefulBehavior, axis_damping_matrix, history_of
from .checks import at_least_zero, one_of, positive
from .hull_cells import Cells, of_colliders, of_voxels
from .media import Water, Waves, axes_of

# The water's height is sampled this fraction of a block's radius to each side of its centre.
_SPREAD = 0.5
_SIDES = np.array([[1.0, -1.0, 0.0, 0.0], [0.0, 0.0, 1.0, -1.0]])[:, :, None]
# Larger temporary arrays would not fit in the cache, and would be mapped afresh in every step.
_BLOCKS_AT_ONCE = 64


class Buoyancy(StatefulBehavior):
    """Lets a body float. It displaces its `hull`, or else its own colliders.

    `hull` is in the body's frame. `volume` replaces the hull's own. The three drags are rates, in
    1/s, for a body that is as heavy as the water that it displaces.
    """

    water: Setting[Water] = Setting(one_of(Water))
    heave_damping = Setting(at_least_zero)
    linear_drag = Setting(at_least_zero)
    angular_drag = Setting(at_least_zero)
    slam_coefficient = Setting(at_least_zero)

    def __init__(
        self,
        water: Water,
        hull: Voxels | Collider | None = None,
        *,
        volume: float | None = None,
        heave_damping: float = 3.0,
        linear_drag: float = 1.0,
        angular_drag: float = 1.0,
        slam_coefficient: float = 1.0,
    ) -> None:
        self.water, self.heave_damping = water, heave_damping
        self.linear_drag, self.angular_drag = linear_drag, angular_drag
        self.slam_coefficient = slam_coefficient
        self._hull: Voxels | Collider | None = one_of(Voxels, Collider, type(None))(hull, "hull")
        self._volume = None if volume is None else positive(volume, "volume")
        super().__init__()
        self._readings = [0.0] * 4
        self._source: object = None  # what the cells were made from, if there is no hull
        self._joined: tuple[list[Cells], Cells] | None = None
        if isinstance(hull, Voxels):
            self._set_cells(of_voxels(hull))
        elif hull is not None:
            self._hull = hull.copy()
            self._set_cells(of_colliders([hull]))

    @property
    def hull(self) -> Voxels | Collider | None:
        return self._hull

    @property
    def volume(self) -> float | None:
        return self._volume

    @property
    def submerged_fraction(self) -> float:
        """The fraction of the hull's volume that was under water in the last step."""
        return self._readings[0]

    @property
    def last_force(self) -> Vec3:
        """The sum of buoyancy and drag in the last step."""
        return Vec3(*self._readings[1:])

    def attach(self, body: RigidBody) -> None:
        self._cells_on(body)
        super().attach(body)

    def fixed_update(self, body: RigidBody, dt: float, world: World) -> None:
        self.fixed_update_many([(body, self)], dt, world)

    @staticmethod
    def fixed_update_many(
        pairs: Sequence[tuple[RigidBody, Buoyancy]], dt: float, world: World
    ) -> None:
        # Bodies are batched by equal water, not identical: a loaded world has a copy for each body.
        groups: dict[object, list[tuple[RigidBody, Buoyancy]]] = {}
        keys = {water: _water_key(water) for water in {each.water for _, each in pairs}}
        numbers = {key: number for number, key in enumerate(keys.values())}
        by_water = {water: numbers[key] for water, key in keys.items()}
        for pair in pairs:
            groups.setdefault(by_water[pair[1].water], []).append(pair)
        for group in groups.values():
            _apply_buoyancy(group, dt, world)

    def _cells_on(self, body: RigidBody) -> Cells:
        if self._hull is None:
            # A custom shape that changes keeps its pose, so volume and mass are compared too.
            parts = [(c, c.position, c.rotation, c.trigger, c.volume) for c in body.colliders]
            if (source := (parts, body.mass_properties)) != self._source:
                self._set_cells(of_colliders(body.colliders))
                self._source = source
        return self._cells

    def _set_cells(self, cells: Cells) -> None:
        scale = self._volume / cells.totals.sum() if self._volume else 1.0
        self._cells = cells._replace(volumes=cells.volumes * scale, totals=cells.totals * scale)


def _water_key(water: Water) -> object:
    height: Any = water.height
    surface = height if isinstance(height, float | Waves) else id(height)
    kind = Water if type(water) is Water else id(water)  # a subclass may have more state
    return kind, type(height), surface, water.density, water.current, water.bounds


def _joined(pairs: Sequence[tuple[RigidBody, Buoyancy]]) -> tuple[Cells, Array]:
    """The blocks of all the hulls, and how many each has. The first behaviour caches the result."""
    parts, first = [each._cells_on(body) for body, each in pairs], pairs[0][1]
    if first._joined is None or list(map(id, first._joined[0])) != list(map(id, parts)):
        first._joined = parts, Cells.joined(parts)
    return first._joined[1], np.array([len(part.totals) for part in parts])


def _apply_buoyancy(pairs: Sequence[tuple[RigidBody, Buoyancy]], dt: float, world: World) -> None:
    bodies, floats = zip(*pairs, strict=True)
    water, (cells, counts) = floats[0].water, _joined(pairs)
    batch = Batch(world, bodies, [history_of(each) for each in floats], dt)
    owners, starts = np.repeat(np.arange(len(pairs)), counts), np.cumsum(counts) - counts
    vertical, gravity = axes_of(world.up)[2], world.gravity.length()
    up, matrices = np.eye(3)[vertical], batch.matrices[owners]
    places = batch.origins[owners] + dot(matrices, cells.centers[:, None])

    depths, slopes, rises = _surface(water, places, cells.radii, world, dt)
    inwards = dot(matrices.swapaxes(1, 2), (slopes - up)[:, None])
    wet, shifts, areas = _immersion(cells, depths, inwards, water.covers(places))
    arms = places + dot(matrices, shifts[:, None]) - batch.centers[owners]
    displaced, volumes = np.add.reduceat(wet, starts), np.add.reduceat(cells.totals, starts)

    # The effect of waves falls off with depth.
    sunk = np.maximum(depths, 0) / (8 * cells.radii)
    felt = 1 / (1 + sunk * sunk)
    motions = batch.motions[owners]
    flow = np.array(water.current) + up * (rises * felt)[:, None]
    flow -= motions[:, :3] + cross(motions[:, 3:], arms)
    heave, linear, angular, slam = np.array(
        [(e.heave_damping, e.linear_drag, e.angular_drag, e.slam_coefficient) for e in floats]
    ).T
    masses, stiffness = water.density * wet, water.density * gravity * areas
    drag = masses * linear[owners]
    # Slamming is quadratic drag in the vertical. Its area is the wet volume over the cube root of
    # the hull's volume.
    slamming = masses * (0.5 * slam / _cube_roots(cells, volumes, starts))[owners]
    slamming *= np.abs(flow[:, vertical])
    # If the bobbing frequency is too high for the step, extra damping keeps it stable.
    quick = np.add.reduceat(stiffness, starts) * dt * dt
    bobbing = masses * heave[owners] + stiffness * (2 * dt * quick / (quick + batch.masses))[owners]

    forces = masses[:, None] * (-np.array(world.gravity) - gravity * slopes * felt[:, None])
    forces += drag[:, None] * flow + up * ((bobbing + slamming) * flow[:, vertical])[:, None]
    loads = np.add.reduceat(np.concatenate([forces, cross(arms, forces)], axis=1), starts)
    spinning = (
        batch.inertias[:, 3:, 3:]
        * (angular * water.density * displaced / batch.masses)[:, None, None]
    )
    loads[:, 3:] -= times(spinning, batch.motions[:, 3:])
    readings = np.column_stack([displaced / volumes, loads[:, :3]]).tolist()
    for each, row in zip(floats, readings, strict=True):
        each._readings = row

    rates = np.repeat(drag[:, None], 3, axis=1)
    rates[:, vertical] += bobbing + 2 * slamming + stiffness * (dt / 2)
    dampings = axis_damping_matrix(arms, rates, starts)
    dampings[:, 3:, 3:] += spinning
    batch.apply(batch.implicit_loads(loads, dampings), may_rest=displaced > 0)


def _cube_roots(cells: Cells, volumes: Array, starts: Array) -> Array:
    """The cube root of each hull's volume, by Newton's method, which rounds alike everywhere."""
    side = 2 * np.add.reduceat(cells.radii, starts)
    for _ in range(16):
        side = (2 * side + volumes / (side * side)) / 3
    return np.asarray(side)


def _surface(
    water: Water, places: Array, radii: Array, world: World, dt: float
) -> tuple[Array, Array, Array]:
    """At each place: the depth, the surface's slope as a vector, and how fast it rises."""
    first, second, vertical = axes_of(world.up)
    slopes = np.zeros(places.shape)
    if not callable(water.height):
        return water.height - places[:, vertical], slopes, np.zeros(len(places))
    spread = _SPREAD * radii
    a, b = (
        (places[:, axis] + _SIDES[n] * spread).ravel() for n, axis in enumerate((first, second))
    )
    now, then = (water.heights_at(a, b, world.time + later).reshape(4, -1) for later in (0.0, dt))
    slopes[:, first], slopes[:, second] = (now[::2] - now[1::2]) / (2 * spread)
    depths = now.sum(axis=0) / 4 - places[:, vertical]
    # Slopes are clipped, so that a discontinuity in the surface gives no large sideways force.
    return depths, np.clip(slopes, -1, 1), (then - now).sum(axis=0) / (4 * dt)


def _immersion(
    cells: Cells, depths: Array, inwards: Array, is_covered: Array
) -> tuple[Array, Array, Array]:
    """Each block's wet volume, the offset of that volume's centroid, and its waterplane area.

    `inwards` is the gradient of the depth, in the body's axes.
    """
    margins = cells.radii * np.sqrt(dot(inwards, inwards))
    wet = np.where((depths >= margins) & is_covered, cells.totals, 0.0)
    # A submerged block has no waterplane. Its volume over its depth is used instead, which keeps
    # one step from throwing a tiny body clear of the surface.
    shifts, areas = np.zeros(inwards.shape), wet / np.maximum(depths, margins)
    cut = np.flatnonzero((np.abs(depths) < margins) & is_covered)
    for first in range(0, len(cut), _BLOCKS_AT_ONCE):
        rows = cut[first : first + _BLOCKS_AT_ONCE]
        wet[rows], shifts[rows], areas[rows] = _cut(cells, rows, depths[rows], inwards[rows])
    return wet, shifts, areas


def _cut(cells: Cells, rows: Array, depths: Array, inwards: Array) -> tuple[Array, Array, Array]:
    """As `_immersion`, cell by cell, for the blocks that the surface passes through."""
    offsets, volumes = cells.offsets[rows], cells.volumes[rows]
    spans = dot(cells.edges[rows], inwards[:, None])
    heights = np.sqrt(dot(spans, spans))
    # A cell goes from dry to wet over its own height.
    rates = inwards / heights[:, None]
    shares = offsets[:, 0] * rates[:, :1] + (depths / heights + 0.5)[:, None]
    shares += offsets[:, 1] * rates[:, 1:2]
    shares += offsets[:, 2] * rates[:, 2:]
    areas = (volumes * ((shares > 0) & (shares <= 1))).sum(axis=1) / heights
    under = shares.clip(0, 1, out=shares)
    under *= volumes
    wet = under.sum(axis=1)
    offsets *= under[:, None]
    return wet, offsets.sum(axis=2) / np.maximum(wet, 1e-300)[:, None], areas
