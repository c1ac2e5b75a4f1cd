"""Floating: Archimedes' lift, cell by cell, and the water's resistance."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._base.setting import Setting
from .._base.vectors import Vec3
from .._geometry.voxels import Voxels
from .._world.body import RigidBody
from .._world.collider import Collider
from .._world.world import World
from .array_math import Array, cross, dot, times
from .batch import Batch, Remembering, resistance_along_axes
from .checks import at_least_zero, one_of, positive
from .hull_cells import Cells, of_colliders, of_voxels
from .media import Water, Waves, axes_of

# The surface is read this share of a block's reach to each side of its centre.
_SPREAD = 0.5
_SIDES = np.array([[1.0, -1.0, 0.0, 0.0], [0.0, 0.0, 1.0, -1.0]])[:, :, None]
# Larger arrays leave the cache, and their memory comes fresh from the system in every step.
_BLOCKS_AT_ONCE = 64


class Buoyancy(Remembering):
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
            self._take(of_voxels(hull))
        elif hull is not None:
            self._hull = hull.copy()
            self._take(of_colliders([hull]))

    @property
    def hull(self) -> Voxels | Collider | None:
        return self._hull

    @property
    def volume(self) -> float | None:
        return self._volume

    @property
    def submerged_fraction(self) -> float:
        """In the last step."""
        return self._readings[0]

    @property
    def last_force(self) -> Vec3:
        """The lift and the drag together."""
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
        # A loaded world has a copy of the water for each body.
        groups: dict[object, list[tuple[RigidBody, Buoyancy]]] = {}
        keys = {water: _likeness(water) for water in {each.water for _, each in pairs}}
        numbers = {key: number for number, key in enumerate(keys.values())}
        by_water = {water: numbers[key] for water, key in keys.items()}
        for pair in pairs:
            groups.setdefault(by_water[pair[1].water], []).append(pair)
        for group in groups.values():
            _float(group, dt, world)

    def _cells_on(self, body: RigidBody) -> Cells:
        if self._hull is None:
            # A custom shape that changes keeps its place, and shows only in the mass or volume.
            parts = [(c, c.position, c.rotation, c.trigger, c.volume) for c in body.colliders]
            if (source := (parts, body.mass_properties)) != self._source:
                self._take(of_colliders(body.colliders))
                self._source = source
        return self._cells

    def _take(self, cells: Cells) -> None:
        scale = self._volume / cells.totals.sum() if self._volume else 1.0
        self._cells = cells._replace(volumes=cells.volumes * scale, totals=cells.totals * scale)


def _likeness(water: Water) -> object:
    height: Any = water.height
    surface = height if isinstance(height, float | Waves) else id(height)
    kind = Water if type(water) is Water else id(water)  # a subclass may differ in more ways
    return kind, type(height), surface, water.density, water.current, water.bounds


def _joined(pairs: Sequence[tuple[RigidBody, Buoyancy]]) -> tuple[Cells, Array]:
    """All their blocks, which the first keeps for the next step, and how many each has."""
    parts, first = [each._cells_on(body) for body, each in pairs], pairs[0][1]
    if first._joined is None or list(map(id, first._joined[0])) != list(map(id, parts)):
        first._joined = parts, Cells.joined(parts)
    return first._joined[1], np.array([len(part.totals) for part in parts])


def _float(pairs: Sequence[tuple[RigidBody, Buoyancy]], dt: float, world: World) -> None:
    bodies, floats = zip(*pairs, strict=True)
    water, (cells, counts) = floats[0].water, _joined(pairs)
    batch = Batch(world, bodies, [each._memory for each in floats], dt)
    owners, starts = np.repeat(np.arange(len(pairs)), counts), np.cumsum(counts) - counts
    vertical, gravity = axes_of(world.up)[2], world.gravity.length()
    up, turns = np.eye(3)[vertical], batch.turns[owners]
    places = batch.origins[owners] + dot(turns, cells.centers[:, None])

    depths, slopes, rises = _surface(water, places, cells.reaches, world, dt)
    inwards = dot(turns.swapaxes(1, 2), (slopes - up)[:, None])
    wet, shifts, areas = _immersion(cells, depths, inwards, water.covers(places))
    arms = places + dot(turns, shifts[:, None]) - batch.centers[owners]
    displaced, volumes = np.add.reduceat(wet, starts), np.add.reduceat(cells.totals, starts)

    # Waves are felt near the surface, and not on the bottom.
    sunk = np.maximum(depths, 0) / (8 * cells.reaches)
    felt = 1 / (1 + sunk * sunk)
    motions = batch.motions[owners]
    flow = np.array(water.current) + up * (rises * felt)[:, None]
    flow -= motions[:, :3] + cross(motions[:, 3:], arms)
    heave, linear, angular, slam = np.array(
        [(e.heave_damping, e.linear_drag, e.angular_drag, e.slam_coefficient) for e in floats]
    ).T
    masses, stiffness = water.density * wet, water.density * gravity * areas
    drag = masses * linear[owners]
    # The area that slams is the wet volume over the hull's size.
    slamming = masses * (0.5 * slam / _sides(cells, volumes, starts))[owners]
    slamming *= np.abs(flow[:, vertical])
    # A body that would bob faster than the step can show is damped instead.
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
    resistances = resistance_along_axes(arms, rates, starts)
    resistances[:, 3:, 3:] += spinning
    batch.apply(batch.softened(loads, resistances), may_rest=displaced > 0)


def _sides(cells: Cells, volumes: Array, starts: Array) -> Array:
    """Each hull's cube root, by Newton's method from above."""
    side = 2 * np.add.reduceat(cells.reaches, starts)
    for _ in range(16):
        side = (2 * side + volumes / (side * side)) / 3
    return np.asarray(side)


def _surface(
    water: Water, places: Array, reaches: Array, world: World, dt: float
) -> tuple[Array, Array, Array]:
    """At each place: the depth, the surface's slope as a vector, and how fast it rises."""
    first, second, vertical = axes_of(world.up)
    slopes = np.zeros(places.shape)
    if not callable(water.height):
        return water.height - places[:, vertical], slopes, np.zeros(len(places))
    spread = _SPREAD * reaches
    a, b = (
        (places[:, axis] + _SIDES[n] * spread).ravel() for n, axis in enumerate((first, second))
    )
    now, then = (water.heights_at(a, b, world.time + later).reshape(4, -1) for later in (0.0, dt))
    slopes[:, first], slopes[:, second] = (now[::2] - now[1::2]) / (2 * spread)
    depths = now.sum(axis=0) / 4 - places[:, vertical]
    # A step in the surface is not a slope to slide down.
    return depths, np.clip(slopes, -1, 1), (then - now).sum(axis=0) / (4 * dt)


def _immersion(
    cells: Cells, depths: Array, inwards: Array, is_covered: Array
) -> tuple[Array, Array, Array]:
    """For each block: its wet volume, where that is from its centre, and its waterline's area.

    `inwards` is how the depth grows along the body's axes.
    """
    margins = cells.reaches * np.sqrt(dot(inwards, inwards))
    wet = np.where((depths >= margins) & is_covered, cells.totals, 0.0)
    # A block under water has no waterline. Its volume over its depth stands in for that, which
    # keeps one step from throwing a tiny body clear of the surface.
    shifts, areas = np.zeros(inwards.shape), wet / np.maximum(depths, margins)
    cut = np.flatnonzero((np.abs(depths) < margins) & is_covered)
    for first in range(0, len(cut), _BLOCKS_AT_ONCE):
        rows = cut[first : first + _BLOCKS_AT_ONCE]
        wet[rows], shifts[rows], areas[rows] = _cut(cells, rows, depths[rows], inwards[rows])
    return wet, shifts, areas


def _cut(cells: Cells, rows: Array, depths: Array, inwards: Array) -> tuple[Array, Array, Array]:
    """The same, cell by cell, for blocks that the surface passes through."""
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
