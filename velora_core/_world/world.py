"""The world: what holds bodies and steps them."""

from __future__ import annotations

import math
from collections.abc import Callable
from numbers import Real
from reprlib import repr as brief
from typing import Any, ClassVar, TypeVar

from .._backends.bridge import Bridge
from .._backends.registry import claim, find_backend
from .._base import checks as check
from .._base.extras import Extras
from .._base.setting import Check, Setting, optional
from .._base.threads import default_threads
from .._base.vectors import Quat, Vec3, VecLike
from .._errors import InvalidValueError, InvalidWorldError
from .._world_json.writer import world_record
from ..kernel.bindings.contacts import loaded_points
from ..kernel.bindings.simulation import Simulation
from .backend_protocol import Backend
from .body import RigidBody
from .bulk import Bulk
from .character import CharacterController
from .collider import Collider
from .collision_exclusions import Partings
from .event_dispatcher import Dispatcher
from .hooks import Failures, Hooks
from .ids import Ids
from .instances import InstanceShapes, make_instances
from .joint import Joint
from .joint_registry import Roster
from .queries import Member, Queries
from .results import Contact, Profile, to_contacts

_Member = TypeVar("_Member", bound=Member | Joint)
_Plugin = TypeVar("_Plugin")
_DOWN = {"y": Vec3(0.0, -1.0, 0.0), "z": Vec3(0.0, 0.0, -1.0)}
_STEPS = (1e-6, 10.0)


def _between(low: float, high: float) -> Check[float]:
    return lambda value, what: check.number(value, what, low, high, InvalidWorldError)


def _count_to(high: int) -> Check[int]:
    return lambda value, what: check.whole(value, what, 1, high, InvalidWorldError)


def _check_fixed_step(value: object, what: str) -> float:
    return 0.0 if isinstance(value, Real) and value == 0 else _between(*_STEPS)(value, what)


class _DefaultWorld:
    world: World | None = None

    def __get__(self, instance: object, owner: type[World]) -> World:
        if _DefaultWorld.world is None:
            _DefaultWorld.world = World()
        return _DefaultWorld.world


class World(Queries, Bulk):
    """Bodies and scenery under gravity, advanced in fixed steps.

    `gravity` is a strength against `up`, or a vector. `drag` and `floor` are for bodies that have
    none of their own. `solver_substeps` is a minimum: islands under heavy load get more by
    themselves. Hits slower than `bounce_threshold` do not bounce. `meters_per_unit` is only
    recorded, for games. `threads` is the most that a step may use, and never changes the result.

    `World.default` is a world made on first use, for programs that need only one.
    """

    default: ClassVar = _DefaultWorld()
    extras = Extras()
    drag = Setting(_between(0, check.LARGEST), "_write_fallbacks")
    floor = Setting(optional(_between(-check.LARGEST, check.LARGEST)), "_write_fallbacks")
    fixed_step = Setting(_check_fixed_step, "_drop_remainder")
    max_sub_steps = Setting(_count_to(1_000_000))
    solver_substeps = Setting(_count_to(256), "_configure")
    bounce_threshold = Setting(_between(0, check.LARGEST), "_configure")
    threads = Setting(optional(_count_to(1024)))
    meters_per_unit = Setting(_between(1e-9, check.LARGEST))
    _gravity = Setting(lambda value, _: check.vector(value, "gravity", 1e6), "_configure")

    def __init__(
        self,
        gravity: float | VecLike = 9.8,
        up: str = "y",
        drag: float = 0.0,
        floor: float | None = None,
        fixed_step: float = 1 / 120,
        max_sub_steps: int = 8,
        solver_substeps: int = 4,
        threads: int | None = None,
        solver: str = "soft",
        backend: Backend | str | None = None,
        *,
        bounce_threshold: float = 1.0,
        meters_per_unit: float = 1.0,
    ) -> None:
        self._up = check.choice(up, "up", _DOWN, InvalidWorldError)
        self._solver = check.choice(solver, "solver", ["soft", "xpbd"], InvalidWorldError)
        self.threads, self._cores = threads, default_threads()
        self.gravity = gravity
        self.drag, self.floor = drag, floor
        self.fixed_step, self.max_sub_steps = fixed_step, max_sub_steps
        self.solver_substeps, self.bounce_threshold = solver_substeps, bounce_threshold
        self.meters_per_unit = meters_per_unit
        self._time = self._remainder = 0.0
        self._unstepped = 0.0  # the time given to `step` since it last took any
        self._step_count = 0
        # Dictionaries keep the order of adding, and remove in constant time.
        self._bodies: dict[RigidBody, None] = {}
        self._loose: dict[Collider, RigidBody] = {}
        self._characters: dict[CharacterController, None] = {}
        self._joints = Roster()
        self._ids = Ids()
        self._arrivals = 0
        self._listing = None
        engine = find_backend(backend)
        self._bridge = bridge = None if engine is None else Bridge(engine, self)
        self._simulation = bridge or Simulation()
        self._events = bridge.make_dispatcher() if bridge else Dispatcher(self._simulation)
        self._partings = Partings(self._simulation)
        self._hooks = Hooks()
        self._stepping = False
        self._configure()
        if solver == "xpbd":
            self._simulation.set_xpbd(True)
        if bridge:
            bridge.link.require([] if solver == "soft" else ["solver"], "The world")
            claim(bridge.link.backend)

    @property
    def backend(self) -> Backend | None:
        """The engine that takes its steps, or None if that is Velora's own."""
        return self._bridge.link.backend if self._bridge else None

    def _require(self, feature: str, asker: object) -> None:
        """Raise if a backend takes the steps, and lacks this."""
        if self._bridge:
            self._bridge.link.require([feature], asker)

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
    def solver(self) -> str:
        return self._solver

    @property
    def profile(self) -> Profile:
        """How long each stage of the last step took."""
        self._require("profile", "world.profile")
        return Profile(*self._simulation.profile())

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
    def characters(self) -> tuple[CharacterController, ...]:
        """Their bodies are among `bodies`."""
        return tuple(self._characters)

    @property
    def joints(self) -> tuple[Joint, ...]:
        """In the order that they were added."""
        return tuple(self._joints.by_slot.values())

    @property
    def colliders(self) -> tuple[Collider, ...]:
        """All of them: the loose ones, then those of each body."""
        return (*self._loose, *(part for body in self._bodies for part in body.colliders))

    @property
    def contacts(self) -> list[Contact]:
        """The points that pushed in the last step; for sleeping bodies, in their last one awake."""
        self._require("contacts", "world.contacts")
        return to_contacts(loaded_points(self._simulation))

    @property
    def plugins(self) -> tuple[Any, ...]:
        return self._hooks.plugins

    def add(self, item: _Member) -> _Member:
        """Add a body, a character, a joint, or a loose collider as static scenery. Returns it."""
        self._simulation.require_idle()
        if isinstance(item, CharacterController):
            self.add(item.body)
        elif isinstance(item, RigidBody):
            if item.world:
                raise InvalidWorldError(f"{item!r} is already in a world")
            self._ids.require_unused([item, *item.colliders])
            if self._bridge:
                self._bridge.vet_body(item, item.colliders)
            if item._character:
                item._character._stand_along(self._up)
                self._characters[item._character] = None
            item._carry_into(self)
            self._admit(item)
        elif isinstance(item, Collider):
            item._require_free()
            self._ids.require_unused([item])
            if self._bridge:
                self._bridge.vet_loose(item)
            holder = self._loose[item] = RigidBody(collider=item, static=True)
            holder._hidden, item._left = True, None
            holder._carry_into(self)
            self._ids.admit([item])
            self._events.notice(holder)
        elif isinstance(item, Joint):
            self._joints.add(item, self)
        else:
            raise InvalidValueError(
                f"A world takes bodies, characters, joints and colliders, not {brief(item)}"
            )
        return item

    def add_instances(
        self,
        positions: object,
        rotations: object = None,
        scales: object = None,
        *,
        collider: InstanceShapes = None,
        mesh: tuple[object, object] | None = None,
        velocities: object = None,
        angular_velocities: object = None,
        **options: Any,
    ) -> list[RigidBody]:
        """Add a body for each row of `positions`. The other arrays may have one row for all.

        `collider` is what each body gets a copy of, a function of the index that gives that, or a
        shorthand to fit to `mesh`. A scale is a number or a vector, and enters shape and mass.
        The other keywords are those of `RigidBody`.
        """
        arrays = {"positions": positions, "rotations": rotations, "scales": scales}
        arrays |= {"velocities": velocities, "angular_velocities": angular_velocities}
        instances = make_instances(arrays, collider, mesh, options, self._ids)
        self._simulation.require_idle()
        if self._bridge:
            for instance in instances:
                self._bridge.vet_body(instance.body, instance.body.colliders)
        for instance in instances:
            self._add_twin(*instance)
        return [instance.body for instance in instances]

    def _add_twin(
        self, twin: RigidBody, position: Vec3, rotation: Quat, velocity: Vec3, spin: Vec3
    ) -> None:
        """The quick way in, for a body that is in no kernel. The caller has checked everything."""
        twin._enter(self, position, rotation)
        self._simulation.set_velocities(twin._slot, velocity, spin)
        self._admit(twin)

    def _admit(self, body: RigidBody) -> None:
        self._ids.admit([body, *body.colliders])
        self._bodies[body] = self._listing = None
        self._arrivals += 1
        body._arrival = self._arrivals
        self._events.notice(body)
        self._hooks.notice(body)

    def remove(self, item: Member | Joint) -> None:
        """Take out what was added, and a body's joints with it. It may be added again."""
        if isinstance(item, CharacterController):
            item = item.body
        delivery = self._events.delivery
        if delivery.active and getattr(item, "_left", None) is delivery:
            return  # a bullet that hit two things at once
        if isinstance(item, Joint):
            self._joints.remove(item, self)
            return
        body = self._body_for(item)
        self._simulation.require_idle()
        for joint in self._joints.of(body):
            self._joints.remove(joint, self)
        self._partings.withdraw_requests(body)
        for collider in body.colliders:
            self._events.forget(collider)
        if isinstance(item, Collider):
            self._simulation.remove_body(self._loose.pop(item)._slot)
            item._holder, item._slot = None, -1
        else:
            item._carry_into(None)
            del self._bodies[item]
            if item._character:
                del self._characters[item._character]
            self._ids.release(item.colliders)
            self._events.forget_mover(item)
            self._hooks.actors.pop(item, None)
            self._listing = None
        self._ids.release([item])
        item._left = delivery

    def _body_for(self, item: object) -> RigidBody:
        if isinstance(item, CharacterController):
            item = item.body
        if isinstance(item, RigidBody) and item in self._bodies:
            return item
        if isinstance(item, Collider) and item in self._loose:
            return self._loose[item]
        raise InvalidWorldError(f"{brief(item)} is not a body or a loose collider of this world")

    def set_collisions_between(self, a: Member, b: Member, enabled: bool) -> None:
        """Let two bodies or loose colliders pass through each other, or collide again."""
        first, second = self._body_for(a), self._body_for(b)
        if first is second:
            raise InvalidValueError(f"{a!r} is given twice, and never collides with itself")
        self._partings.request(first, second, not check.flag(enabled, "enabled"))

    def collisions_between(self, a: Member, b: Member) -> bool:
        """False if `set_collisions_between` has turned them off."""
        return not self._partings.is_requested(self._body_for(a), self._body_for(b))

    def on(self, event: str, listener: Callable[[Any], object]) -> Callable[[], None]:
        """Listen to an event. Returns a function that stops listening.

        They are "contact_begin", "contact_end", "trigger_enter", "trigger_exit" and "joint_break".
        """
        return self._events.signal_named(event).connect(listener)

    def off(self, event: str, listener: Callable[[Any], object]) -> None:
        self._events.signal_named(event).disconnect(listener)

    def use(self, plugin: _Plugin) -> _Plugin:
        """Install a plugin, and return it. Using it again changes nothing."""
        self._hooks.install(plugin, self)
        return plugin

    def remove_plugin(self, plugin: object) -> None:
        self._hooks.uninstall(plugin, self)

    def dispose(self) -> None:
        """Remove every plugin, the last first, then every listener and member. End its threads."""
        failures = Failures()
        while self.plugins:
            failures.call(self.remove_plugin, self.plugins[-1])
        members: list[Member | Joint] = [*self._loose, *self._bodies, *self.joints]
        for item in reversed(members):
            self.remove(item)
        self._events.clear()
        if not self._bridge:
            # Only a step sets the number of workers, and there is nothing left for it to move.
            self._simulation.step(_STEPS[0], 1, 1.0, 1)
        if _DefaultWorld.world is self:
            _DefaultWorld.world = None
        failures.raise_first()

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
        self._require_between_steps()
        self._remainder = min(max(0.0, due - whole * self.fixed_step), self.fixed_step)
        length, given = self.fixed_step, self._unstepped + dt
        self._unstepped = 0.0 if steps else given
        pace = steps * length / given if given and steps == whole else 1.0
        for left in range(steps, 0, -1):
            self._advance(length, left, pace)
        return steps

    def step_once(self, dt: float | None = None) -> None:
        """Take exactly one step, of `dt` seconds or else of `fixed_step`."""
        self._advance(check.number(self.fixed_step if dt is None else dt, "dt", *_STEPS))

    def _require_between_steps(self) -> None:
        if self._stepping:
            raise InvalidWorldError(
                "The world is in the middle of a step, so a listener, a hook or another thread "
                "cannot step it"
            )

    def _advance(self, dt: float, steps_to_target: int = 1, pace: float = 1.0) -> None:
        self._require_between_steps()
        hooks, events, failures = self._hooks, self._events, Failures()
        self._stepping = True
        try:
            if hooks.plugins or hooks.actors:
                hooks.run_plugins("before_step", self, dt, failures)
                hooks.run_behaviors(self, dt, failures)
                hooks.run_plugins("apply_forces", self, dt, failures)
            for character in self._characters:
                failures.call(character._before_step, self, dt)
            if events.has_work:
                events.before_step()
            threads = self.threads or self._cores
            if (error := self._simulation.step(dt, steps_to_target, pace, threads)) is not None:
                failures.keep(error)
            self._time += dt
            self._step_count += 1
            if self._joints.by_slot:
                self._joints.remove_broken(self)
            for character in self._characters:
                character._after_step(self)
            if events.has_work:
                events.after_step(failures.call)
            if hooks.plugins:
                hooks.run_plugins("after_step", self, dt, failures)
        finally:
            self._stepping = False
        failures.raise_first()

    def to_json(self, *, solver_state: bool = True) -> dict[str, Any]:
        """The world as plain data. With `solver_state` it resumes bit for bit."""
        return world_record(self, solver_state)

    def _configure(self) -> None:
        if self._bridge:
            self._bridge.vet_world()
        up = -_DOWN[self._up]
        self._simulation.configure(self.gravity, up, self.solver_substeps, self.bounce_threshold)

    def _write_fallbacks(self) -> None:
        if self._bridge:
            self._bridge.vet_world()
        for body in self._bodies:
            body._write_response()

    def _drop_remainder(self) -> None:
        self._remainder = self._unstepped = 0.0
