"""The world: what holds bodies and steps them."""

from __future__ import annotations

import hashlib
import math
from numbers import Real
from reprlib import repr as brief
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _checks as check
from ._body import RigidBody
from ._collider import Collider
from ._errors import InvalidValueError, InvalidWorldError
from ._saving.writer import world_record
from ._setting import Check, Setting
from ._vectors import Vec3, VecLike
from .kernel.boundary.contacts import pushing_points
from .kernel.boundary.simulation import Simulation

_Member = TypeVar("_Member", bound=RigidBody | Collider)
_DOWN = {"y": Vec3(0.0, -1.0, 0.0), "z": Vec3(0.0, 0.0, -1.0)}
_STEPS = (1e-6, 10.0)


class Contact(NamedTuple):
    """A point at which two colliders pushed on each other during the last step, or overlap."""

    collider_a: Collider
    collider_b: Collider
    point: Vec3
    normal: Vec3  # from b towards a
    depth: float  # negative for a gap
    normal_impulse: float  # over the whole step

    @property
    def body_a(self) -> RigidBody | None:
        return self.collider_a.body

    @property
    def body_b(self) -> RigidBody | None:
        return self.collider_b.body


def _between(low: float, high: float) -> Check[float]:
    return lambda value, what: check.number(value, what, low, high, InvalidWorldError)


def _count_to(high: int) -> Check[int]:
    return lambda value, what: check.whole(value, what, 1, high, InvalidWorldError)


def _check_fixed_step(value: object, what: str) -> float:
    return 0.0 if isinstance(value, Real) and value == 0 else _between(*_STEPS)(value, what)


class World:
    """Bodies and scenery under gravity, advanced in fixed steps.

    `gravity` is a strength against `up`, or a vector. `drag` is for bodies that have none of their
    own. `solver_substeps` is a minimum: islands under heavy load get more by themselves. Hits
    slower than `bounce_threshold` do not bounce. `meters_per_unit` is only recorded, for games.
    `threads` is the most that a step may use; at present it uses one.
    """

    drag = Setting(_between(0, check.LARGEST), "_write_drag")
    fixed_step = Setting(_check_fixed_step, "_drop_remainder")
    max_sub_steps = Setting(_count_to(1_000_000))
    solver_substeps = Setting(_count_to(256), "_configure")
    bounce_threshold = Setting(_between(0, check.LARGEST), "_configure")
    meters_per_unit = Setting(_between(1e-9, check.LARGEST))
    _gravity = Setting(lambda value, _: check.vector(value, "gravity", 1e6), "_configure")

    def __init__(
        self,
        gravity: float | VecLike = 9.8,
        up: str = "y",
        drag: float = 0.0,
        floor: None = None,
        fixed_step: float = 1 / 120,
        max_sub_steps: int = 8,
        solver_substeps: int = 4,
        threads: int | None = None,
        solver: str = "soft",
        backend: None = None,
        *,
        bounce_threshold: float = 1.0,
        meters_per_unit: float = 1.0,
    ) -> None:
        self._up = check.choice(up, "up", _DOWN, InvalidWorldError)
        check.choice(solver, "solver", ["soft"], InvalidWorldError)
        if floor is not None:
            raise InvalidWorldError("floor must be None in this version; add a PlaneCollider")
        if backend is not None:
            raise InvalidWorldError("backend must be None: this version has only its own")
        self._threads = None if threads is None else _count_to(1024)(threads, "threads")
        self.gravity = gravity
        self.drag = drag
        self.fixed_step, self.max_sub_steps = fixed_step, max_sub_steps
        self.solver_substeps, self.bounce_threshold = solver_substeps, bounce_threshold
        self.meters_per_unit = meters_per_unit
        self._time = self._remainder = 0.0
        self._step_count = 0
        # Dictionaries keep the order of adding, and remove in constant time.
        self._bodies: dict[RigidBody, None] = {}
        self._loose: dict[Collider, RigidBody] = {}
        self._ids: set[str | None] = set()
        self._made_up_ids = 0
        self._listing: tuple[tuple[RigidBody, ...], NDArray[np.int32]] | None = None
        self._simulation = Simulation()
        self._configure()

    @property
    def gravity(self) -> Vec3:
        return self._gravity

    @gravity.setter
    def gravity(self, value: float | VecLike) -> None:
        if isinstance(value, float | int | Real):
            value = _DOWN[self._up] * _between(-1e6, 1e6)(value, "gravity") + Vec3()  # no -0.0
        self._gravity = value

    @property
    def up(self) -> str:
        return self._up

    @property
    def threads(self) -> int | None:
        return self._threads

    @property
    def time(self) -> float:
        """Seconds simulated."""
        return self._time

    @property
    def step_count(self) -> int:
        return self._step_count

    @property
    def alpha(self) -> float:
        """How far into the next step the time given to `step` has come, from 0 to 1."""
        return self._remainder / self.fixed_step if self.fixed_step else 1.0

    @property
    def bodies(self) -> tuple[RigidBody, ...]:
        """In the order that they were added."""
        return self._listed()[0]

    @property
    def colliders(self) -> tuple[Collider, ...]:
        """All of them: the loose ones, then those of each body."""
        return (*self._loose, *(part for body in self._bodies for part in body.colliders))

    @property
    def contacts(self) -> list[Contact]:
        """The points that pushed in the last step; for sleeping bodies, in their last one awake."""
        by_slot = {collider._slot: collider for collider in self.colliders}
        return [
            Contact(by_slot[a], by_slot[b], Vec3(*point), Vec3(*normal), depth, impulse)
            for a, b, point, normal, depth, impulse in pushing_points(self._simulation)
        ]

    def add(self, item: _Member) -> _Member:
        """Add a body with its colliders, or a loose collider as static scenery. Returns it."""
        if isinstance(item, RigidBody):
            if item.world:
                raise InvalidWorldError(f"{item!r} is already in a world")
            self._admit(item, [item, *item.colliders])
            self._bodies[item] = None
            self._listing = None
        elif isinstance(item, Collider):
            holder = RigidBody(collider=item, static=True)
            holder._hidden = True
            try:
                self._admit(holder, [item])
            except InvalidWorldError:
                item._holder = None
                raise
            self._loose[item] = holder
        else:
            raise InvalidValueError(f"A world takes bodies and colliders, not {brief(item)}")
        return item

    def _admit(self, body: RigidBody, members: list[RigidBody | Collider]) -> None:
        given: set[str] = set()
        for member in members:
            if member.id is not None and member._id_is_given:
                if member.id in self._ids or member.id in given:
                    raise InvalidWorldError(f"The id {member.id!r} is already in use")
                given.add(member.id)
        body._move_house(self)
        self._ids |= given
        for member in members:
            if not member._id_is_given:
                member._id = None
            while member._id is None:
                self._made_up_ids += 1
                kind = member.shape if isinstance(member, Collider) else "body"
                if (made_up := f"{kind}-{self._made_up_ids}") not in self._ids:
                    member._id = made_up
                    self._ids.add(made_up)

    def remove(self, item: RigidBody | Collider) -> None:
        """Take out a body or a loose collider. Either may be added again, here or elsewhere."""
        if isinstance(item, RigidBody) and item in self._bodies:
            item._move_house(None)
            del self._bodies[item]
            self._ids -= {part.id for part in item.colliders}
            self._listing = None
        elif isinstance(item, Collider) and item in self._loose:
            self._simulation.remove_body(self._loose[item]._slot)
            del self._loose[item]
            item._holder = None
        else:
            raise InvalidWorldError(
                f"{brief(item)} is not a body or a loose collider of this world"
            )
        self._ids.remove(item.id)

    def step(self, dt: float) -> int:
        """Let `dt` seconds pass, in whole fixed steps; the rest is kept for the next call.

        Time beyond `max_sub_steps` steps is dropped. Returns how many were taken. With a
        `fixed_step` of 0, each call is one step of `dt`.
        """
        dt = check.not_negative(dt, "dt")
        if not self.fixed_step:
            if dt:
                self.step_once(dt)
            return int(dt > 0)
        due = self._remainder + dt
        # Frames that add up to a whole step must not fall a rounding error short of it.
        whole = math.floor(due / self.fixed_step + 1e-9)
        steps = min(whole, self.max_sub_steps)
        for left in range(steps, 0, -1):
            self._advance(self.fixed_step, left)
        self._remainder = min(max(0.0, due - whole * self.fixed_step), self.fixed_step)
        return steps

    def step_once(self, dt: float | None = None) -> None:
        """Take exactly one step, of `dt` seconds or else of `fixed_step`."""
        self._advance(check.number(self.fixed_step if dt is None else dt, "dt", *_STEPS))

    def _advance(self, dt: float, steps_to_target: int = 1) -> None:
        self._simulation.step(dt, steps_to_target)
        self._time += dt
        self._step_count += 1

    def poses(self) -> NDArray[np.float64]:
        """A row for each of `bodies`: its position, then its rotation as x, y, z, w."""
        return self._motion()[:, :7].copy()

    def velocities(self) -> NDArray[np.float64]:
        """A row for each of `bodies`: its velocity, then its angular velocity."""
        return self._motion()[:, 7:].copy()

    def state_hash(self) -> str:
        """A digest of every body's pose and velocity, equal only if all their bits are."""
        return hashlib.sha256(self._motion().astype("<f8").tobytes()).hexdigest()[:32]

    def to_json(self, *, solver_state: bool = True) -> dict[str, Any]:
        """The world as plain data. With `solver_state` it resumes bit for bit."""
        return world_record(self, solver_state)

    def _motion(self) -> NDArray[np.float64]:
        slots = self._listed()[1]
        motion = np.empty((len(slots), 13))
        self._simulation.read_motion(slots, motion)
        return motion

    def _listed(self) -> tuple[tuple[RigidBody, ...], NDArray[np.int32]]:
        if self._listing is None:
            slots = np.array([body._slot for body in self._bodies], dtype=np.int32)
            self._listing = tuple(self._bodies), slots
        return self._listing

    def _configure(self) -> None:
        self._simulation.configure(self.gravity, self.solver_substeps, self.bounce_threshold)

    def _write_drag(self) -> None:
        for body in self._bodies:
            body._write_response()

    def _drop_remainder(self) -> None:
        self._remainder = 0.0
