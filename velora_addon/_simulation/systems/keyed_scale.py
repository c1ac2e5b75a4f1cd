"""Resizes the bodies whose scale is animated, and has them push their neighbours aside.

Static and Animated objects of one collider are not among them: those deform instead.
"""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

import velora_core as core
from velora_core._world.body_batch import BodyBatch, UniformScaler

from ..._model.description import Body, Description
from ..._model.spatial import Array
from ..._shapes.parts import stretched
from ..building.colliders import colliders_of
from ..building.resizing import at_least, resized
from ..samples import SparseSamples
from .base import BlenderOnlySystem, Context, StepTime
from .scaled_bonds import ScaledBonds

# Colliders that cannot be scaled in place are replaced once their size has changed by this
# fraction, and when it stops changing.
_TOLERANCE = 0.01
# The least size and mass of a body, as fractions of those that it was built with. A lighter one
# would cost its neighbours many substeps. Glued ones have none, as it would break their bonds.
_LEAST_SIZE, _LEAST_MASS = 0.01, 1e-3
# In s. A body goes on pushing for this long after it has grown, as a large heap gives way slowly.
_PUSH_SECONDS = 0.25
_ROUNDING = 1e-5  # the rounding error of a float32 matrix
_UNIT = np.eye(3)


def _changes_size(body: Body) -> bool:
    return body.scaling is not None and bool(np.abs(body.scaling - _UNIT).max() > _ROUNDING)


def _has_density(body: Body) -> bool:
    """Whether its mass follows its volume. A piece's mass is always worked out in advance."""
    has_mass = body.piece.mass_share is not None if body.piece else body.physics.mass is not None
    return body.type == "dynamic" and not has_mass


def _steps_of(body: Body, count: int) -> Array:
    return np.arange(count) if body.path_steps is None else body.path_steps[:count]


def _glued_groups(bodies: list[Body]) -> list[list[int]]:
    """Return the rows of each object's pieces, and of glued bodies that change size alike."""
    by_owner: dict[int, list[int]] = {}
    alike: list[list[int]] = []
    for row, body in enumerate(bodies):
        if body.piece:
            by_owner.setdefault(body.owner, []).append(row)
        elif body.physics.glue:
            if group := next((it for it in alike if _scale_alike(bodies[it[0]], body)), None):
                group.append(row)
            else:
                alike.append([row])
    return [*by_owner.values(), *alike]


def _scale_alike(one: Body, other: Body) -> bool:
    """Whether they are present together, and one linear map in the first's axes resizes both."""
    first, second = one.scaling, other.scaling
    assert first is not None
    assert second is not None
    stays = [(it.appear_step, it.vanish_step, it.path_steps is None) for it in (one, other)]
    if first.shape != second.shape or stays[0] != stays[1]:
        return False
    is_uniform = np.allclose(first, first[:, :1, :1] * _UNIT, atol=10 * _ROUNDING)
    is_aligned = abs(one.path[0, 3:] @ other.path[0, 3:]) > 1 - _ROUNDING
    return bool(is_uniform or is_aligned) and np.allclose(first, second, atol=10 * _ROUNDING)


class KeyedScaleSystem(BlenderOnlySystem):
    feature = "keys on a body's scale, and has the size of the first frame"

    def __init__(self, context: Context) -> None:
        pairs = [pair for pair in context.pairs if _changes_size(pair[0])]
        self._pairs, self._world = pairs, context.world
        if not pairs:
            return
        scalings = [body.scaling for body, _ in pairs if body.scaling is not None]
        # The pieces of an object share one array.
        ids = [id(each) for each in scalings]
        _, firsts, self._scaling_of = np.unique(ids, return_index=True, return_inverse=True)
        steps = [_steps_of(pairs[row][0], len(scalings[row])) for row in firsts]
        self._scalings = SparseSamples([scalings[row] for row in firsts], steps)
        self._is_in_place = np.array([_scales_in_place(context, body) for body, _ in pairs])
        self._has_density = np.array([_has_density(body) for body, _ in pairs])
        self._least_masses = np.array(
            [0.0 if body.physics.glue else _LEAST_MASS for body, _ in pairs]
        )
        self._appear_steps = np.array([body.appear_step for body, _ in pairs])
        self._vanish_steps = np.array([body.vanish_step or np.inf for body, _ in pairs])
        self._lift_steps = np.array(
            [
                body.release_step
                if body.type == "dynamic"
                and body.release_step == body.appear_step
                and not rows[0].any()
                else -1
                for (body, _), rows in zip(pairs, scalings, strict=True)
            ]
        )
        self._solids = [rigid.mass_properties for _, rigid in pairs]
        rigids = [rigid for _, rigid in pairs]
        self._batch = BodyBatch(self._world, rigids)
        self._scaler = UniformScaler(self._world, [rigids[row] for row in self._in_place_rows])
        # By the row of its first body. All the bodies of a group are resized together.
        self._bonds = {
            rows[0]: ScaledBonds([rigids[row] for row in rows])
            for rows in _glued_groups([body for body, _ in pairs])
        }
        self._applied = np.tile(_UNIT, (len(pairs), 1, 1))
        self._pushes_until = np.full(len(pairs), -np.inf)
        self._row, self._speeds = -1, np.empty(0)
        self._resize(0, 0)
        for body, rigid in pairs:
            if body.type == "dynamic" and body.physics.start_asleep:
                rigid.sleep()
        self._pushes_until[:] = -np.inf

    @property
    def _in_place_rows(self) -> Array:
        return np.flatnonzero(self._is_in_place)

    @staticmethod
    def users(description: Description) -> Iterator[str]:
        return (body.subject for body in description.bodies if _changes_size(body))

    def pre_step(self, time: StepTime) -> None:
        if self._pairs:
            self._lift_from_floor(time)
            self._resize(time.step, time.row + 1)
            if (self._pushes_until > self._world.time).any():
                self._speeds = self._batch.peak_speeds()

    def _lift_from_floor(self, time: StepTime) -> None:
        """Raise bodies that are released with no size. One may lie exactly in a thin floor."""
        for index in np.flatnonzero(self._lift_steps == time.step).tolist():
            body, rigid = self._pairs[index]
            if g := self._world.gravity.length():
                rigid.position -= self._world.gravity * (_LEAST_SIZE * body.shape.reach / g)

    def post_step(self) -> None:
        if self._pairs and (rows := self._pushes_until > self._world.time).any():
            self._batch.make_room(rows, self._speeds)

    def _resize(self, step: int, row: int) -> None:
        is_new = self._appear_steps == step
        row, before = min(row, self._scalings.last_step), self._row
        if row == before and not is_new.any():
            return
        self._row, wanted = row, self._scalings.at(row)[self._scaling_of]
        change = np.abs(wanted - self._applied).max(axis=(1, 2))
        allowed = np.zeros(len(wanted))
        if not self._is_in_place.all():
            is_steady = (wanted == self._scalings.at(row + 1)[self._scaling_of]).all(axis=(1, 2))
            allowed = (
                _TOLERANCE * np.abs(wanted).max(axis=(1, 2)) * ~(is_steady | self._is_in_place)
            )
        is_present = (self._appear_steps <= step) & (step < self._vanish_steps)
        is_due = is_present & ((change > allowed) | (is_new & (step > 0)))
        self._applied[is_due] = wanted[is_due]
        self._pushes_until[is_due] = self._world.time + _PUSH_SECONDS

        for index, bonds in self._bonds.items():
            if is_due[index]:
                bonds.scale_to(at_least(wanted[index], _LEAST_SIZE))
        rows = self._in_place_rows
        if is_due[rows].any():
            factors = np.maximum(wanted[rows, 0, 0], _LEAST_SIZE)
            masses = np.where(
                self._has_density[rows], np.maximum(factors**3, self._least_masses[rows]), 1.0
            )
            self._scaler.scale(is_due[rows], factors, masses)
        for index in np.flatnonzero(is_due & ~self._is_in_place).tolist():
            self._replace_colliders(index, wanted[index])

    def _replace_colliders(self, index: int, matrix: Array) -> None:
        (body, rigid), solid = self._pairs[index], self._solids[index]
        matrix = at_least(matrix, _LEAST_SIZE)
        with suppress(core.InvalidMeshError, core.InvalidValueError):  # too small for the engine
            colliders = colliders_of(resized(body.shape, matrix), body.physics, "z")
            mass = solid.mass * max(abs(np.linalg.det(matrix)), self._least_masses[index])
            mass = mass if self._has_density[index] else rigid.mass
            rigid.mass_properties = stretched(solid, matrix).with_mass(mass)
            for collider in rigid.colliders:
                rigid.remove_collider(collider)
            for collider in colliders:
                rigid.add_collider(collider)


def _scales_in_place(context: Context, body: Body) -> bool:
    """Whether its scale is uniform, and nothing in Python needs or resets its present shape."""
    assert body.scaling is not None
    factors = body.scaling[:, :1, :1]
    if factors.min() < 0 or np.abs(body.scaling - factors * _UNIT).max() > 10 * _ROUNDING:
        return False
    kinds = {body.shape.kind, *(piece.kind for piece, _ in body.shape.pieces)}
    own = context.description.direction.bodies.get(body.key)
    is_reset = own and ("mass" in own.keyed or own.keyed_layers)
    is_convex = kinds.isdisjoint(("MESH", "PLANE", "HEIGHTFIELD"))
    return is_convex and not is_reset and not context.description.behaviors.waters
