"""Earth's gravity, and the cases in which the scene's is not what the user is likely to expect."""

import math

from .description import Environment
from .problems import Problem

EARTH_GRAVITY = 9.81  # in m/s², and the default of a scene


def player_gravity(environment: Environment) -> tuple[float, list[Problem]]:
    """Return the player's downward acceleration in Blender units, and any notices about it.

    Earth's gravity is used where the scene's would make walking impossible.
    """
    z = environment.gravity[2]
    earth = EARTH_GRAVITY / environment.meters_per_unit
    if z >= 0:
        cause = "The scene's gravity does not point down, so the player falls as on Earth."
        return earth, [Problem("NOTICE", (), cause, "Turn Gravity on, with a negative Z.")]
    if notices := unscaled_gravity(environment, "The player falls as on Earth, but nothing else."):
        return earth, notices
    return -z, []


def unscaled_gravity(environment: Environment, effect: str) -> list[Problem]:
    """Blender leaves its gravity at 9.81 units when the unit scale changes. Return any notice."""
    (x, y, z), meters = environment.gravity, environment.meters_per_unit
    is_default = not (x or y) and math.isclose(-z, EARTH_GRAVITY, rel_tol=1e-5)
    if not is_default or abs(meters - 1) < 0.01:
        return []
    cause = f"At this unit scale the scene's gravity is {-z * meters:.3g} m/s². {effect}"
    return [Problem("NOTICE", (), cause, "Set the scene's Gravity to -9.81 m/s².", "EARTH_GRAVITY")]
