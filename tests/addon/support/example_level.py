"""The example level, and the route that completes it."""

import runpy
from pathlib import Path

SCRIPT = Path(__file__).parents[3] / "examples" / "shots" / "level.py"
# Each leg holds a direction, or none, until the feet pass a value along an axis.
ROUTE = [
    ("forward", 1, 7.2),  # onto the seesaw
    ("forward", 1, 13.7),  # through the bush
    ("right", 0, 4),  # to the key
    ("left", 0, 0.4),
    ("forward", 1, 24.6),  # through the door, and onto the lift
    (None, 2, 3),
    ("forward", 1, 29.5),
]
INPUTS = {"forward": {"forward": 1}, "right": {"right": 1}, "left": {"right": -1}, None: {}}


def build():
    runpy.run_path(str(SCRIPT))


def has_passed(feet, leg):
    way, axis, value = leg
    return feet[axis] < value if way == "left" else feet[axis] > value
