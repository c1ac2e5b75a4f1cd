"""Accelerates a character's horizontal velocity towards the velocity that its input asks for."""

import math

Pair = tuple[float, float]


def length_of(pair: Pair) -> float:
    """The length of a 2D vector. Unlike `math.hypot`, this gives the same bits everywhere."""
    return math.sqrt(pair[0] * pair[0] + pair[1] * pair[1])


def ease(
    velocity: Pair,
    desired: Pair,
    acceleration: float,
    deceleration: float,
    downhill: Pair,
    dt: float,
) -> tuple[float, float, float]:
    """The two components of the change of velocity over `dt`, and the lag fraction.

    The mean velocity over `dt` is the final velocity less the change times the lag fraction. Moving
    at that mean gives the same path at any step rate. The change never opposes a slide along
    `downhill`.
    """
    a, b = desired[0] - velocity[0], desired[1] - velocity[1]
    if (against := a * downhill[0] + b * downhill[1]) < 0:
        against /= downhill[0] * downhill[0] + downhill[1] * downhill[1]
        a, b = a - downhill[0] * against, b - downhill[1] * against
    needed = length_of((a, b))
    slowing = a * desired[0] + b * desired[1] < 0 or desired == (0, 0)
    max_change = (deceleration if slowing else acceleration) * dt
    if needed <= max_change:
        return a, b, 0.5 * needed / max_change if needed else 0.0
    return a * (max_change / needed), b * (max_change / needed), 0.5
