"""The base of the behaviours, fields and tracks that the kernel runs.

Each gives the kernel its settings as a record, and then each change. Outside a world it gets a
simulation to itself when it is read, as a body does.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypeVar

from .._base import checks as check
from .._base.setting import Setting, checks_of
from .._errors import InvalidValueError
from ..kernel.bindings import behaviors as kernel
from ..kernel.bindings.simulation import Simulation
from .handle import Handle, handle_of

if TYPE_CHECKING:
    from .body import RigidBody
    from .context import WorldContext
    from .world import World

Record = dict[str, Any]
_Value = TypeVar("_Value")

# The kernel's numbers for the kinds.
KEYFRAMES, ACTIVATION, FOLLOW, BUOYANCY, FOIL, VEHICLE, TRIGGER_ACTION = range(7)
CONTROLLER, FORCE_FIELD, TRACK = range(7, 10)
STATE_VERSION = 1


class Synced(Setting[_Value]):
    """A setting whose changes go to its owner's `_send` before they are stored."""

    def __set__(self, instance: Any, value: object) -> None:
        values, checked = vars(instance), self._check(value, self._name)
        if self._name in values and checked != values[self._name]:
            instance._send(self._name, checked)
        values[self._name] = checked


def any_number(value: object, what: str) -> float:
    """For a setting whose range the kernel checks."""
    return check.number(value, what, -float("inf"), float("inf"))


def settings_of(owner: object) -> Record:
    """The values of all its `Synced` settings."""
    kinds = (kind for kind in reversed(type(owner).__mro__))
    names = (n for kind in kinds for n in checks_of(kind) if isinstance(vars(kind)[n], Synced))
    return {name: vars(owner)[name] for name in names}


def state_record(values: Iterable[float]) -> Record:
    values = list(values)
    return {"state": {"version": STATE_VERSION, "values": values}} if any(values) else {}


class Binding(NamedTuple):
    simulation: Simulation
    slot: int


class KernelBehavior:
    """Its methods are for subclasses. Other modules use the functions at the end of this one."""

    _kind: ClassVar[int]
    _links: ClassVar[tuple[str, ...]] = ()  # its attributes that hold another body, or its id

    def __init__(self) -> None:
        # The key is the body that has it, or itself for a field or a track. The key None is for the
        # private simulation that it uses outside a world.
        self._bindings: dict[Any, Binding] = {}
        self._saved_state: Record = {}  # for the next binding

    def _settings(self) -> Record:
        return settings_of(self)

    def _read_state(self, binding: Binding) -> Record:
        return state_record(kernel.state(*binding))

    def _state(self) -> Record:
        return self._read_state(self._binding()) if self._bindings else self._saved_state

    def _record(self) -> Record:
        return self._settings() | self._state()

    def _binding(self) -> Binding:
        if not self._bindings:
            simulation = Simulation()
            self._bind(None, simulation, simulation.add_body(), True)
        return next(iter(self._bindings.values()))

    def _bind(self, owner: object, simulation: Simulation, body: int, is_manual: bool) -> Binding:
        slot = kernel.add(simulation, self._kind, body, self._record(), is_manual)
        self._bindings.pop(None, None)
        binding = self._bindings[owner] = Binding(simulation, slot)
        return binding

    def _unbind(self, owner: object) -> None:
        self._saved_state = self._read_state(self._bindings[owner])
        kernel.remove(*self._bindings.pop(owner))

    def _send(self, name: str, value: object) -> None:
        self._binding()
        for binding in self._bindings.values():
            kernel.edit(*binding, {name: value})

    def _refresh(self) -> None:
        """Call after a change to what `_hosted_medium` gives, or to one of `_links`."""
        for owner, binding in self._bindings.items():
            if owner is not None:
                handle_of(owner).context.behaviors.refresh(self, binding.slot)

    def _shape_changed(self, body: RigidBody) -> None:
        """Called after a change to its body's mass or colliders."""

    def _hosted_medium(self) -> tuple[Callable[..., None], object] | None:
        """A medium that only Python can sample, with the function that does."""
        return None

    def _fired(self, body: RigidBody, visitor: RigidBody) -> None:
        """Called after a step in which it fired, if it is a trigger action."""


class BodyBehavior(KernelBehavior):
    def fixed_update(self, body: RigidBody, dt: float, world: World) -> None:
        """The step runs it without this. A subclass that overrides this may call it."""
        context = handle_of(body).context
        if context is None:
            raise InvalidValueError(f"{body!r} is in no world")
        context.behaviors.run_now(body, self, dt)


class StatefulBehavior(BodyBehavior):
    """A behaviour that remembers its body's last step, so each body needs its own."""

    def __init__(self) -> None:
        super().__init__()
        self._body: RigidBody | None = None

    def attach(self, body: RigidBody) -> None:
        if self._body is not None:
            raise InvalidValueError(
                f"This {type(self).__name__} is already on {self._body!r}; each body needs its own"
            )
        self._body = body

    def detach(self, body: RigidBody) -> None:
        self._body, self._saved_state = None, {}
        self._bindings.pop(None, None)


class WorldMember(KernelBehavior):
    """One that is added to a world, and not to a body."""

    def __init__(self, id: str | None, prefix: str) -> None:
        super().__init__()
        self._handle = handle = _MemberHandle()
        handle.id, handle.id_is_given = check.text(id, "id"), id is not None
        handle.id_prefix, handle.context = prefix, None

    @property
    def world(self) -> World | None:
        context = self._handle.context
        return context.world if context else None

    def _validate(self, context: WorldContext) -> None:
        """Raises if that world cannot take it."""


class _MemberHandle(Handle):
    context: WorldContext | None


def runs_in_kernel(behavior: object) -> bool:
    return getattr(type(behavior), "fixed_update", None) is BodyBehavior.fixed_update


def saved_state(behavior: KernelBehavior) -> Record:
    """The keys that its record needs for a snapshot to resume exactly."""
    return behavior._state()


def restore_state(behavior: KernelBehavior, state: Record) -> None:
    """Give a new one the result of `saved_state`, which the kernel checks."""
    behavior._bindings.clear()
    behavior._saved_state = state
    if state:
        behavior._binding()


def bind(
    behavior: KernelBehavior, owner: object, simulation: Simulation, body: int, is_manual: bool
) -> int:
    """Add it to a simulation, and return its slot."""
    return behavior._bind(owner, simulation, body, is_manual).slot


def unbind(behavior: KernelBehavior, owner: object) -> None:
    behavior._unbind(owner)


def binding_of(behavior: KernelBehavior) -> Binding:
    return behavior._binding()


def body_of_behavior(behavior: StatefulBehavior) -> RigidBody | None:
    return behavior._body


def hosted_medium_of(behavior: KernelBehavior) -> tuple[Callable[..., None], object] | None:
    return behavior._hosted_medium()


def links_of(behavior: KernelBehavior) -> dict[str, RigidBody | str | None]:
    """The other bodies that it refers to, or their ids, by attribute."""
    return {name: getattr(behavior, name) for name in behavior._links}


def report_firing(behavior: KernelBehavior, body: RigidBody, visitor: RigidBody) -> None:
    behavior._fired(body, visitor)


def follow_shape(behavior: KernelBehavior, body: RigidBody) -> None:
    behavior._shape_changed(body)


def validate_member(member: WorldMember, context: WorldContext) -> None:
    member._validate(context)
