"""`RigidBody`: its settings, colliders, behaviours and contacts."""

from __future__ import annotations

import inspect
from collections.abc import Iterable
from numbers import Real
from reprlib import repr as brief
from typing import TYPE_CHECKING, Any, NoReturn, Self, TypeVar

from .._base import checks as check
from .._base.extras import Extras
from .._base.keywords import advises_on_keywords
from .._base.setting import Setting, checks_of, optional
from .._base.vectors import IDENTITY, ZERO, QuatLike, Vec3, VecLike
from .._errors import InvalidMassError, InvalidMeshError, InvalidValueError
from .._geometry.mass_properties import MassProperties
from ..kernel.bindings import contacts
from .body_handle import BODY_TYPES, BodyHandle, Motion
from .body_mass import shape_from_mesh
from .body_motion import BodyMotion
from .collider import Collider, require_unattached
from .collider_fitting import SHORTHANDS
from .collider_shapes import BuiltInCollider
from .event_signals import BodySignals
from .handle import handle_of
from .hooks import Behavior, call_if_present, contains_identical, require_behavior
from .results import ContactNormal, to_contacts

if TYPE_CHECKING:
    from ..kernel.bindings.simulation import Simulation
    from .joint import Joint

_Value = TypeVar("_Value")
_Body = TypeVar("_Body", bound="RigidBody")
_Part = TypeVar("_Part", bound=Collider)
_Behavior = TypeVar("_Behavior", bound=Behavior)


class _KernelSetting(Setting[_Value]):
    """A setting of a body that the kernel keeps a copy of."""

    def __set__(self, instance: Any, value: object) -> None:
        # A body outside a world enters its own simulation with the old value, so that the change
        # has its usual effects, such as waking it.
        instance._handle.simulation()
        super().__set__(instance, value)


def _check_type(value: object, what: str) -> str:
    return check.choice(value, what, BODY_TYPES)


def _check_given_mass(value: object) -> float | MassProperties | None:
    return (
        value if value is None or isinstance(value, MassProperties) else check.mass(value, "mass")
    )


def _check_gravity(value: object, what: str) -> float | Vec3:
    if isinstance(value, float | int | Real):
        return check.number(value, what, -1e6, 1e6)
    return check.vector(value, what, 1e6)


def _check_degrees(value: object, what: str) -> float:
    return check.number(value, what, 0, 90)


def _check_distance(value: object, what: str) -> float:
    return check.number(value, what, 0, check.SIZES[1])


def _as_colliders(given: Collider | Iterable[Collider] | None) -> tuple[Collider, ...]:
    colliders: tuple[Any, ...]
    if isinstance(given, BuiltInCollider):
        colliders = (given,)
    elif isinstance(given, str) and given in SHORTHANDS:
        raise InvalidMeshError(f"collider={given!r} needs a mesh to fit; use RigidBody.from_mesh")
    else:
        colliders = check.one_or_more(given)
    for collider in colliders:
        if not isinstance(collider, Collider):
            raise InvalidValueError(
                f"collider must be one or more colliders, not {brief(collider)}"
            )
        require_unattached(collider)
    if len(colliders) > 1 and len(set(colliders)) < len(colliders):
        raise InvalidValueError("The same collider is listed twice; use its copy()")
    return colliders


@advises_on_keywords()
class RigidBody(BodyMotion):
    """A body that forces move (dynamic), that code moves (kinematic), or that stays (static).

    `RigidBody` takes keywords, and each but `id` and `collider` is a property that can be set
    later. An unknown keyword is a `TypeError`, which names the right one if there is a likely
    match.

    Keywords, with their defaults:

    - `position`, `rotation`: Of the body's frame. It turns about its centre of mass.
    - `velocity`, `angular_velocity` (0): Of the centre of mass; about the world's axes.
    - `collider` (none): One or a list, placed in the body's frame.
    - `mass`, `density` (density 1000): A mass wins, and is shared out by volume. With no volume, 1
      kg.
    - `mass_properties` (from the colliders): A `MassProperties`, such as
      `MassProperties.from_mesh(...)`.
    - `kinematic`, `static` (dynamic): Also `body.type`: `"dynamic"`, `"kinematic"` or `"static"`.
    - `drag`, `angular_drag` (the world's, 0): Rates: speed decays as exp(-drag t).
    - `gravity`, `use_gravity`, `gravity_scale` (the world's, True, 1): Its own gravity is a
      strength or a vector.
    - `floor` (the world's).
    - `slope_limit` (60): In degrees: the steepest surface on which `is_grounded` is true, and
      `standing_on` names the body below.
    - `stands` (False): It walks as a character does.
    - `rolls` (False): Spins a sphere to match its motion over the ground, whatever the friction.
    - `lock_position`, `lock_rotation` (none): Axes of the world, as `"xz"`, three flags, or True
      for all.
    - `can_sleep` (True): `sleep()`, `wake_up()` and `is_sleeping` go with it.
    - `friction`, `restitution`, `rolling_resistance` (None): Override those of its colliders.
    - `id`, `name`, `owner`: An id is unique in its world, which makes one up if none is given.
      `world.body(id)` gives the body, and `world.find(id)` any member or None.
    - `extras` (empty): A dictionary of your own plain data, which is saved with it.

    `add_collider` and `remove_collider` change its shape later. `RigidBody.from_mesh` takes both
    shape and mass from a mesh.

    `apply_force` and `apply_torque` last one fixed step, so for a steady push call them before each
    `step_once`. `apply_impulse` and `apply_angular_impulse` act at once. Forces and impulses take
    an optional point in the world. `clamp_speed` and `clamp_horizontal_speed` slow it at once.
    `point_velocity`, `point_to_world`, `vector_to_world` and their `_to_local` inverses convert.

    Setting `position`, or calling `set_pose`, teleports. To move a kinematic body so that it pushes
    and carries others, give it a velocity or call `move_to(position, rotation)` before each `step`,
    which spreads the move over the fixed steps that it takes. From a behaviour, a plugin or a
    listener, the move takes one fixed step. That is smoother if frames and steps do not divide
    evenly.

    A sleeping body wakes when it is hit, loaded or changed, or when its support goes. A removed
    body raises `RemovedError` when its motion is used, until it is added to a world again.
    """

    type = _KernelSetting(_check_type, "_rebuild")
    density = _KernelSetting(optional(check.mass), "_rebuild")
    friction = _KernelSetting(optional(check.not_negative), "_write_materials")
    restitution = _KernelSetting(optional(check.fraction), "_write_materials")
    rolling_resistance = _KernelSetting(optional(check.not_negative), "_write_materials")
    drag = _KernelSetting(optional(check.not_negative), "_write_settings")
    angular_drag = _KernelSetting(check.not_negative, "_write_settings")
    gravity = _KernelSetting(optional(_check_gravity), "_write_settings")
    use_gravity = _KernelSetting(check.flag, "_write_settings")
    gravity_scale = _KernelSetting(check.number, "_write_settings")
    field_weight = _KernelSetting(check.number, "_write_settings")
    glue_scale = _KernelSetting(check.not_negative, "_write_settings")
    floor = _KernelSetting(optional(check.number), "_write_settings")
    slope_limit = _KernelSetting(_check_degrees, "_write_settings")
    stands = _KernelSetting(check.flag, "_rebuild")
    step_height = _KernelSetting(_check_distance, "_write_standing")
    snap_distance = _KernelSetting(_check_distance, "_write_standing")
    push_strength = _KernelSetting(optional(check.not_negative), "_write_standing")
    rolls = _KernelSetting(check.flag, "_write_settings")
    lock_position = _KernelSetting(check.axes, "_write_settings")
    lock_rotation = _KernelSetting(check.axes, "_write_settings")
    can_sleep = _KernelSetting(check.flag, "_write_settings")
    name = Setting(check.text)
    extras = Extras()
    _behaviors: tuple[Behavior, ...] = ()
    _mesh_solid: MassProperties | None = None  # see `body_with_mesh_solid`

    def __init__(
        self,
        *,
        position: VecLike = ZERO,
        rotation: QuatLike = IDENTITY,
        velocity: VecLike = ZERO,
        angular_velocity: VecLike = ZERO,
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
        field_weight: float = 1.0,
        glue_scale: float = 1.0,
        owner: Any = None,
        id: str | None = None,
        name: str | None = None,
        extras: dict[str, Any] | None = None,
    ) -> None:
        arguments = locals()
        if check.flag(kinematic, "kinematic") & check.flag(static, "static"):
            raise InvalidValueError("A body cannot be both kinematic and static")
        if mass is not None and mass_properties is not None:
            raise InvalidMassError("Give a mass or mass_properties, not both")
        given_mass = _check_given_mass(mass_properties if mass is None else mass)
        values = vars(self)
        values["type"] = "static" if static else "kinematic" if kinematic else "dynamic"
        for key, check_value, default, stored in _KEYWORD_SETTINGS:
            value = arguments[key]
            if value is default or (type(value) is type(stored) and value == stored):
                values[key] = stored
            else:
                values[key] = check_value(value, key)
        self.owner = owner
        if extras is not None:
            self.extras = extras
        self._handle = handle = BodyHandle(self, check.text(id, "id"), given_mass, self._mesh_solid)
        handle.colliders = colliders = _as_colliders(collider)
        handle.mass = handle.compute_mass(colliders)
        handle.state = Motion(
            check.vector(position, "position"),
            IDENTITY if rotation is IDENTITY else check.rotation(rotation, "rotation"),
            ZERO if velocity is ZERO else check.vector(velocity, "velocity"),
            ZERO
            if angular_velocity is ZERO
            else check.vector(angular_velocity, "angular_velocity"),
        )
        for part in colliders:
            handle_of(part).parent = handle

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
        colliders, solid = shape_from_mesh(positions, indices, collider, axis, options)
        return body_with_mesh_solid(cls, solid, collider=colliders, **options)

    def __copy__(self) -> NoReturn:
        raise InvalidValueError("A body cannot be copied; make another with its collider's copy()")

    def __repr__(self) -> str:
        label = self.name or self._handle.id
        return f"<RigidBody {label!r}>" if label else "<RigidBody>"

    @property
    def id(self) -> str | None:
        """Unique in a world, which makes one up if none was given."""
        return self._handle.id

    @property
    def colliders(self) -> tuple[Collider, ...]:
        return self._handle.colliders

    @property
    def collider(self) -> Collider | None:
        """Its first collider."""
        return self._handle.colliders[0] if self._handle.colliders else None

    def add_collider(self, collider: _Part) -> _Part:
        """Adds a collider, and returns it. The body's mass is recomputed, unless it was given."""
        _as_colliders(check.instance(collider, "collider", Collider))
        self._handle.add_collider(collider)
        return collider

    def remove_collider(self, collider: Collider) -> None:
        """Removes a collider, which can then be given to another body or to a world."""
        if not contains_identical(self._handle.colliders, collider):
            raise InvalidValueError(f"{brief(collider)} is not a collider of {self!r}")
        if (character := self._handle.character) and collider is character.collider:
            raise InvalidValueError(f"{self!r} is a character's body, and needs its capsule")
        self._handle.remove_collider(collider)

    @property
    def joints(self) -> tuple[Joint, ...]:
        """The joints in its world that are attached to it."""
        context = self._handle.context
        return context.joints.of(self) if context else ()

    @property
    def signals(self) -> BodySignals:
        handle = self._handle
        if handle.signals is None:
            handle.signals = BodySignals(handle.listeners_changed)
        return handle.signals

    @property
    def behaviors(self) -> tuple[Behavior, ...]:
        return self._behaviors

    def add_behavior(self, behavior: _Behavior) -> _Behavior:
        """Run it before each step, and return it. Adding it again changes nothing."""
        require_behavior(behavior)
        if not contains_identical(self._behaviors, behavior):
            call_if_present(behavior, "attach", self)
            self._set_behaviors((*self._behaviors, behavior))
        return behavior

    def remove_behavior(self, behavior: Behavior) -> None:
        if not contains_identical(self._behaviors, behavior):
            raise InvalidValueError(f"{brief(behavior)} is not a behaviour of {self!r}")
        self._set_behaviors(tuple(other for other in self._behaviors if other is not behavior))
        call_if_present(behavior, "detach", self)

    def _set_behaviors(self, behaviors: tuple[Behavior, ...]) -> None:
        if context := self._handle.context:
            context.behaviors.update_body(self, behaviors)
        self._behaviors = behaviors
        if context:
            context.hooks.update_body(self)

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
        return self._handle.mass.mass

    @mass.setter
    def mass(self, value: float | None) -> None:
        given = self._handle.given_mass
        if value is not None and isinstance(given, MassProperties):
            self._handle.set_given_mass(given.with_mass(value))
        else:
            self._handle.set_given_mass(_check_given_mass(value))

    @property
    def mass_properties(self) -> MassProperties:
        """In the body's frame. They are computed from its colliders, unless they are set."""
        return self._handle.mass

    @mass_properties.setter
    def mass_properties(self, value: MassProperties | None) -> None:
        self._handle.set_given_mass(_check_given_mass(value))

    @property
    def is_grounded(self) -> bool:
        """Whether it stands on its floor, or on a surface within `slope_limit` of level."""
        return bool(contacts.is_grounded(self._contact_kernel, self._handle.slot))

    @property
    def ground_collider(self) -> Collider | None:
        """The collider that it is grounded on. None in the air, or on its `floor`."""
        found: Collider | None = contacts.ground_under(self._contact_kernel, self._handle.slot)
        return found

    @property
    def standing_on(self) -> RigidBody | None:
        """The body that it is grounded on; None on loose scenery."""
        ground = self.ground_collider
        return None if ground is None else ground.body

    @property
    def contacts(self) -> dict[Collider, ContactNormal]:
        """The colliders that it touched in the last step, each with the normal towards the body."""
        found: dict[Collider, ContactNormal] = {}
        for a, b, towards_a, rows in contacts.touches_of(self._contact_kernel, self._handle.slot):
            own, other, sign = (a, b, 1) if a.body is self else (b, a, -1)
            normal = ContactNormal(*Vec3(*towards_a) * sign)
            normal.points = tuple(to_contacts(rows, own))
            if (known := found.get(other)) is not None:
                points = known.points + normal.points
                normal = normal if normal.impulse > known.impulse else known
                normal.points = points
            found[other] = normal
        return found

    @property
    def _contact_kernel(self) -> Simulation:
        if context := self._handle.context:
            context.require_feature("contacts", self)
        return self._kernel

    def _rebuild(self) -> None:
        self._handle.rebuild()

    def _write_materials(self) -> None:
        self._handle.write_materials(self.colliders)

    def _write_settings(self) -> None:
        self._handle.write_settings()

    def _write_standing(self) -> None:
        self._handle.write_standing()


# For each setting that is also a keyword: its name, its check, its default, and that default as
# it is stored. The constructor runs through these, and checks only the values that differ.
_KEYWORD_SETTINGS = tuple(
    (key, check_value, default, check_value(default, key))
    for key, default in inspect.unwrap(RigidBody.__init__).__kwdefaults__.items()
    if (check_value := checks_of(RigidBody).get(key))
)


def body_with_mesh_solid(kind: type[_Body], solid: MassProperties | None, **options: Any) -> _Body:
    """A body whose mass comes from `solid`, at a density of 1, and not from its colliders."""
    body = kind.__new__(kind)
    body._mesh_solid = solid
    kind.__init__(body, **options)
    return body
