"""Builds the lines that show a joint's axes and limits, in the frame of its empty. No bpy."""

import math
from functools import lru_cache

import numpy as np

from .._model.joints import AXES_OF, LINEAR_AXES, JointSettings
from .._model.spatial import Array

AXIS_COLORS = ((1.0, 0.25, 0.3), (0.5, 0.85, 0.1), (0.2, 0.55, 1.0))
PLAIN_COLOR = (1.0, 0.75, 0.2)

_SEGMENTS = 32
_AXES = np.eye(3)
# These lengths are multiples of the empty's display size.
_RADIUS, _KNOB, _TICK = 1.5, 0.35, 0.3

_Stroke = tuple[Array, tuple[float, float, float]]  # a polyline and its colour


@lru_cache(maxsize=1024)
def glyph(kind: str, settings: JointSettings | None, size: float) -> tuple[Array, Array]:
    """Return line end points and their colours. If `settings` is None, no limits are drawn."""
    strokes: list[_Stroke] = [
        (_arc(axis, 0.0, math.tau, _KNOB * size, 4 if kind == "FIXED" else 12), PLAIN_COLOR)
        for axis in range(3)
    ]
    for name in AXES_OF.get(kind, ()):
        index, axis = "xyz".index(name[-1]), settings.axis(name) if settings else None
        if (axis is None and kind == "SIX_DOF") or (axis and axis.limits == (0, 0)):
            continue
        pin = np.outer((-_RADIUS, _RADIUS), _AXES[index]) * size
        if axis is None:
            lines = [pin]
        elif name in LINEAR_AXES:
            lines = _linear_limit_lines(index, axis.limits, size)
        else:
            arc = _angular_limit_arc(index, axis.limits, size, kind)
            lines = [arc] if kind == "SIX_DOF" else [pin, arc]
        strokes += [(line, AXIS_COLORS[index]) for line in lines]
    if kind == "CONE_TWIST" and settings and settings.use_swing_limit:
        strokes += [(line, PLAIN_COLOR) for line in _cone(settings, 2 * size)]
    ends = [np.stack([line[:-1], line[1:]], axis=1).reshape(-1, 3) for line, _ in strokes]
    colors = np.repeat([color for _, color in strokes], [len(each) for each in ends], axis=0)
    return np.concatenate(ends), colors


def _arc(axis: int, start: float, end: float, radius: float, segments: int = _SEGMENTS) -> Array:
    """Return the points of an arc about an axis.

    Angle zero lies on X (on Y for an arc about X), so that the swing arcs of a limb, which points
    along X, are centred on it.
    """
    zero = _AXES[int(axis == 0)]
    angles = np.linspace(start, end, segments + 1)[:, None]
    return np.asarray(
        radius * (np.cos(angles) * zero + np.sin(angles) * np.cross(_AXES[axis], zero))
    )


def _angular_limit_arc(
    axis: int, limits: tuple[float, float] | None, size: float, kind: str
) -> Array:
    is_twist = kind == "CONE_TWIST" or (kind == "SIX_DOF" and axis == 0)
    radius = size * _RADIUS * (0.5 if is_twist else 1.0)
    if limits is None:
        return _arc(axis, 0.0, math.tau, radius)
    return np.concatenate([np.zeros((1, 3)), _arc(axis, *limits, radius), np.zeros((1, 3))])


def _linear_limit_lines(axis: int, limits: tuple[float, float] | None, size: float) -> list[Array]:
    ends = np.outer(limits or (-3 * size, 3 * size), _AXES[axis])
    stop = _arc(axis, 0.0, math.tau, _TICK * size, 4)
    return [ends, *(end + stop for end in ends if limits)]


def _cone(settings: JointSettings, length: float) -> list[Array]:
    around = np.linspace(0.0, math.tau, _SEGMENTS + 1)
    about_x, about_y = settings.swing_x * np.cos(around), settings.swing_y * np.sin(around)
    angles = np.hypot(about_x, about_y)
    spread = np.sinc(angles / math.pi)
    rim = length * np.stack([about_y * spread, -about_x * spread, np.cos(angles)], axis=1)
    return [rim, *(np.array([np.zeros(3), point]) for point in rim[: -1 : _SEGMENTS // 8])]
