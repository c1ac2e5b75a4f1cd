"""What every collider has: a place, a surface and a filter."""

from __future__ import annotations

import copy
import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, ClassVar, Self, TypedDict, Unpack

from . import _checks as check
from ._errors import InvalidValueError
from ._mass import MassProperties
from ._setting import Setting
from ._vectors import Quat, QuatLike, VecLike

if TYPE_CHECKING:
    from ._body import RigidBody
    from .kernel.boundary.shapes import Geometry
    from .kernel.boundary.simulation import Simulation

_HALF = math.sqrt(0.5)
# The kernel's round shapes stand along y.
_FROM_Y = {"x": Quat(0.0, 0.0, -_HALF, _HALF), "y": Quat(), "z": Quat(_HALF, 0.0, 0.0, _HALF)}


class ColliderOptions(TypedDict, total=False):
    """The keywords that every collider takes."""

    position: VecLike
    rotation: QuatLike
    friction: float
    restitution: float
    rolling_resistance: float
    layers: int | Iterable[int]
    collides_with: int | Iterable[int] | None
    trigger: bool
    id: str | None
    name: str | None


class Collider:
    """A shape that collides. Added to a world by itself it is static scenery.

    `position` and `rotation` are in the world when it is loose, and in its body's frame otherwise.
    """

    shape: ClassVar[str]
    _rolling_resistance: ClassVar[float] = 0.0

    position = Setting(check.vector, "_changed")
    rotation = Setting(check.rotation, "_changed")
    friction = Setting(check.not_negative, "_surface_changed")
    restitution = Setting(check.share, "_surface_changed")
    rolling_resistance = Setting(check.not_negative, "_surface_changed")
    layers = Setting(check.layers, "_surface_changed")
    collides_with = Setting(check.layers, "_surface_changed")
    trigger = Setting(check.flag, "_changed")
    name = Setting(check.text)

    def __init__(
        self,
        geometry: Geometry,
        solid: MassProperties | None,
        axis: str,
        options: ColliderOptions,
    ) -> None:
        self._geometry = geometry
        self._solid = solid  # at a density of 1, standing along y; None if it has no inside
        self._axis = check.choice(axis, "axis", _FROM_Y)
        defaults: ColliderOptions = {
            "position": (0.0, 0.0, 0.0),
            "rotation": Quat(),
            "friction": 0.5,
            "restitution": 0.0,
            "rolling_resistance": self._rolling_resistance,
            "layers": 0,
            "collides_with": (),
            "trigger": False,
            "name": None,
        }
        self._start(defaults | options)

    def _start(self, options: ColliderOptions) -> None:
        for key in options.keys() - ColliderOptions.__annotations__:
            raise TypeError(f"{type(self).__name__} has no option {key!r}")
        # In a world, a loose collider has a hidden static body to itself.
        self._holder: RigidBody | None = None
        self._slot = -1
        self._id = check.text(options.get("id"), "id")
        self._id_is_given = self._id is not None
        for key, value in options.items():
            if key != "id":
                setattr(self, key, value)

    @property
    def id(self) -> str | None:
        """Unique in a world, which makes one up if none was given."""
        return self._id

    @property
    def body(self) -> RigidBody | None:
        """The body that it is part of; None when it is loose."""
        return self._holder if self._holder and not self._holder._hidden else None

    @property
    def volume(self) -> float:
        return self._solid.mass if self._solid else 0.0

    def copy(self, **changes: Unpack[ColliderOptions]) -> Self:
        """Another of the same shape, on no body. A hull or mesh is shared, not built again."""
        twin = copy.copy(self)
        twin._start(changes)
        return twin

    def __copy__(self) -> Self:
        twin = type(self).__new__(type(self))
        vars(twin).update(vars(self), _holder=None, _slot=-1, _id=None, _id_is_given=False)
        return twin

    def __repr__(self) -> str:
        label = self.name or self._id
        return f"<{type(self).__name__} {label!r}>" if label else f"<{type(self).__name__}>"

    def _changed(self) -> None:
        if self._holder:
            self._holder._rebuild()

    def _surface_changed(self) -> None:
        if self._holder and self._holder.world:
            self._holder._write_shape([self])

    def _require_free(self) -> None:
        if self._holder:
            place = repr(self.body) if self.body else "a world"
            raise InvalidValueError(f"{self!r} already belongs to {place}; use its copy()")

    def _shape_rotation(self) -> Quat:
        return self.rotation if self._axis == "y" else self.rotation * _FROM_Y[self._axis]

    def _placed_solid(self) -> MassProperties | None:
        if self._solid is None or self.trigger:
            return None
        return self._solid.placed(self.position, self._shape_rotation())

    def _write(self, simulation: Simulation, overrides: RigidBody) -> None:
        """Send everything to the kernel. `overrides` is the body, whose surface values win."""
        surface = [
            getattr(self if getattr(overrides, key) is None else overrides, key)
            for key in ("friction", "restitution", "rolling_resistance")
        ]
        simulation.place_collider(self._slot, self._geometry, self.position, self._shape_rotation())
        simulation.set_surface(self._slot, *surface)
        accepts = _mask(self.collides_with) or 0xFFFFFFFF
        simulation.set_filter(self._slot, _mask(self.layers), accepts, self.trigger)


def _mask(layers: tuple[int, ...]) -> int:
    return sum(1 << layer for layer in layers)
