"""Rigid bodies: their settings, colliders and behaviours, and their place in a kernel."""

from __future__ import annotations

from collections.abc import Iterable
from numbers import Real
from reprlib import repr as brief
from typing import TYPE_CHECKING, Any, NoReturn, Self, TypeVar

from .._base import checks as check
from .._base.extras import Extras, twin_of
from .._base.setting import SparseSetting, optional
from .._base.vectors import AXES, QuatLike, Vec3, VecLike
from .._errors import InvalidMassError, InvalidMeshError, InvalidValueError
from .._geometry.mass_properties import MassProperties
from ..kernel.bindings import characters, snapshot
from ..kernel.bindings.simulation import Simulation
from .body_mass import shape_from_mesh, weigh, weight_of
from .body_motion import BodyMotion
from .collider import Collider
from .collider_fitting import SHORTHANDS
from .event_signals import BodySignals
from .hooks import Behavior, call_if_present, holds, require_behavior

if TYPE_CHECKING:
    from .character import CharacterController
    from .joint import Joint
    from .world import World

_TYPES = ("dynamic", "kinematic", "static")  # in the kernel's order
_ZERO = Vec3()
_Part = TypeVar("_Part", bound=Collider)
_Behavior = TypeVar("_Behavior", bound=Behavior)


def _check_type(value: object, what: str) -> str:
    return check.choice(value, what, _TYPES)


def _check_mass_source(value: object, what: str) -> float | MassProperties:
    return value if isinstance(value, MassProperties) else check.mass(value, "mass")


def _check_gravity(value: object, what: str) -> float | Vec3:
    if isinstance(value, float | int | Real):
        return check.number(value, what, -1e6, 1e6)
    return check.vector(value, what, 1e6)


def _check_degrees(value: object, what: str) -> float:
    return check.number(value, what, 0, 90)


def _check_reach(value: object, what: str) -> float:
    return check.number(value, what, 0, check.SIZES[1])


def _as_colliders(given: Collider | Iterable[Collider] | None) -> tuple[Collider, ...]:
    if isinstance(given, str) and given in SHORTHANDS:
        raise InvalidMeshError(f"collider={given!r} needs a mesh to fit; use RigidBody.from_mesh")
    colliders = check.one_or_more(given)
    for collider in colliders:
        if not isinstance(collider, Collider):
            raise InvalidValueError(
                f"collider must be one or more colliders, not {brief(collider)}"
            )
        collider._require_free()
    if len(set(colliders)) < len(colliders):
        raise InvalidValueError("The same collider is listed twice; use its copy()")
    return colliders


class RigidBody(BodyMotion):
    """A body that forces move (dynamic), that code moves (kinematic), or that stays (static).

    `position` is the origin of its frame, in which its colliders are placed. It turns about its
    centre of mass, and `velocity` is that of the centre of mass. Everything can be changed later.
    """

    type = SparseSetting("dynamic", _check_type, "_rebuild")
    density = SparseSetting(None, optional(check.mass), "_rebuild")
    friction = SparseSetting(None, optional(check.not_negative), "_write_surfaces")
    restitution = SparseSetting(None, optional(check.share), "_write_surfaces")
    rolling_resistance = SparseSetting(None, optional(check.not_negative), "_write_surfaces")
    drag = SparseSetting(None, optional(check.not_negative), "_write_response")
    angular_drag = SparseSetting(0.0, check.not_negative, "_write_response")
    gravity = SparseSetting(None, optional(_check_gravity), "_write_response")
    use_gravity = SparseSetting(True, check.flag, "_write_response")
    gravity_scale = SparseSetting(1.0, check.number, "_write_response")
    floor = SparseSetting(None, optional(check.number), "_write_response")
    slope_limit = SparseSetting(60.0, _check_degrees, "_write_response")
    stands = SparseSetting(False, check.flag, "_rebuild")
    step_height = SparseSetting(0.0, _check_reach, "_write_stride")
    snap_distance = SparseSetting(0.3, _check_reach, "_write_stride")
    push_strength = SparseSetting(None, optional(check.not_negative), "_write_stride")
    rolls = SparseSetting(False, check.flag, "_write_response")
    lock_position = SparseSetting("", check.axes, "_write_response")
    lock_rotation = SparseSetting("", check.axes, "_write_response")
    can_sleep = SparseSetting(True, check.flag, "_write_response")
    name = SparseSetting(None, check.text)
    extras = Extras()
    _given_mass = SparseSetting(None, optional(_check_mass_source), "_rebuild")
    _id_stem = "body"
    _is_made = _hidden = False
    _character: CharacterController | None = None
    _inside: MassProperties | None = None  # of the mesh that it was made from, at a density of 1
    _signals: BodySignals | None = None
    _behaviors: tuple[Behavior, ...] = ()
    _arrival = 0  # its place in its world's order

    def __init__(
        self,
        *,
        position: VecLike = _ZERO,
        rotation: QuatLike = (0.0, 0.0, 0.0, 1.0),
        velocity: VecLike = _ZERO,
        angular_velocity: VecLike = _ZERO,
        collider: Collider | Iterable[Collider] | None = None,
        mass: float | None = None,
        density: float | None = None,
        mass_properties: MassProperties | None = None,
        drag: float | None = None,
        angular_drag: float = 0.0,
        kinematic: bool = False,
        static: bool = False,
        can_sleep: bool = True,
        gravity_scale: float = 1.0,
        friction: float | None = None,
        restitution: float | None = None,
        rolling_resistance: float | None = None,
        gravity: float | VecLike | None = None,
        use_gravity: bool = True,
        floor: float | None = None,
        slope_limit: float = 60.0,
        stands: bool = False,
        step_height: float = 0.0,
        snap_distance: float = 0.3,
        push_strength: float | None = None,
        rolls: bool = False,
        lock_position: str | bool | Iterable[bool] = False,
        lock_rotation: str | bool | Iterable[bool] = False,
        owner: Any = None,
        id: str | None = None,
        name: str | None = None,
        extras: dict[str, Any] | None = None,
    ) -> None:
        if check.flag(kinematic, "kinematic") & check.flag(static, "static"):
            raise InvalidValueError("A body cannot be both kinematic and static")
        if mass is not None and mass_properties is not None:
            raise InvalidMassError("Give a mass or mass_properties, not both")
        self.type = "static" if static else "kinematic" if kinematic else "dynamic"
        self._given_mass = mass_properties if mass is None else mass
        self.density = density
        self.drag, self.angular_drag = drag, angular_drag
        self.gravity_scale, self.can_sleep = gravity_scale, can_sleep
        self.friction, self.restitution = friction, restitution
        self.rolling_resistance = rolling_resistance
        self.gravity, self.use_gravity, self.floor = gravity, use_gravity, floor
        self.slope_limit, self.rolls = slope_limit, rolls
        self.stands, self.push_strength = stands, push_strength
        self.step_height, self.snap_distance = step_height, snap_distance
        self.lock_position, self.lock_rotation = lock_position, lock_rotation
        self.name, self.owner, self.extras = name, owner, extras
        self._id, self._id_is_given = check.text(id, "id"), id is not None
        self._colliders, self._is_made = _as_colliders(collider), True
        # Outside a world it has a kernel to itself, so that it behaves the same in and out.
        self._simulation = Simulation()
        self._slot = self._simulation.add_body()
        self._rebuild()
        self._write_response()
        self.set_pose(position, rotation)
        self._simulation.set_velocities(
            self._slot,
            check.vector(velocity, "velocity"),
            check.vector(angular_velocity, "angular_velocity"),
        )
        for part in self._colliders:
            part._holder = self

    @classmethod
    def from_mesh(
        cls,
        positions: object,
        indices: object = None,
        *,
        collider: str | Collider | Iterable[Collider] | None = "convex",
        axis: str = "y",
        **options: Any,
    ) -> Self:
        """A body with the mass of a mesh's inside, or of its colliders if the mesh is not closed.

        `collider` may be a shorthand to fit, as `fit_collider` takes it with `axis`.
        """
        needs_mass = not any(map(options.get, ("static", "kinematic", "mass_properties")))
        colliders, inside = shape_from_mesh(positions, indices, collider, axis, needs_mass)
        body = cls.__new__(cls)
        body._inside = inside
        cls.__init__(body, collider=colliders, **options)
        return body

    def __copy__(self) -> NoReturn:
        raise InvalidValueError("A body cannot be copied; make another with its collider's copy()")

    def __repr__(self) -> str:
        label = self.name or self._id
        return f"<RigidBody {label!r}>" if label else "<RigidBody>"

    @property
    def id(self) -> str | None:
        """Unique in a world, which makes one up if none was given."""
        return self._id

    @property
    def world(self) -> World | None:
        return self._world

    @property
    def colliders(self) -> tuple[Collider, ...]:
        return self._colliders

    @property
    def collider(self) -> Collider | None:
        """Its first collider."""
        return self._colliders[0] if self._colliders else None

    def add_collider(self, collider: _Part) -> _Part:
        """Its mass follows, unless that was given. Returns the collider."""
        _as_colliders(check.instance(collider, "collider", Collider))
        if self._world:
            self._world._ids.require_unused([collider])
        self._weigh((*self._colliders, collider))
        collider._holder = self
        if self._world:
            self._world._ids.admit([collider])
            collider._slot = self._simulation.add_collider(self._slot, collider._geometry, collider)
        self._write_shape([collider])
        self._listeners_changed()
        return collider

    def remove_collider(self, collider: Collider) -> None:
        """It can then be given to another body, or to a world."""
        if not holds(self._colliders, collider):
            raise InvalidValueError(f"{brief(collider)} is not a collider of {self!r}")
        if self._character and collider is self._character.collider:
            raise InvalidValueError(f"{self!r} is a character's body, and needs its capsule")
        self._weigh(tuple(part for part in self._colliders if part is not collider))
        if self._world:
            self._world._events.forget(collider)
            self._world._ids.release([collider])
            self._simulation.remove_collider(collider._slot)
        collider._holder, collider._slot = None, -1
        self._write_shape([])

    @property
    def joints(self) -> tuple[Joint, ...]:
        """Those in its world that tie it."""
        return self._world._joints.of(self) if self._world else ()

    @property
    def signals(self) -> BodySignals:
        if self._signals is None:
            self._signals = BodySignals(self._listeners_changed)
        return self._signals

    @property
    def behaviors(self) -> tuple[Behavior, ...]:
        return self._behaviors

    def add_behavior(self, behavior: _Behavior) -> _Behavior:
        """Run it before each step, and return it. Adding it again changes nothing."""
        require_behavior(behavior)
        if not holds(self._behaviors, behavior):
            call_if_present(behavior, "attach", self)
            self._set_behaviors((*self._behaviors, behavior))
        return behavior

    def remove_behavior(self, behavior: Behavior) -> None:
        if not holds(self._behaviors, behavior):
            raise InvalidValueError(f"{brief(behavior)} is not a behaviour of {self!r}")
        self._set_behaviors(tuple(other for other in self._behaviors if other is not behavior))
        call_if_present(behavior, "detach", self)

    def _set_behaviors(self, behaviors: tuple[Behavior, ...]) -> None:
        self._behaviors = behaviors
        if self._world:
            self._world._hooks.notice(self)

    @property
    def kinematic(self) -> bool:
        return self.type == "kinematic"

    @kinematic.setter
    def kinematic(self, value: bool) -> None:
        self._switch_type("kinematic", value)

    @property
    def static(self) -> bool:
        return self.type == "static"

    @static.setter
    def static(self, value: bool) -> None:
        self._switch_type("static", value)

    def _switch_type(self, name: str, on: bool) -> None:
        if check.flag(on, name):
            self.type = name
        elif self.type == name:
            self.type = "dynamic"

    @property
    def mass(self) -> float:
        """In kilograms. Once set it wins over `density`; set None to go back to that."""
        return self._mass_properties.mass

    @mass.setter
    def mass(self, value: float | None) -> None:
        if value is not None and isinstance(self._given_mass, MassProperties):
            self._given_mass = self._given_mass.with_mass(value)
        else:
            self._given_mass = value

    @property
    def mass_properties(self) -> MassProperties:
        """In the body's frame. They come from its colliders unless they are set."""
        return self._mass_properties

    @mass_properties.setter
    def mass_properties(self, value: MassProperties | None) -> None:
        self._given_mass = value

    def _tell_backend(self, colliders: tuple[Collider, ...]) -> None:
        """Call before a change is written, which a backend may refuse."""
        if self._world and self._world._bridge:
            self._world._bridge.revise_body(self, colliders)

    def _listeners_changed(self) -> None:
        if self._world:
            if self._world._bridge:
                self._world._bridge.vet_listeners(self, self._colliders)
            self._world._events.notice(self)

    def _rebuild(self) -> None:
        """Give the kernel the type, mass and colliders, or raise and do nothing."""
        self._weigh(self._colliders)
        self._write_shape(self._colliders)

    def _weigh(self, colliders: tuple[Collider, ...]) -> None:
        """Take these colliders and the mass that follows, or raise and do nothing."""
        self._simulation.require_idle()
        for collider in colliders:
            collider._geometry  # noqa: B018  (a custom shape is checked as this is made)
        given = self._given_mass
        if isinstance(given, MassProperties):
            properties = given
        elif self._inside is not None:
            properties = self._inside._weighed(given, None if given else self.density)
        else:
            properties = weigh(colliders, given, self.density)
        if self.type == "dynamic":
            for collider in colliders:
                if self.stands and not (collider._is_convex or collider.trigger):
                    raise InvalidValueError(
                        f"A body that stands needs convex colliders, and {collider!r} is not one"
                    )
                if collider._solid is None and not collider.trigger:
                    raise InvalidValueError(
                        f"A {type(collider).__name__} has no inside, so it cannot be on a dynamic "
                        "body. Make the body static or kinematic, or use a ConvexCollider"
                    )
        weight = weight_of(properties, self.type == "dynamic")
        self._tell_backend(colliders)
        self._colliders = colliders
        self._mass_properties = properties if properties is given else weight.properties
        self._inertia = weight.solved

    def _write_shape(self, colliders: Iterable[Collider]) -> None:
        properties = self._mass_properties
        self._simulation.set_mass(self._slot, properties.mass, properties.center, *self._inertia)
        if self._world:
            for collider in colliders:
                collider._write(self._simulation, self)
        walks = self._walks
        characters.set_character(self._simulation, self._slot, walks)
        if walks:  # spares every other body the call, each time that it is added
            self._write_stride()
        self._simulation.set_kind(self._slot, _TYPES.index("kinematic" if walks else self.type))

    @property
    def _walks(self) -> bool:
        return self.stands and self.type == "dynamic"

    def _write_stride(self) -> None:
        if self._walks:
            strength = check.LARGEST_LOAD if self.push_strength is None else self.push_strength
            reaches, steered = (self.step_height, self.snap_distance), self._character is not None
            characters.configure(self._simulation, self._slot, *reaches, strength, steered)

    def _write_surfaces(self) -> None:
        for collider in self._colliders:
            collider._surface_changed()

    def _write_response(self) -> None:
        self._tell_backend(self._colliders)
        kernel, slot, world = self._simulation, self._slot, self._world
        kernel.set_response(slot, self._drag_in(world), self.angular_drag, self.can_sleep)
        kernel.set_gravity(slot, *self._gravity_in(world))
        floor = world.floor if world and self.floor is None else self.floor
        kernel.set_ground(slot, floor, self.rolls, self.slope_limit)
        kernel.set_locks(slot, self.lock_position, self.lock_rotation)

    def _drag_in(self, world: World | None) -> float:
        drag = self.drag
        return drag if drag is not None else world.drag if world else 0.0

    def _gravity_in(self, world: World | None) -> tuple[float, Vec3]:
        """The share of the world's gravity that it falls with, and what it adds of its own."""
        own, scale = self.gravity, self.gravity_scale * self.use_gravity
        if own is None:
            return scale, _ZERO
        if isinstance(own, float):
            own = AXES["xyz".index(world.up if world else "y")] * -own
        return 0.0, own * scale

    def _enter(self, world: World | None, position: VecLike, rotation: QuatLike) -> None:
        """Take a place, at rest, in a world's kernel or else in one of its own."""
        kernel = world._simulation if world else Simulation()
        slot = kernel.add_body()
        self._world, self._simulation, self._slot, self._left = world, kernel, slot, None
        kernel.set_pose(slot, position, rotation)
        for part in self._colliders:
            part._slot = kernel.add_collider(slot, part._geometry, part) if world else -1
        self._write_shape(self._colliders)
        self._write_response()

    def _carry_into(self, world: World | None) -> None:
        """Carry the body, as it is, into a world's kernel, or out of one into its own."""
        old, old_slot = self._simulation, self._slot
        self._enter(world, *old.pose(old_slot))
        new, slot = self._simulation, self._slot
        new.set_velocities(slot, *old.velocities(old_slot))
        new.set_sleeping(slot, old.is_sleeping(old_slot))
        snapshot.restore_body(new, slot, snapshot.save_body(old, old_slot))
        old.remove_body(old_slot)

    def _twin(self) -> Self:
        """Another with the same settings, which is in no kernel until it enters one."""
        twin = twin_of(self)
        twin._colliders = tuple(part.copy() for part in self._colliders)
        for part in twin._colliders:
            part._holder = twin
        return twin
