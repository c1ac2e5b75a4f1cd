"""Behaviours, which act on a body, and plugins, which act on a world, around each step."""

from __future__ import annotations

from collections.abc import Callable
from itertools import filterfalse
from reprlib import repr as brief
from typing import TYPE_CHECKING, Protocol

from .._errors import InvalidValueError, InvalidWorldError
from .handle import handle_of
from .kernel_behavior import runs_in_kernel

if TYPE_CHECKING:
    from .body import RigidBody
    from .world import World

_PLUGIN_HOOKS = ("install", "before_step", "apply_forces", "after_step", "dispose")
_BATCH_METHOD = "fixed_update_many"


class Behavior(Protocol):
    """Any object with `fixed_update`. It may also have `attach(body)` and `detach(body)`.

    If a behaviour's own class defines a static `fixed_update_many(pairs, dt, world)`, that is
    called in place of `fixed_update`, once a step, with every `(body, behaviour)` of the class.
    `world.indices_of(bodies)` gives their rows in `poses()`, `velocities()` and `apply_forces()`.
    For attributes that refuse bad values, `velora_core.extend` has `Setting(check)`, `check_number`
    and `check_vector`.
    """

    def fixed_update(self, body: RigidBody, dt: float, world: World, /) -> None:
        """Runs before each step while the body is in a world, asleep or not."""


class Plugin:
    """Acts on a whole world. Any object with some of these methods will do as well.

    >>> from velora_core import Plugin, RigidBody, World
    >>> class Thruster:
    ...     def fixed_update(self, body, dt, world):
    ...         body.apply_force(body.vector_to_world((0, 11.8, 0)))
    >>> class Altimeter(Plugin):
    ...     def after_step(self, world, dt):
    ...         self.height = world.bodies[0].position.y
    >>> world = World(gravity=9.8)
    >>> _ = world.add(RigidBody(mass=1)).add_behavior(Thruster())
    >>> altimeter = world.use(Altimeter())
    >>> for _ in range(120):
    ...     world.step_once()
    >>> abs(altimeter.height - 1) < 0.01
    True

    Each fixed step runs, in this order:

    1. Tracks, releases and keyframes.
    2. Each plugin's `before_step(world, dt)`, in the order of `use`.
    3. Your behaviours, in the order of `world.bodies`, asleep or not. Those that run in bulk come
       last.
    4. Force fields, Follow, buoyancy, foils and vehicles.
    5. Each plugin's `apply_forces(world, dt)`.
    6. The characters' intents, the simulation, and then the events.
    7. Each plugin's `after_step(world, dt)`.

    `install(world)` runs at `use`, and `dispose(world)` at `remove_plugin` or `world.dispose()`.
    Exceptions are treated as those of listeners are. A force wakes its body, so apply none to a
    body that should sleep. A spring written as a force keeps its energy on a free body, but gains a
    little on one that slides or rolls, so give it some damping.
    """

    @property
    def name(self) -> str:
        return str(vars(self).get("name", type(self).__name__))

    @name.setter
    def name(self, value: str) -> None:
        vars(self)["name"] = value

    def install(self, world: World) -> None:
        """Called once, by `World.use`."""

    def before_step(self, world: World, dt: float) -> None:
        """Runs before the behaviours."""

    def apply_forces(self, world: World, dt: float) -> None:
        """Runs after the behaviours, just before the bodies move."""

    def after_step(self, world: World, dt: float) -> None:
        """Runs after the step's events have been sent."""

    def dispose(self, world: World) -> None:
        """Called by `World.remove_plugin` and `World.dispose`."""


def require_behavior(given: object) -> None:
    if isinstance(given, type) or not callable(getattr(given, "fixed_update", None)):
        raise InvalidValueError(
            f"A behaviour is an object with fixed_update(body, dt, world), not {brief(given)}"
        )


def _require_plugin(given: object) -> None:
    hooks = [getattr(given, name) for name in _PLUGIN_HOOKS if hasattr(given, name)]
    if isinstance(given, type) or not hooks or not all(map(callable, hooks)):
        raise InvalidValueError(
            f"A plugin is an object with some of {', '.join(_PLUGIN_HOOKS)}, not {brief(given)}"
        )


def call_if_present(target: object, name: str, *arguments: object) -> None:
    if method := getattr(target, name, None):
        method(*arguments)


def contains_identical(items: tuple[object, ...], wanted: object) -> bool:
    """Compares by identity, since two behaviours with equal settings are still two behaviours."""
    return any(item is wanted for item in items)


class DeferredErrors:
    """Collects exceptions from users' code so that a step can finish, and then raises the first."""

    def __init__(self) -> None:
        self._first: BaseException | None = None
        self._others = 0

    def call(self, function: Callable[..., object], *arguments: object) -> None:
        try:
            function(*arguments)
        except Exception as error:
            self.keep(error)

    def keep(self, error: BaseException) -> None:
        if self._first is None:
            self._first = error
        elif error is not self._first and self._others < 5:
            self._others += 1
            self._first.add_note(f"Also raised in this step: {error!r}")

    def raise_first(self) -> None:
        if self._first is not None:
            raise self._first


class Hooks:
    """A world's plugins, and its bodies that have behaviours.

    A hook may add or remove others. One that is added first runs in the next phase or step, and one
    that is removed is not called again.
    """

    def __init__(self) -> None:
        self.plugins: tuple[object, ...] = ()
        self.bodies: dict[RigidBody, None] = {}  # those that have behaviours for Python to run

    def install(self, plugin: object, world: World) -> None:
        _require_plugin(plugin)
        if not contains_identical(self.plugins, plugin):
            self.plugins += (plugin,)
            try:
                call_if_present(plugin, "install", world)
            except BaseException:
                self._drop(plugin)
                raise

    def uninstall(self, plugin: object, world: World) -> None:
        if not contains_identical(self.plugins, plugin):
            raise InvalidWorldError(f"{brief(plugin)} is not a plugin of this world")
        self._drop(plugin)
        call_if_present(plugin, "dispose", world)

    def _drop(self, plugin: object) -> None:
        self.plugins = tuple(other for other in self.plugins if other is not plugin)

    def update_body(self, body: RigidBody) -> None:
        """Call when a body is added, or its behaviours have changed."""
        if not all(map(runs_in_kernel, body.behaviors)):
            self.bodies[body] = None
        else:
            self.bodies.pop(body, None)

    def run_plugins(self, name: str, world: World, dt: float, errors: DeferredErrors) -> None:
        for plugin in self.plugins:
            if contains_identical(self.plugins, plugin):
                errors.call(call_if_present, plugin, name, world, dt)

    def run_behaviors(self, world: World, dt: float, errors: DeferredErrors) -> None:
        batches: dict[type, list[tuple[RigidBody, Behavior]]] = {}
        for body in sorted(self.bodies, key=lambda body: handle_of(body).order):
            given = body.behaviors
            for behavior in filterfalse(runs_in_kernel, given):
                # Only the class that defines the batch method is batched: a subclass may have
                # overridden `fixed_update`.
                if _BATCH_METHOD in vars(type(behavior)):
                    batches.setdefault(type(behavior), []).append((body, behavior))
                elif body.world is world and (
                    body.behaviors is given or contains_identical(body.behaviors, behavior)
                ):
                    errors.call(behavior.fixed_update, body, dt, world)
        for kind, pairs in batches.items():
            if remaining := [
                (b, each)
                for b, each in pairs
                if b.world is world and contains_identical(b.behaviors, each)
            ]:
                errors.call(getattr(kind, _BATCH_METHOD), remaining, dt, world)
