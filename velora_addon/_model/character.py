"""A character's movement settings and start position."""

import math
from dataclasses import asdict, dataclass
from typing import Any

from .spatial import Array

_IN_METERS = (
    *("radius", "height", "crouch_height", "step_height", "snap_distance", "push_strength"),
    *("speed", "sprint_speed", "crouch_speed", "jump_speed", "acceleration", "deceleration"),
    *("reach", "throw_speed"),
)


@dataclass(frozen=True)
class CharacterSettings:
    """A character's size and movement settings.

    They are in metres, seconds, kilograms and degrees, so they mean the same at any unit scale.
    """

    radius: float = 0.3
    height: float = 1.8
    crouch_height: float = 1.2
    speed: float = 4.0
    sprint_speed: float = 7.0
    crouch_speed: float = 2.0
    acceleration: float = 40.0
    deceleration: float = 50.0
    air_control: float = 0.3
    jump_speed: float = 5.0
    gravity_scale: float = 1.0
    jump_buffer: float = 0.12
    coyote_time: float = 0.1
    step_height: float = 0.35
    slope_limit: float = 50.0
    snap_distance: float = 0.3
    mass: float = 70.0
    use_push_limit: bool = True
    push_strength: float = 500.0
    reach: float = 2.5
    throw_speed: float = 8.0

    def capsule(self, meters_per_unit: float) -> tuple[float, float]:
        """Return the capsule's radius and height in Blender units.

        The radius is limited to half the height, at which the capsule is a sphere.
        """
        return min(self.radius, self.height / 2) / meters_per_unit, self.height / meters_per_unit

    def for_engine(self, meters_per_unit: float, gravity: float) -> dict[str, Any]:
        """Return the keyword arguments of a `CharacterController`.

        They are in Blender units, and so is `gravity`.
        """
        options = asdict(self)
        options |= {name: options[name] / meters_per_unit for name in _IN_METERS}
        options["radius"], options["height"] = self.capsule(meters_per_unit)
        options["gravity"] = gravity * options.pop("gravity_scale")
        if not options.pop("use_push_limit"):
            options["push_strength"] = None
        return options


@dataclass(frozen=True, eq=False)
class Placement:
    """Where a character starts, in the world."""

    feet: Array
    yaw: float  # in radians; 0 faces +Y, and positive turns left
    size: tuple[float, float, float] | None = None  # the size of its meshes' AABB, if it has any


def yaw_towards(x: float, y: float) -> float:
    return math.atan2(-x, y)
