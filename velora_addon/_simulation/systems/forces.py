"""Applies force fields and Follow Animation springs to all bodies in bulk."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from velora_core import RigidBody, World

from ..._model import spatial
from ..._model.description import Body, Description, at_step
from ..._model.direction import BodyDirection, Direction, Field
from ..._model.spatial import Array
from ..force_fields.field_load import FieldLoad, field_load
from ..samples import Samples
from .base import BlenderOnlySystem, Context, StepTime

# The natural frequency of the Follow spring at a strength of 1, in radians per second.
_FULL_FOLLOW = 60.0
# A sleeping body wakes when the field force on it has changed by this fraction of its weight.
_WAKING_CHANGE = 0.01
# It also wakes when the force exceeds this fraction of its weight, which is the most that the
# default friction can resist.
_WAKING_PUSH = 0.5


class _BodyStates(NamedTuple):
    """The state of a set of bodies, one row per body."""

    asleep: Array
    masses: Array
    centers: Array
    velocities: Array  # linear, and then angular
    gravities: Array  # the acceleration that gravity gives it


class ForceSystem(BlenderOnlySystem):
    feature = "force fields or Follow Animation"

    def __init__(self, context: Context) -> None:
        direction = context.description.direction
        is_used = direction.fields or any(c.follow is not None for c in direction.bodies.values())
        self._forces = _Forces(context.world, context.pairs, direction) if is_used else None

    @staticmethod
    def users(description: Description) -> Iterator[str]:
        direction = description.direction
        yield from (field.name for field in direction.fields)
        for body in description.bodies:
            if (own := direction.bodies.get(body.key)) and own.follow is not None:
                yield body.subject

    def pre_step(self, time: StepTime) -> None:
        if self._forces:
            self._forces.apply(time.row, time.seconds)


class _Forces:
    def __init__(
        self, world: World, pairs: list[tuple[Body, RigidBody]], direction: Direction
    ) -> None:
        """`pairs` must be the world's first bodies, in the world's order."""
        self._world, self._direction = world, direction
        self._rows = np.flatnonzero([body.type == "dynamic" for body, _ in pairs])
        movers = [pairs[row] for row in self._rows]
        self._rigids = [rigid for _, rigid in movers]
        self._indices = {body.key: index for index, (body, _) in enumerate(movers)}
        plain, one = BodyDirection(), np.ones(1)
        directions = [direction.bodies.get(body.key, plain) for body, _ in movers]
        self._weights = Samples(
            [one if c.field_weight is None else c.field_weight for c in directions]
        )
        self._gravity_scales = Samples(
            [
                own.keyed.get("gravity_scale", np.array([rigid.gravity_scale]))
                for own, rigid in zip(directions, self._rigids, strict=True)
            ]
        )
        self._push_at_sleep: Array | None = None

        self._followers = np.flatnonzero([each.follow is not None for each in directions])
        self._strengths = Samples([each.follow for each in directions if each.follow is not None])
        self._paths = Samples([movers[row][0].path for row in self._followers])
        solids = [self._rigids[row].mass_properties for row in self._followers]
        self._centers = np.array([solid.center for solid in solids])
        self._inertias = np.array([solid.inertia for solid in solids])
        # The engine scales a body's inertia with its mass, which may be keyed.
        keyed = (directions[row].keyed.get("mass") for row in self._followers)
        self._mass_ratios = Samples(
            [one if m is None else m / solid.mass for m, solid in zip(keyed, solids, strict=True)]
        )

    def apply(self, row: int, seconds: float) -> None:
        """Apply the forces for the next step. `row` indexes the sampled animation."""
        world, rows = self._world, self._rows
        masses = world.masses()
        loads = np.zeros((len(masses), 6))
        state = _BodyStates(
            world.sleeping()[rows],
            masses[rows, None],
            world.centers_of_mass()[rows],
            world.velocities()[rows],
            self._gravity_scales.at(row)[:, None] * np.array(world.gravity),
        )
        if self._direction.fields:
            loads[rows, :3] = self._fields(row, seconds, state)
        if len(chosen := self._followers):
            followers = _BodyStates(*(column[chosen] for column in state))
            loads[rows[chosen]] += self._follow(row, seconds, followers)
        world.apply_forces(loads[:, :3], loads[:, 3:], wake=False)

    def _pose_of(self, field: Field, row: int) -> Array | None:
        """Return a field's world pose at mid-step, or None if the engine refused its carrier."""
        pose = spatial.blend(at_step(field.path, row), at_step(field.path, row + 1), 0.5)
        if field.carrier is None:
            return pose
        if field.carrier not in self._indices:
            return None
        rigid = self._rigids[self._indices[field.carrier]]
        return spatial.compose(np.array([*rigid.position, *rigid.rotation]), pose)

    def _sum_fields(self, row: int, state: _BodyStates) -> tuple[FieldLoad, Array]:
        """Return the total load of all fields, and a mask of the bodies to wake.

        Those are the bodies pushed by a field that has `always_wakes`.
        """
        centers, speeds = state.centers, np.linalg.norm(state.velocities[:, :3], axis=1)
        push, resistance, flux = 0 * centers, 0 * speeds, 0 * centers
        is_woken = np.zeros(len(centers), dtype=bool)
        scale, time = float(at_step(self._direction.field_scale, row)), self._world.time
        for field in self._direction.fields if scale else ():
            pose = self._pose_of(field, row)
            if pose is None or not (
                load := field_load(field, pose, row, time, centers, speeds, scale)
            ):
                continue
            weights = self._weights.at(row).astype(np.float64)
            if field.key in self._indices:
                weights[self._indices[field.key]] = 0.0
            push += weights[:, None] * load.push
            resistance += weights * load.resistance
            flux += weights[:, None] * load.flux
            if field.always_wakes:
                is_woken |= (weights > 0) & load.push.any(axis=1)
        return FieldLoad(push, resistance[:, None], flux), is_woken

    def _fields(self, row: int, seconds: float, state: _BodyStates) -> Array:
        asleep, masses, _, velocities, gravities = state
        velocities, weight = velocities[:, :3], masses * gravities
        (push, resistance, flux), is_woken = self._sum_fields(row, state)

        before = push if self._push_at_sleep is None else self._push_at_sleep
        weight_norm = np.linalg.norm(weight, axis=1)
        is_woken |= np.linalg.norm(push - before, axis=1) > _WAKING_CHANGE * weight_norm
        is_woken |= np.linalg.norm(push, axis=1) > _WAKING_PUSH * weight_norm
        for index in np.flatnonzero(asleep & is_woken):
            self._rigids[index].wake_up()
        self._push_at_sleep = np.where(asleep[:, None], before, push)

        # Apply the mean force over the step h, from the exact solution of m dv/dt = push + weight -
        # c v. The net force decays as exp(-c t / m), so its mean is its initial value times (1 -
        # exp(-d)) / d, where d = c h / m. The initial value itself would reverse a light body's
        # velocity. The engine adds the weight.
        decay = np.maximum(resistance * seconds / masses, 1e-30)
        mean = -np.expm1(-decay) / decay * (push + weight - resistance * velocities) - weight
        force = np.where(resistance > 0, mean, push)
        if flux.any():
            # A magnetic force only rotates the velocity, by -B h / m in a step h. Applying v x B
            # explicitly would add energy.
            turn = spatial.from_rotation_vector(-flux * seconds / masses)
            force += masses * (spatial.rotate(turn, velocities) - velocities) / seconds
        return force

    def _follow(self, row: int, seconds: float, state: _BodyStates) -> Array:
        """Return the forces and torques of critically damped springs towards the animated poses.

        Implicit Euler keeps any strength stable. With frequency w, step h and gravity g, the
        acceleration is (w^2 dx + (2 w + w^2 h) dv + g) / (1 + w h)^2, where dx and dv are the
        errors in position and velocity. The engine adds g itself, so it is subtracted.
        """
        asleep, masses, centers, velocities, gravities = state
        now, then, strengths = self._paths.at(row), self._paths.at(row + 1), self._strengths.at(row)
        changes = (now != then).any(axis=1) | (strengths != self._strengths.at(max(row - 1, 0)))
        for index in self._followers[asleep & changes & (strengths > 0)]:
            self._rigids[index].wake_up()

        turns = self._world.poses()[self._rows[self._followers], 3:]
        here, there = (p[:, :3] + spatial.rotate(p[:, 3:], self._centers) for p in (now, then))
        gap = np.hstack([here - centers, _rotation_between(turns, now[:, 3:])])
        wanted = np.hstack([there - here, _rotation_between(now[:, 3:], then[:, 3:])]) / seconds
        rate, free = _FULL_FOLLOW * strengths[:, None], np.hstack([gravities, 0 * gravities])
        pull = rate**2 * gap + (2 * rate + rate**2 * seconds) * (wanted - velocities)
        change = (pull + free) / (1 + rate * seconds) ** 2 - free
        own = spatial.rotate(spatial.inverse(turns), change[:, 3:])
        own *= self._mass_ratios.at(row)[:, None]
        torques = spatial.rotate(turns, np.einsum("nij,nj->ni", self._inertias, own))
        return np.hstack([masses * change[:, :3], torques])


def _rotation_between(start: Array, end: Array) -> Array:
    return spatial.rotation_vector(spatial.multiply(end, spatial.inverse(start)))
