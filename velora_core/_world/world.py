"""`World`: its settings, its members, the fixed step, queries and bulk access."""

from __future__ import annotations

from collections.abc import Callable
from numbers import Real
from reprlib import repr as brief
from typing import Any, ClassVar, TypeVar

from .._base import checks as check
from .._base.extras import Extras
from .._base.garbage import gc_paused
from .._base.keywords import advises_on_keywords
from .._base.setting import Check, Setting, optional
from .._base.threads import default_threads
from .._base.vectors import AXES, Vec3, VecLike
from .._errors import InvalidValueError, InvalidWorldError
from ..kernel.bindings.contacts import loaded_points
from ..kernel.bindings.simulation import Simulation
from . import membership
from .backend_protocol import Backend
from .body import RigidBody
from .character import CharacterController
from .collider import Collider
from .context import WorldContext, services
from .force_field import ForceField
from .handle import handle_of
from .hooks import DeferredErrors
from .instances import InstanceShapes, make_instances
from .joint import Joint
from .kernel_behavior import WorldMember
from .marker import Marker
from .queries import Member
from .results import Contact, Profile, to_contacts
from .track import Track
from .world_arrays import WorldArrays
from .world_queries import WorldQueries

_Member = TypeVar("_Member", bound=Member | Joint | ForceField | Track)
_Plugin = TypeVar("_Plugin")
_DOWN = {"y": Vec3(0.0, -1.0, 0.0), "z": Vec3(0.0, 0.0, -1.0)}
_STEP_RANGE = (1e-6, 10.0)


def _between(low: float, high: float) -> Check[float]:
    return lambda value, what: check.number(value, what, low, high, InvalidWorldError)


def _count_to(high: int) -> Check[int]:
    return lambda value, what: check.integer(value, what, 1, high, InvalidWorldError)


def _check_fixed_step(value: object, what: str) -> float:
    return 0.0 if isinstance(value, Real) and value == 0 else _between(*_STEP_RANGE)(value, what)


class _DefaultWorld:
    world: World | None = None

    def __get__(self, instance: object, owner: type[World]) -> World:
        if _DefaultWorld.world is None:
            _DefaultWorld.world = World()
        return _DefaultWorld.world


@advises_on_keywords()
class World(WorldQueries, WorldArrays):
    """Bodies and scenery under gravity, advanced in fixed steps.

    >>> from velora_core import PlaneCollider, RigidBody, SphereCollider, World
    >>> world = World()
    >>> ground = world.add(PlaneCollider())
    >>> ball = world.add(RigidBody(position=(0, 3, 0), collider=SphereCollider(0.5)))
    >>> for frame in range(120):
    ...     steps = world.step(1 / 60)
    >>> round(ball.position.y, 3), ball.is_sleeping
    (0.5, True)

    Settings, with their defaults:

    - `gravity` (9.8): A strength against `up`, or a vector.
    - `up` (`"y"`): Or `"z"`.
    - `drag` (0): For bodies with no `drag` of their own.
    - `floor` (None): A height that nothing falls below, for bodies with no `floor` of their own.
    - `fixed_step` (1/120): Seconds. With 0, each `step(dt)` is one step of `dt`.
    - `max_sub_steps` (8): The most steps in one `step` call; further time is dropped.
    - `solver_substeps` (4): A minimum. Heavily loaded islands get more by themselves.
    - `bounce_threshold` (None): Slower hits, in m/s, do not bounce. With None it follows the force
      that presses each pair together: a drop of 1.4 mm bounces, and so do pool balls at almost any
      speed. A number shrinks for bodies under 20 cm.
    - `meters_per_unit` (1): Recorded in the world JSON. In the step it only scales the speeds at
      which blows break glue.
    - `solver` (`"soft"`): Or `"xpbd"`, which is better for joints and worse for stacks.
    - `backend` (None): Another engine to take the steps: `"rapier"`, a registered name or a
      `Backend`.
    - `threads` (None): The most that a step may use; None is one a core, within the process's CPU
      quota and up to 16. It never changes the result.

    `step(dt)` takes whole fixed steps and keeps the remainder, which `alpha` gives as a share of a
    step. `step_once()` takes exactly one. `add` returns what it was given, and `remove` takes it
    out again. `dispose()` takes out everything and ends the world's threads, which otherwise sleep
    until it is garbage collected. `World.default` is a world that is made on first use. The floor
    is only a safety net, with no bounce or friction.

    `bodies` lists bodies in the order of adding. `poses()` is an (n, 7) array of their positions
    and rotations, and `velocities()` an (n, 6) array. `centers_of_mass()`, `masses()` and
    `sleeping()` have a row for each too, and so has `apply_forces(forces, torques, wake=True)`.
    `contacts` lists the points that pushed in the last step or overlap, with their impulses.
    `state_hash()` is equal for two worlds only if every bit of their motion is. `profile` has the
    seconds that each stage of the last step took. Separate worlds can step on separate threads.

    `add_instances(positions, rotations, scales, collider=...)` adds a body for each row, with any
    keywords of `RigidBody`. `set_collisions_between(a, b, False)` lets two bodies, or loose
    colliders, pass through each other.
    """

    default: ClassVar = _DefaultWorld()
    extras = Extras()
    drag = Setting(_between(0, check.LARGEST), "_write_body_defaults")
    floor = Setting(optional(_between(-check.LARGEST, check.LARGEST)), "_write_body_defaults")
    fixed_step = Setting(_check_fixed_step, "_drop_remainder")
    max_sub_steps = Setting(_count_to(1_000_000))
    solver_substeps = Setting(_count_to(256), "_configure")
    bounce_threshold = Setting(optional(_between(0, check.LARGEST)), "_configure")
    threads = Setting(optional(_count_to(1024)))
    meters_per_unit = Setting(_between(1e-9, check.LARGEST), "_configure")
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
        bounce_threshold: float | None = None,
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
        self.markers: list[Marker] = []
        self._context = (
            WorldContext(self, Simulation())
            if backend is None
            else services.backend_context(self, backend)
        )
        self._configure()
        if solver == "xpbd":
            self._context.simulation.set_xpbd(True)

    @property
    def backend(self) -> Backend | None:
        """The engine that takes its steps, or None if that is Velora's own."""
        return self._context.backend

    @property
    def gravity(self) -> Vec3:
        return self._gravity

    @gravity.setter
    def gravity(self, value: float | VecLike) -> None:
        if isinstance(value, float | int | Real):
            # Adding zero turns -0.0 into 0.0.
            value = _DOWN[self._up] * _between(-1e6, 1e6)(value, "gravity") + Vec3()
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
        self._context.require_feature("profile", "world.profile")
        return Profile(*self._context.simulation.profile())

    @property
    def time(self) -> float:
        """The seconds that have been simulated."""
        return self._context.simulation.time()

    @property
    def step_count(self) -> int:
        return int(self._context.simulation.clock()["step_count"])

    @property
    def alpha(self) -> float:
        """The time that `step` has left over, as a fraction of a fixed step. For interpolation."""
        remainder: float = self._context.simulation.clock()["remainder"]
        return remainder / self.fixed_step if self.fixed_step else 1.0

    @property
    def bodies(self) -> tuple[RigidBody, ...]:
        """Its bodies, in the order that they were added."""
        return self._arrays().bodies

    @property
    def characters(self) -> tuple[CharacterController, ...]:
        """Its characters. Their bodies are among `bodies`."""
        return tuple(self._context.characters)

    @property
    def joints(self) -> tuple[Joint, ...]:
        """Its joints, in the order that they were added."""
        return tuple(self._context.joints.by_slot.values())

    @property
    def fields(self) -> tuple[ForceField, ...]:
        """Its force fields, in the order that they were added."""
        return tuple(m for m in self._context.behaviors.members if isinstance(m, ForceField))

    @property
    def tracks(self) -> tuple[Track, ...]:
        """Its keyed settings, in the order that they were added."""
        return tuple(m for m in self._context.behaviors.members if isinstance(m, Track))

    @property
    def colliders(self) -> tuple[Collider, ...]:
        """All its colliders: the loose ones, then those of each body."""
        return (
            *self._context.loose_colliders,
            *(part for body in self._context.bodies for part in body.colliders),
        )

    @property
    def contacts(self) -> list[Contact]:
        """The contact points that pushed in the last step. A sleeping body keeps its last ones."""
        self._context.require_feature("contacts", "world.contacts")
        return to_contacts(loaded_points(self._context.simulation))

    @property
    def plugins(self) -> tuple[Any, ...]:
        return self._context.hooks.plugins

    def find(self, id: str) -> RigidBody | Collider | Joint | ForceField | None:
        """The body, collider, joint or field with an id. A character has its body's."""
        return self._context.ids.find(check.instance(id, "id", str))  # type: ignore[no-any-return]

    def body(self, id: str) -> RigidBody:
        """The body with an id. It is an error if there is none."""
        if not isinstance(found := self.find(id), RigidBody):
            raise InvalidWorldError(f"No body has the id {brief(id)}")
        return found

    def add(self, item: _Member) -> _Member:
        """Add a body, a character, a joint, a field, a track, or a loose collider. Returns it."""
        context = self._context
        context.simulation.require_idle()
        if isinstance(item, RigidBody):
            membership.add_body(context, item)
        elif isinstance(item, CharacterController):
            self.add(item.body)
        elif isinstance(item, Collider):
            membership.add_loose_collider(context, item)
        elif isinstance(item, Joint):
            context.joints.add(item)
        elif isinstance(item, WorldMember):
            context.behaviors.add_member(item)
        else:
            raise InvalidValueError(
                f"A world takes bodies, characters, joints, colliders, fields and tracks, "
                f"not {brief(item)}"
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
        context = self._context
        with gc_paused():
            bodies = make_instances(arrays, collider, mesh, options, context.ids)
            context.simulation.require_idle()
            for body in bodies:
                context.validate_body(body)
            for body in bodies:
                membership.insert_body(context, body)
        return bodies

    def remove(self, item: Member | Joint | ForceField | Track) -> None:
        """Take out what was added, with the joints, fields and tracks that depend on it.

        It may be added again.
        """
        if isinstance(item, WorldMember):
            self._context.behaviors.remove_member(item)
            return
        if isinstance(item, CharacterController):
            item = item.body
        context, dispatch = self._context, self._context.events.state
        is_member = dispatch.active and isinstance(item, RigidBody | Collider | Joint)
        if is_member and handle_of(item).removed_from is dispatch:
            return  # two listeners may both remove it, as for a bullet that hit two things at once
        if not isinstance(item, RigidBody) and isinstance(item, Joint):  # the second test is slow
            context.joints.remove(item)
            return
        membership.remove_body(context, item)

    def set_collisions_between(self, a: Member, b: Member, enabled: bool) -> None:
        """Let two bodies or loose colliders pass through each other, or collide again."""
        first, second = (membership.body_for(self._context, each) for each in (a, b))
        if first is second:
            raise InvalidValueError(f"{a!r} is given twice, and never collides with itself")
        self._context.exclusions.request(first, second, not check.flag(enabled, "enabled"))

    def collisions_between(self, a: Member, b: Member) -> bool:
        """False if `set_collisions_between` has turned them off."""
        first, second = (membership.body_for(self._context, each) for each in (a, b))
        return not self._context.exclusions.is_requested(first, second)

    def on(self, event: str, listener: Callable[[Any], object]) -> Callable[[], None]:
        """Listen to an event. Returns a function that stops listening.

        They are "contact_begin", "contact_end", "trigger_enter", "trigger_exit" and "joint_break".
        """
        return self._context.events.signal_named(event).connect(listener)

    def off(self, event: str, listener: Callable[[Any], object]) -> None:
        self._context.events.signal_named(event).disconnect(listener)

    def use(self, plugin: _Plugin) -> _Plugin:
        """Install a plugin, and return it. Using it again changes nothing."""
        self._context.hooks.install(plugin, self)
        return plugin

    def remove_plugin(self, plugin: object) -> None:
        self._context.hooks.uninstall(plugin, self)

    def dispose(self) -> None:
        """Remove every plugin, the last first, then every listener and member. End its threads."""
        errors = DeferredErrors()
        while self.plugins:
            errors.call(self.remove_plugin, self.plugins[-1])
        members: list[Member | Joint | ForceField | Track] = [
            *self._context.loose_colliders,
            *self._context.bodies,
            *self.joints,
            *self.fields,
            *self.tracks,
        ]
        for item in reversed(members):
            self.remove(item)
        self._context.events.clear()
        self._context.simulation.end_threads()
        if _DefaultWorld.world is self:
            _DefaultWorld.world = None
        errors.raise_first()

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
        self._require_between_steps()
        length = self.fixed_step
        steps = self._context.simulation.count_steps(dt, length, self.max_sub_steps)
        for left in range(steps, 0, -1):
            self._advance(length, left)
        return steps

    def step_once(self, dt: float | None = None) -> None:
        """Take exactly one step, of `dt` seconds or else of `fixed_step`."""
        self._advance(check.number(self.fixed_step if dt is None else dt, "dt", *_STEP_RANGE))

    def _require_between_steps(self) -> None:
        if self._context.is_stepping:
            raise InvalidWorldError(
                "The world is in the middle of a step, so a listener, a hook or another thread "
                "cannot step it"
            )

    def _advance(self, dt: float, steps_left: int = 0) -> None:
        """One fixed step: the stages of `kernel/advance.py`, with Python's hooks between them.

        `steps_left` counts the steps that this call of `step` has yet to take.
        """
        self._require_between_steps()
        context, errors = self._context, DeferredErrors()
        hooks, events, behaviors = context.hooks, context.events, context.behaviors
        context.is_stepping = True
        try:
            behaviors.begin_step(dt, steps_left, errors.call)
            if hooks.plugins or hooks.bodies:
                hooks.run_plugins("before_step", self, dt, errors)
                hooks.run_behaviors(self, dt, errors)
            behaviors.apply_forces(dt, errors.call)
            if hooks.plugins:
                hooks.run_plugins("apply_forces", self, dt, errors)
            if events.has_work:
                events.before_step()
            threads = self.threads or self._cores
            if (error := context.simulation.step(dt, steps_left, threads)) is not None:
                errors.keep(error)
            if context.joints.by_slot:
                context.joints.forget_broken()
            for character in context.characters:
                handle_of(character).after_step(context)
            behaviors.report_firings()
            if events.has_work:
                events.after_step(errors.call)
            if hooks.plugins:
                hooks.run_plugins("after_step", self, dt, errors)
        finally:
            context.is_stepping = False
        errors.raise_first()

    def to_json(self, *, solver_state: bool = True) -> dict[str, Any]:
        """The world as plain data. With `solver_state` it resumes bit for bit."""
        return services.world_record(self._context, solver_state)

    def _configure(self) -> None:
        self._context.validate_world()
        self._context.simulation.configure(
            self.gravity,
            AXES["xyz".index(self._up)],
            self.solver_substeps,
            self.bounce_threshold,
            self.meters_per_unit,
        )

    def _write_body_defaults(self) -> None:
        self._context.validate_world()
        for body in self._context.bodies:
            handle_of(body).write_settings()

    def _drop_remainder(self) -> None:
        simulation = self._context.simulation
        simulation.set_clock(simulation.clock() | {"remainder": 0.0, "unstepped": 0.0})


def context_of(world: World) -> WorldContext:
    return world._context
