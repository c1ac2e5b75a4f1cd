"""What every collider has: a place, a surface and a filter. Custom shapes derive from this."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sized
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, Self, TypeAlias, TypedDict, Unpack

from .._base import checks as check
from .._base.extras import Extras, twin_of
from .._base.setting import Fallback, Setting
from .._base.vectors import Quat, QuatLike, Vec3, VecLike
from .._custom import calls
from .._custom.registry import custom_name_of
from .._errors import InvalidValueError
from .._geometry.aabb import Box3
from .._geometry.mass_properties import MassProperties
from .._geometry.obb import OBB
from ..kernel.bindings import shape_queries, shapes
from .event_signals import ColliderSignals
from .results import ColliderPose, Hit

if TYPE_CHECKING:
    from typing_extensions import TypeVar

    from .._geometry.tessellation import TriangleMesh
    from ..kernel.bindings.simulation import Simulation
    from .body import RigidBody
    from .event_dispatcher import Delivery

    Owner = TypeVar("Owner", default=Any)
else:
    from typing import TypeVar

    Owner = TypeVar("Owner")

Placed: TypeAlias = "tuple[shapes.Geometry, Vec3, Quat, Collider | None]"

_HALF = math.sqrt(0.5)
# The kernel's round shapes stand along y.
FROM_Y = {"x": Quat(0.0, 0.0, -_HALF, _HALF), "y": Quat(), "z": Quat(_HALF, 0.0, 0.0, _HALF)}
_ORIGIN, _UNTURNED = Vec3(), Quat()
_SURFACE = ("friction", "restitution", "rolling_resistance")


class ColliderOptions(TypedDict, Generic[Owner], total=False):
    """The keywords that every collider takes."""

    position: VecLike
    rotation: QuatLike
    friction: float
    restitution: float
    rolling_resistance: float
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
    `owner` is whatever it stands for in your program.

    A custom shape has a `shape` name, and `bounding_radius` or `bounds_at`. See `extend`.
    """

    shape: str
    owner: Owner | None
    position = Setting(check.vector, "_changed")
    rotation = Setting(check.rotation, "_changed")
    friction = Setting(check.not_negative, "_surface_changed")
    restitution = Setting(check.share, "_surface_changed")
    rolling_resistance = Setting(check.not_negative, "_surface_changed")
    layers = Setting(check.layers, "_filter_changed")
    collides_with = Setting(check.layers, "_filter_changed")
    enabled = Setting(check.flag, "_filter_changed")
    trigger = Setting(check.flag, "_changed")
    name = Setting(check.text)
    extras = Extras()

    _rolling_resistance = 0.0
    _axis = "y"
    _is_convex = False
    # In a world, a loose collider has a hidden static body to itself.
    _holder: RigidBody | None = None
    _signals: ColliderSignals | None = None
    _left: Delivery | None = None
    _slot = -1

    def __init__(self, **options: Unpack[ColliderOptions[Owner]]) -> None:
        defaults: ColliderOptions[Owner] = {
            "position": _ORIGIN,
            "rotation": _UNTURNED,
            "friction": 0.5,
            "restitution": 0.0,
            "rolling_resistance": self._rolling_resistance,
            "layers": (0,),
            "collides_with": (),
            "trigger": False,
            "enabled": True,
            "owner": None,
            "name": None,
        }
        # Set from the start, or these names would come too late to be shared between instances.
        self._holder, self._slot = None, -1
        self._start(defaults | options)

    def _start(self, options: ColliderOptions[Owner]) -> None:
        for key in options.keys() - ColliderOptions.__annotations__:
            raise TypeError(f"{type(self).__name__} has no option {key!r}")
        self._id = check.text(options.get("id"), "id")
        self._id_is_given = self._id is not None
        for key, value in options.items():
            if key != "id":
                setattr(self, key, value)

    def copy(self, **changes: Unpack[ColliderOptions[Owner]]) -> Self:
        """Another of the same shape, with no body and no listeners. A hull or mesh is shared."""
        twin = self.__copy__()
        twin._start(changes)
        return twin

    def __copy__(self) -> Self:
        twin = twin_of(self)
        twin._holder, twin._slot, twin._id, twin._id_is_given = None, -1, None, False
        for name in vars(twin).keys() & {"_signals", "_left"}:
            delattr(twin, name)
        return twin

    def __repr__(self) -> str:
        label = vars(self).get("name") or vars(self).get("_id")
        return f"<{type(self).__name__} {label!r}>" if label else f"<{type(self).__name__}>"

    @property
    def _id_stem(self) -> str:
        return self.shape

    @property
    def id(self) -> str | None:
        """Unique in a world, which makes one up if none was given."""
        return self._id

    @property
    def body(self) -> RigidBody | None:
        """The body that it is part of; None when it is loose."""
        return self._holder if self._holder and not self._holder._hidden else None

    @property
    def signals(self) -> ColliderSignals:
        if self._signals is None:
            self._signals = ColliderSignals(self._listeners_changed)
        return self._signals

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
        """The box around it, along the world's axes."""
        return self.bounds_at(self.pose)

    @property
    def obb(self) -> OBB:
        """The box around it, along its own axes."""
        own, pose = self._own_bounds(), self.pose
        return OBB(pose.to_world(own.center), own.size / 2, pose.rotation)

    def set_position(self, position: VecLike) -> None:
        self.position = position

    def set_rotation(self, rotation: QuatLike) -> None:
        """From a quaternion, or from three angles as `Quat.from_euler` takes them."""
        angles = len(rotation) == 3 if isinstance(rotation, Sized) else not hasattr(rotation, "w")
        self.rotation = Quat.from_euler(*check.vector(rotation, "rotation")) if angles else rotation

    def can_collide_with(self, other: Collider) -> bool:
        """Whether both are enabled, and each accepts a layer of the other."""
        own, others = self._masks(), check.instance(other, "other", Collider)._masks()
        return bool(own[0] & others[1] and others[0] & own[1])

    def raycast(
        self, origin: VecLike, direction: VecLike, max_distance: float = math.inf
    ) -> Hit | None:
        """Where a ray first meets this collider alone, in a world or not."""
        start, heading = check.vector(origin, "origin"), check.direction(direction, "direction")
        limit = check.distance(max_distance, "max_distance")
        found = shape_queries.ray(self._placed(self.pose), start, heading, limit)
        return None if found is None else self._hit(found, limit)

    def to_geometry(self, segments: int = 32) -> TriangleMesh:
        """Its surface in its own frame, to draw. A round shape has `segments` around its axis."""
        return calls.surface(self)

    @Fallback
    def bounding_radius(self) -> float:
        """That of a sphere about its own origin that holds it."""
        if type(self).bounds_at is Collider.bounds_at:
            raise InvalidValueError(f"{self!r} needs a bounding_radius or a bounds_at(pose)")
        return max(corner.length() for corner in self._own_bounds().corners)

    def bounds_at(self, pose: ColliderPose) -> Box3:
        """What `bounds` would be at another pose."""
        size = 2 * check.size(self.bounding_radius, f"The bounding_radius of {self!r}")
        return Box3.from_center_and_size(pose.position, (size, size, size))

    def mass_properties(
        self, *, mass: float | None = None, density: float | None = None
    ) -> MassProperties | None:
        """In its own frame; None if it has no inside, and so cannot be on a dynamic body."""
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
        own = self._own_bounds()
        check.size(max(own.size), f"The size of {self!r}")
        check.vector(own.center, f"The center of {self!r}")
        thickness = max(min(own.size), max(own.size) / 2000) if self._solid else 0.0
        return shapes.custom((own.min, own.max), thickness)

    @cached_property
    def _solid(self) -> MassProperties | None:
        """At a density of 1, standing along y."""
        solid = self.mass_properties(density=1.0)
        return solid and check.instance(solid, f"The mass_properties of {self!r}", MassProperties)

    def _own_bounds(self) -> Box3:
        return check.instance(self.bounds_at(ColliderPose()), f"The bounds of {self!r}", Box3)

    def _changed(self) -> None:
        if self._holder:
            self._holder._rebuild()

    def _filter_changed(self) -> None:
        if self._holder and self._holder.world:
            self._holder._tell_backend(self._holder.colliders)
            self._holder._write_shape([self])

    def _surface_changed(self) -> None:
        if self._holder and self._holder.world:
            self._holder._tell_backend(self._holder.colliders)
            self._write_surface(self._holder._simulation, self._holder)

    def _listeners_changed(self) -> None:
        if self._holder:
            self._holder._listeners_changed()

    def _require_free(self) -> None:
        if "_id" not in vars(self):
            raise InvalidValueError(f"{self!r} must call super().__init__(**options)")
        if self._holder:
            place = repr(self.body) if self.body else "a world"
            raise InvalidValueError(f"{self!r} already belongs to {place}; use its copy()")

    def _shape_rotation(self, rotation: Quat) -> Quat:
        return rotation if self._axis == "y" else rotation * FROM_Y[self._axis]

    def _placed(self, pose: ColliderPose) -> Placed:
        return self._geometry, pose.position, self._shape_rotation(pose.rotation), self

    def _pose_from_kernel(self, position: VecLike, rotation: QuatLike) -> ColliderPose:
        turn = check.rotation(rotation, "rotation")
        origin = -turn.rotate(shapes.offset_of(self._geometry)) + position
        return ColliderPose(origin, turn * FROM_Y[self._axis].inverse())

    def _placed_solid(self) -> MassProperties | None:
        if self._solid is None or self.trigger:
            return None
        return self._solid.placed(self.position, self._shape_rotation(self.rotation))

    def _hit(self, found: Any, limit: float) -> Hit:
        distance, point, normal, triangle = found
        fraction = distance / limit if 0 < limit < check.FAR else 0.0
        number = self._triangle_number(triangle) if triangle >= 0 else None
        return Hit(self, distance, Vec3(*point), Vec3(*normal), fraction, number)

    def _triangle_number(self, in_kernel: int) -> int | None:
        return None

    def _masks(self) -> tuple[int, int]:
        """The layers that it is on, and those that it accepts."""
        return check.mask(self.layers) * self.enabled, check.mask(self.collides_with) or 0xFFFFFFFF

    def _write(self, simulation: Simulation, body: RigidBody) -> None:
        rotation = self._shape_rotation(self.rotation)
        simulation.place_collider(self._slot, self._geometry, self.position, rotation)
        simulation.set_filter(self._slot, *self._masks(), self.trigger)
        self._write_surface(simulation, body)

    def _write_surface(self, simulation: Simulation, body: RigidBody) -> None:
        simulation.set_surface(self._slot, *self._surface_on(body))

    def _surface_on(self, body: RigidBody) -> list[float]:
        """The body's values win."""
        return [
            getattr(self, key) if (given := getattr(body, key)) is None else given
            for key in _SURFACE
        ]
