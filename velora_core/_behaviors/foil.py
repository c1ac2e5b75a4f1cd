"""Sails, keels, rudders and wings."""

from __future__ import annotations

from collections.abc import Sequence
from reprlib import repr as brief
from typing import Any

import numpy as np

from .._base import checks as check
from .._base.array_math import Array, arctan2, cross, dot, sine_and_cosine, unit
from .._base.setting import Setting
from .._base.vectors import Vec3
from .._errors import InvalidValueError
from .._world.body import RigidBody
from .._world.world import World
from .batch import Batch, StatefulBehavior, damping_matrix, history_of, jacobian_rows
from .checks import at_least_zero, direction, one_of, require_not_parallel
from .media import Medium, Water, axes_of
from .polar import Polar

# An upper bound on the lift slope, per radian, for the implicit step. A thin wing's is 2 pi.
_MAX_LIFT_SLOPE = 6.5


def _check_medium(value: Any, what: str) -> Medium:
    if not callable(getattr(value, "velocity_at", None)) or isinstance(value, type):
        raise InvalidValueError(
            f"{what} must be Wind, Water, or have a density and velocity_at, not {brief(value)}"
        )
    at_least_zero(getattr(value, "density", None), f"The density of the {what}")
    medium: Medium = value
    return medium


class Foil(StatefulBehavior):
    """A surface that makes lift and drag in a medium. Its vectors are in the body's frame.

    `chord` points to its leading edge. `angle` turns it about `span`, through `pivot` or else
    through its `center`.
    """

    medium = Setting(_check_medium)
    area = Setting(at_least_zero)
    center = Setting(check.vector)
    polar: Setting[Polar] = Setting(one_of(Polar))
    pivot = Setting(lambda value, what: None if value is None else check.vector(value, what))
    span = Setting(direction)
    chord = Setting(direction)
    angle = Setting(check.number)

    def __init__(
        self,
        medium: Medium,
        area: float,
        center: Any,
        polar: Polar,
        *,
        pivot: Any = None,
        span: Any = (0.0, 1.0, 0.0),
        chord: Any = (0.0, 0.0, 1.0),
        angle: float = 0.0,
    ) -> None:
        self.medium, self.area, self.center, self.polar = medium, area, center, polar
        self.pivot, self.span, self.chord, self.angle = pivot, span, chord, angle
        require_not_parallel(self.span, self.chord, "span and chord")
        super().__init__()
        self._readings = [0.0] * 4

    @property
    def angle_of_attack(self) -> float:
        """Its angle of attack in the last step: positive if the flow goes towards span x chord."""
        return self._readings[0]

    @property
    def last_force(self) -> Vec3:
        return Vec3(*self._readings[1:])

    def fixed_update(self, body: RigidBody, dt: float, world: World) -> None:
        self.fixed_update_many([(body, self)], dt, world)

    @staticmethod
    def fixed_update_many(pairs: Sequence[tuple[RigidBody, Foil]], dt: float, world: World) -> None:
        foils = [foil for _, foil in pairs]
        is_first = [not row or pairs[row - 1][0] is not body for row, (body, _) in enumerate(pairs)]
        starts, owners = np.flatnonzero(is_first), np.cumsum(is_first) - 1
        bodies, histories = (
            [pairs[row][0] for row in starts],
            [history_of(foils[row]) for row in starts],
        )
        batch = Batch(world, bodies, histories, dt)
        center, span, chord = dot(batch.matrices[owners], _rotated_frames(foils)[:, :, None])
        places = batch.origins[owners] + center
        arms, normal, motions = places - batch.centers[owners], cross(span, chord), batch.motions

        flow, masses = _flows(foils, places, span, world)
        flow -= motions[owners, :3] + cross(motions[owners, 3:], arms)
        # Flow along the span makes neither lift nor drag.
        aft, across = -dot(flow, chord), dot(flow, normal)
        attack, speed = arctan2(across, aft), np.sqrt(aft * aft + across * across)
        lift, drag = np.empty((2, len(foils)))
        for polar, rows in _rows_by([foil.polar for foil in foils]):
            lift[rows], drag[rows] = polar.at(attack[rows])
        rates = 0.5 * masses * speed
        forces = normal * (rates * (lift * aft + drag * across))[:, None]
        forces += chord * (rates * (lift * across - drag * aft))[:, None]
        for foil, row in zip(foils, np.column_stack([attack, forces]).tolist(), strict=True):
            foil._readings = row

        loads = np.add.reduceat(np.concatenate([forces, cross(arms, forces)], axis=1), starts)
        ways = jacobian_rows(arms[:, None], np.stack([normal, chord], axis=1)).reshape(-1, 6)
        slopes = np.column_stack([rates * _MAX_LIFT_SLOPE, rates * 2 * drag]).ravel()
        dampings = damping_matrix(ways, slopes, 2 * starts)
        batch.apply(batch.implicit_loads(loads, dampings), may_rest=loads.any(axis=1))


def _rotated_frames(foils: Sequence[Foil]) -> Array:
    """The foils' centres, spans and chords in their bodies' frames, each rotated by its `angle`."""
    rows = [(*f.center, *(f.pivot or f.center), *f.span, *f.chord) for f in foils]
    center, pivot, span, chord = np.array(rows).reshape(-1, 4, 3).swapaxes(0, 1)
    sines, cosines = sine_and_cosine(np.array([[foil.angle] for foil in foils]))
    both = np.array([center - pivot, chord])
    along = span * dot(both, span)[..., None]
    arm, chord = (both - along) * cosines + cross(span, both) * sines
    return np.array([pivot + along[0] + arm, span, unit(chord)])


def _flows(foils: Sequence[Foil], places: Array, spans: Array, world: World) -> tuple[Array, Array]:
    """The medium's velocity at each foil, and its density times the foil's immersed area."""
    flows, areas = np.empty(places.shape), np.array([foil.area for foil in foils])
    masses = areas.copy()
    for medium, rows in _rows_by([foil.medium for foil in foils]):
        flows[rows] = medium.velocity_at(places[rows], world.time)
        masses[rows] *= medium.density
        if isinstance(medium, Water):
            first, second, vertical = axes_of(world.up)
            at = places[rows]
            depths = medium.heights_at(at[:, first], at[:, second], world.time) - at[:, vertical]
            # A foil's immersion is that of a square of the same area. A horizontal one is given a
            # fifth of that height, so that it emerges gradually.
            heights = np.sqrt(areas[rows]) * np.maximum(np.abs(spans[rows, vertical]), 0.2)
            masses[rows] *= np.clip(depths / (heights + 1e-30) + 0.5, 0, 1) * medium.covers(at)
    if not np.isfinite(flows).all():
        raise InvalidValueError("A medium's velocity_at must give finite numbers")
    return flows, masses


def _rows_by(items: Sequence[Any]) -> list[tuple[Any, list[int]]]:
    found: dict[int, tuple[Any, list[int]]] = {}
    for row, item in enumerate(items):
        found.setdefault(id(item), (item, []))[1].append(row)
    return list(found.values())
