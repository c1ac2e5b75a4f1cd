"""Earth's gravity, and the cases in which the player uses it instead of the scene's."""

import math

from .description import Environment
from .problems import Problem

EARTH_GRAVITY = 9.81  # in m/s², and the default of a scene


def player_gravity(environment: Environment) -> tuple[float, list[Problem]]:
    """Return the player's downward acceleration in Blender units, and any notices about it.

    Earth's gravity is used where the scene's would make walking impossible.
    """
    x, y, z = environment.gravity
    earth = EARTH_GRAVITY / environment.meters_per_unit
    if z >= 0:
        cause = "The scene's gravity does not point down, so the player falls as on Earth."
        return earth, [Problem("NOTICE", (), cause, "Turn Gravity on, with a negative Z.")]
    # Blender leaves its gravity at 9.81 units when the unit scale changes.
    is_default = not (x or y) and math.isclose(-z, EARTH_GRAVITY, rel_tol=1e-5)
    if is_default and abs(earth / EARTH_GRAVITY - 1) > 0.01:
        cause = (
            f"At this unit scale the scene's gravity is {-z * environment.meters_per_unit:.3g} "
            "m/s². The player falls as on Earth, but nothing else does."
        )
        return earth, [Problem("NOTICE", (), cause, "Set the scene's Gravity to -9.81 m/s².")]
    return -z, []
