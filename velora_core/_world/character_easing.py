"""How a character's level velocity follows what is asked of it."""

import math

Pair = tuple[float, float]


def length_of(pair: Pair) -> float:
    """Unlike `math.hypot`, this gives the same bits everywhere."""
    return math.sqrt(pair[0] * pair[0] + pair[1] * pair[1])


def ease(
    velocity: Pair, wish: Pair, acceleration: float, deceleration: float, downhill: Pair, dt: float
) -> tuple[float, float, float]:
    """The change of velocity over `dt`, and the share of it that the mean velocity lacks.

    Moving by that mean gives the same path at any step rate. It never resists a slide `downhill`.
    """
    a, b = wish[0] - velocity[0], wish[1] - velocity[1]
    if (against := a * downhill[0] + b * downhill[1]) < 0:
        against /= downhill[0] * downhill[0] + downhill[1] * downhill[1]
        a, b = a - downhill[0] * against, b - downhill[1] * against
    needed = length_of((a, b))
    slowing = a * wish[0] + b * wish[1] < 0 or wish == (0, 0)
    most = (deceleration if slowing else acceleration) * dt
    if needed <= most:
        return a, b, 0.5 * needed / most if needed else 0.0
    return a * (most / needed), b * (most / needed), 0.5
