"""`Collider`, the base of all shapes: a pose, a material and a collision filter."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sized
from functools import cached_property, lru_cache
from struct import Struct
from typing import TYPE_CHECKING, Any, Generic, Self, TypedDict, Unpack

from .._base import checks as check
from .._base.extras import Extras, plain_record
from .._base.keywords import unknown_keyword
from .._base.setting import OverridableProperty, Setting, checks_of
from .._base.vectors import IDENTITY, ZERO, Quat, QuatLike, Vec3, VecLike
from .._errors import InvalidValueError
from .._geometry.aabb import Box3
from .._geometry.mass_properties import MassProperties, transformed
from .._geometry.obb import OBB
from .._geometry.results import ColliderPose, Placed
from ..kernel.bindings import shape_queries, shapes
from .custom_shapes import custom_name_of, tessellate
from .event_signals import ColliderSignals
from .handle import Handle
from .results import Hit

if TYPE_CHECKING:
    from typing_extensions import TypeVar

    from .._geometry.tessellation import TriangleMesh
    from ..kernel.bindings.simulation import Simulation
    from .body import RigidBody
    from .body_handle import BodyHandle

    Owner = TypeVar("Owner", default=Any)
else:
    from typing import TypeVar

    Owner = TypeVar("Owner")

_HALF = math.sqrt(0.5)
# The kernel's round shapes stand along y. These rotations take y to each axis.
FROM_Y = {"x": Quat(0.0, 0.0, -_HALF, _HALF), "y": Quat(), "z": Quat(_HALF, 0.0, 0.0, _HALF)}

_AXES = {"x": 0, "y": 1, "z": 2}
_DEFAULTS = (
    ("position", ZERO),
    ("rotation", IDENTITY),
    ("friction", 0.5),
    ("restitution", 0.0),
    ("surface_velocity", ZERO),
    ("layers", (0,)),
    ("collides_with", ()),
    ("trigger", False),
    ("enabled", True),
    ("owner", None),
    ("name", None),
)
_POSE_BITS = Struct("7d")
_layer_mask = lru_cache(maxsize=256)(check.mask)


def _check_surface_velocity(value: Any, name: str) -> Vec3:
    return check.vector(value, name, 1e7)  # the engine's cap on speeds


class ColliderHandle(Handle):
    __slots__ = ("parent", "signals")

    def __init__(self) -> None:
        self.id, self.id_is_given, self.slot, self.removed_from = None, False, -1, None
        # In a world, a loose collider has a hidden static body as its parent.
        self.parent: BodyHandle | None = None
        self.signals: ColliderSignals | None = None


class ColliderOptions(TypedDict, Generic[Owner], total=False):
    """The keywords that every collider takes."""

    position: VecLike
    rotation: QuatLike
    friction: float
    restitution: float
    rolling_resistance: float
    surface_velocity: VecLike
    layers: int | Iterable[int]
    collides_with: int | Iterable[int] | None
    trigger: bool
    enabled: bool
    owner: Owner | None
    id: str | None
    name: str | None
    extras: dict[str, Any] | None


class Collider(Generic[Owner]):
    """A shape that collides. Added to a world by itself it is static scenery.

    `position` and `rotation` are in the world when it is loose, and in its body's frame otherwise.
    `surface_velocity`, in its own axes, makes it a conveyor. `owner` is whatever it stands for in
    your program.

    A custom shape has a `shape` name, and `bounding_radius` or `bounds_at`. See `extend`.

    Sizes are fixed once a collider is made. For a hull or a mesh, `transformed(matrix)` gives a new
    one that is scaled, mirrored or sheared by a 3 x 3 matrix. All take these keywords, and each but
    `id` can be set later:

    - `position`, `rotation`: In the world when loose, and otherwise in the body's frame.
    - `friction` (0.5): A pair uses the geometric mean.
    - `restitution` (0): From 0 to 1. A pair uses the larger.
    - `rolling_resistance` (0.02 if round, else 0): Torque as a share of load times radius. A pair
      uses the larger.
    - `surface_velocity` (0): Makes a conveyor: how the surface moves, in the collider's own axes.
      Only the part along the surface counts. It acts by friction, and carries characters and
      wheels. A static body's `velocity` does not.
    - `layers` (0): One or several numbers from 0 to 31.
    - `collides_with` (everything): Layers. Both sides must accept.
    - `trigger` (False): It neither collides nor weighs, and reports what is in it.
    - `enabled` (True): Otherwise nothing meets it.
    - `owner` (None): What it stands for in your program. `Collider[Enemy]` types it.
    - `id`, `name`, `extras`: As for bodies.

    A collider belongs to one body. `collider.copy(position=...)` gives another that shares its hull
    or mesh. `pose`, `bounds` and `obb` say where it is in the world, and `to_geometry()` gives
    triangles to draw, or for `for_each_triangle(positions, indices, visit)`. Meshes and
    heightfields have `triangles_near(box)` and `world_triangle(index)`. A heightfield also has
    `height_at(row, column)`, `point_at(row, column)` and `surface_height(x, z)`.
    """

    shape: str
    owner: Owner | None
    position = Setting(check.vector, "_changed")
    rotation = Setting(check.rotation, "_changed")
    friction = Setting(check.not_negative, "_material_changed")
    restitution = Setting(check.fraction, "_material_changed")
    rolling_resistance = Setting(check.not_negative, "_material_changed")
    surface_velocity = Setting(_check_surface_velocity, "_material_changed")
    layers = Setting(check.layers, "_filter_changed")
    collides_with = Setting(check.layers, "_filter_changed")
    enabled = Setting(check.flag, "_filter_changed")
    trigger = Setting(check.flag, "_changed")
    name = Setting(check.text)
    extras = Extras()

    _default_rolling_resistance = 0.0
    _axis = "y"
    _is_convex = False
    _mass_cache: dict[object, Any] | None = None  # see `mass_cache_of`
    _handle = ColliderHandle()  # stands in until `__init__` has run

    def __init__(self, **options: Unpack[ColliderOptions[Owner]]) -> None:
        values = vars(self)
        values.update(_DEFAULTS)
        values["rolling_resistance"] = self._default_rolling_resistance
        self._handle = ColliderHandle()
        if options:
            self._set_options(options)

    def _set_options(self, options: ColliderOptions[Owner]) -> None:
        """For a collider with no parent, so that no change needs to be passed on."""
        values = vars(self)
        for key, value in options.items():
            if check_value := _CHECKS.get(key):
                values[key] = check_value(value, key)
            elif key == "id":
                self._handle.id = check.text(value, key)
                self._handle.id_is_given = value is not None
            elif key in ("owner", "extras"):
                setattr(self, key, value)
            else:
                raise unknown_keyword(type(self).__name__, key, ColliderOptions.__annotations__)

    def copy(self, **changes: Unpack[ColliderOptions[Owner]]) -> Self:
        """Another of the same shape, with no body and no listeners. A hull or mesh is shared."""
        clone = self.__copy__()
        if changes:
            clone._set_options(changes)
        return clone

    def __copy__(self) -> Self:
        _require_initialized(self)
        clone = type(self).__new__(type(self))
        values = vars(clone)
        # Passing the dictionary itself would also copy its key table, which instances can share.
        values.update(vars(self).items())
        clone._handle = ColliderHandle()
        if "extras" in values:
            values["extras"] = plain_record(values["extras"], "extras")
        return clone

    def __repr__(self) -> str:
        label = vars(self).get("name") or self._handle.id
        return f"<{type(self).__name__} {label!r}>" if label else f"<{type(self).__name__}>"

    @property
    def id(self) -> str | None:
        """Unique in a world, which makes one up if none was given."""
        return self._handle.id

    @property
    def body(self) -> RigidBody | None:
        """The body that it is part of; None when it is loose."""
        parent = self._handle.parent
        return parent.body if parent and not parent.is_hidden else None

    @property
    def signals(self) -> ColliderSignals:
        if self._handle.signals is None:
            _require_initialized(self)
            self._handle.signals = ColliderSignals(self._listeners_changed)
        return self._handle.signals

    @property
    def volume(self) -> float:
        return self._solid.mass if self._solid else 0.0

    @property
    def pose(self) -> ColliderPose:
        """Where it is in the world, on a body or not."""
        if (body := self.body) is None:
            return ColliderPose(self.position, self.rotation)
        rotation = body.rotation
        return ColliderPose(
            body.position + rotation.rotate(self.position), rotation * self.rotation
        )

    @property
    def bounds(self) -> Box3:
        """Its AABB in the world."""
        return self.bounds_at(self.pose)

    @property
    def obb(self) -> OBB:
        """Its bounding box along its own axes."""
        own, pose = self._local_bounds(), self.pose
        return OBB(pose.to_world(own.center), own.size / 2, pose.rotation)

    def set_position(self, position: VecLike) -> None:
        self.position = position

    def set_rotation(self, rotation: QuatLike) -> None:
        """From a quaternion, or from three angles as `Quat.from_euler` takes them."""
        angles = len(rotation) == 3 if isinstance(rotation, Sized) else not hasattr(rotation, "w")
        self.rotation = Quat.from_euler(*check.vector(rotation, "rotation")) if angles else rotation

    def can_collide_with(self, other: Collider) -> bool:
        """Whether both are enabled, and each accepts a layer of the other."""
        own, others = filter_masks(self), filter_masks(check.instance(other, "other", Collider))
        return bool(own[0] & others[1] and others[0] & own[1])

    def raycast(
        self, origin: VecLike, direction: VecLike, max_distance: float = math.inf
    ) -> Hit | None:
        """Where a ray first meets this collider alone, in a world or not."""
        start, heading = check.vector(origin, "origin"), check.direction(direction, "direction")
        limit = check.distance(max_distance, "max_distance")
        found = shape_queries.ray(placed_shape(self, self.pose), start, heading, limit)
        return None if found is None else make_hit(self, found, limit)

    def to_geometry(self, segments: int = 32) -> TriangleMesh:
        """Its surface in its own frame, to draw. A round shape has `segments` around its axis."""
        return tessellate(self, self._local_bounds)

    @OverridableProperty
    def bounding_radius(self) -> float:
        """The radius of a sphere that is centred on its origin and contains it."""
        if type(self).bounds_at is Collider.bounds_at:
            raise InvalidValueError(f"{self!r} needs a bounding_radius or a bounds_at(pose)")
        return max(corner.length() for corner in self._local_bounds().corners)

    def bounds_at(self, pose: ColliderPose) -> Box3:
        """What `bounds` would be at another pose."""
        size = 2 * check.size(self.bounding_radius, f"The bounding_radius of {self!r}")
        return Box3.from_center_and_size(pose.position, (size, size, size))

    def mass_properties(
        self, *, mass: float | None = None, density: float | None = None
    ) -> MassProperties | None:
        """Its mass properties in its own frame.

        None means that it has no inside, and so cannot be on a dynamic body.
        """
        return None

    def shape_changed(self) -> None:
        """For a custom shape to call after its form, bounds or mass have changed."""
        stale: dict[str, object] = {
            key: vars(self).pop(key) for key in ("_geometry", "_solid") if key in vars(self)
        }
        try:
            self._changed()
        except Exception:
            vars(self).update(stale)
            raise

    @cached_property
    def _geometry(self) -> shapes.Geometry:
        custom_name_of(self)
        own = self._local_bounds()
        check.size(max(own.size), f"The size of {self!r}")
        check.vector(own.center, f"The center of {self!r}")
        thickness = max(min(own.size), max(own.size) / 2000) if self._solid else 0.0
        return shapes.custom((own.min, own.max), thickness)

    @cached_property
    def _solid(self) -> MassProperties | None:
        """Its mass properties at a density of 1, in the frame of the kernel's shape."""
        solid = self.mass_properties(density=1.0)
        return solid and check.instance(solid, f"The mass_properties of {self!r}", MassProperties)

    def _local_bounds(self) -> Box3:
        return check.instance(self.bounds_at(ColliderPose()), f"The bounds of {self!r}", Box3)

    def _triangle_index(self, kernel_index: int) -> int | None:
        return None

    def _changed(self) -> None:
        if parent := self._handle.parent:
            parent.rebuild()

    def _filter_changed(self) -> None:
        if parent := self._handle.parent:
            parent.write_filter(self)

    def _material_changed(self) -> None:
        if parent := self._handle.parent:
            parent.write_materials([self])

    def _listeners_changed(self) -> None:
        if parent := self._handle.parent:
            parent.listeners_changed()


_CHECKS = checks_of(Collider)

# The functions below are what the rest of the core may know of a collider beyond its public
# attributes. They are not methods, so that they take no names from users' subclasses.


def _require_initialized(collider: Collider) -> None:
    if collider._handle is Collider._handle:
        raise InvalidValueError(f"{collider!r} must call super().__init__(**options)")


def require_unattached(collider: Collider) -> None:
    _require_initialized(collider)
    if collider._handle.parent:
        place = repr(collider.body) if collider.body else "a world"
        raise InvalidValueError(f"{collider!r} already belongs to {place}; use its copy()")


def is_convex(collider: Collider) -> bool:
    return collider._is_convex


def axis_of(collider: Collider) -> str:
    """The axis of its own frame that the kernel's y axis maps to."""
    return collider._axis


def geometry_of(collider: Collider) -> shapes.Geometry:
    """The kernel's shape. For a custom shape, the first call checks its name and its bounds."""
    return collider._geometry


def local_bounds(collider: Collider) -> Box3:
    return collider._local_bounds()


def solid_of(collider: Collider) -> MassProperties | None:
    """At a density of 1, in the kernel shape's frame; None if it has no inside."""
    return collider._solid


def solid_in_body(collider: Collider) -> MassProperties | None:
    """At a density of 1, in its body's frame; None if it adds no mass."""
    if collider._solid is None or collider.trigger:
        return None
    return transformed(collider._solid, collider.position, collider.rotation, _AXES[collider._axis])


def mass_cache_of(collider: Collider) -> dict[object, Any] | None:
    """A dictionary that colliders of the same built-in shape share; None for a custom shape."""
    return collider._mass_cache


def mass_key(collider: Collider) -> object:
    """Equal for two colliders only if they add the same mass to a body, bit for bit.

    It holds the `id` of the solid, which whoever keeps the key must keep alive. The pose is packed
    into bytes, because -0.0 equals 0.0 as a number.
    """
    position, rotation = collider.position, collider.rotation
    is_default = position is ZERO and rotation is IDENTITY
    pose = None if is_default else _POSE_BITS.pack(*position, *rotation)
    return type(collider), id(collider._solid), collider._axis, collider.trigger, pose


def _shape_rotation(collider: Collider, rotation: Quat) -> Quat:
    return rotation if collider._axis == "y" else rotation * FROM_Y[collider._axis]


def placed_shape(collider: Collider, pose: ColliderPose) -> Placed:
    return collider._geometry, pose.position, _shape_rotation(collider, pose.rotation), collider


def pose_from_kernel(collider: Collider, position: VecLike, rotation: QuatLike) -> ColliderPose:
    """The pose of the collider's own frame, from that of the kernel's centred, y-up shape."""
    turn = check.rotation(rotation, "rotation")
    origin = -turn.rotate(shapes.offset_of(collider._geometry)) + position
    return ColliderPose(origin, turn * FROM_Y[collider._axis].inverse())


def make_hit(collider: Collider, row: Any, max_distance: float) -> Hit:
    """From the kernel's result for a ray or a cast."""
    distance, point, normal, triangle = row
    fraction = distance / max_distance if 0 < max_distance < check.FAR else 0.0
    index = collider._triangle_index(triangle) if triangle >= 0 else None
    return Hit(collider, distance, Vec3(*point), Vec3(*normal), fraction, index)


def filter_masks(collider: Collider) -> tuple[int, int]:
    """Bits for the layers that it is on, and for those that it collides with."""
    on = _layer_mask(collider.layers) if collider.enabled else 0
    return on, _layer_mask(collider.collides_with) or 0xFFFFFFFF


def material_of(collider: Collider, body: RigidBody) -> tuple[float, float, float]:
    """Friction, restitution and rolling resistance. A value set on the body overrides its own."""
    friction, restitution, rolling = body.friction, body.restitution, body.rolling_resistance
    return (
        collider.friction if friction is None else friction,
        collider.restitution if restitution is None else restitution,
        collider.rolling_resistance if rolling is None else rolling,
    )


def write_collider(collider: Collider, body: RigidBody, simulation: Simulation) -> None:
    """Copies its shape, pose, filter and material into its slot in the kernel."""
    slot, axis = collider._handle.slot, _AXES[collider._axis]
    simulation.place_collider(slot, collider._geometry, collider.position, collider.rotation, axis)
    layers, collides_with = filter_masks(collider)
    simulation.set_filter(slot, layers, collides_with, collider.trigger)
    write_surface(collider, body, simulation)


def write_surface(collider: Collider, body: RigidBody, simulation: Simulation) -> None:
    material, axis = material_of(collider, body), _AXES[collider._axis]
    simulation.set_material(collider._handle.slot, material, collider.surface_velocity, axis)
