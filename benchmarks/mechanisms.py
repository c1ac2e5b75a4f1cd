"""Meshes that fit together: gears, racks, links and hooks, each as positions and triangles."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .props import Mesh

Rows = NDArray[np.float64]

PRESSURE_ANGLE = math.radians(20)


def around(count: int) -> Rows:
    return np.arange(count) * math.tau / count


def loft(loops: Any, is_closed: bool = True) -> Mesh:
    """The surface through a row of loops, wound outwards. If it is open, its ends are capped."""
    loops = np.asarray(loops, dtype=float)
    if not is_closed:
        first, last = (np.broadcast_to(end.mean(axis=0), end.shape) for end in loops[[0, -1]])
        loops = np.array([first, *loops, last])
    here = np.arange(loops.size // 3).reshape(loops.shape[:2])
    after = np.roll(here, -1, axis=0)
    quads = np.stack([here, after, np.roll(after, -1, axis=1), np.roll(here, -1, axis=1)], axis=2)
    triangles = quads[: None if is_closed else -1][..., [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    points = loops.reshape(-1, 3)
    a, b, c = points[triangles.T]
    return points, triangles if (a * np.cross(b, c)).sum() > 0 else triangles[:, ::-1]


def gear_outline(teeth: int, module: float, thickness: float = 0.96) -> tuple[Rows, Rows]:
    """The radii and angles of involute teeth, the first along x.

    `thickness` is a tooth's share of half the pitch, so what it lacks of 1 is backlash.
    """
    pitch = module * teeth / 2
    base, root = pitch * math.cos(PRESSURE_ANGLE), pitch - 1.25 * module
    radii = np.array([root, *np.linspace(max(base, root + 0.3 * module), pitch + module, 4)])
    rolled = np.arccos(np.minimum(1, base / radii))
    half = thickness * math.pi / 2 / teeth + math.tan(PRESSURE_ANGLE) - PRESSURE_ANGLE
    halves = half - (np.tan(rolled) - rolled)
    angles = around(teeth)[:, None] + np.concatenate([-halves, halves[::-1]])
    return np.tile([*radii, *radii[::-1]], teeth), angles.ravel()


def _loop(radii: Any, angles: Rows, z: Any) -> Rows:
    return np.stack([radii * np.cos(angles), radii * np.sin(angles), z + 0 * angles], axis=1)


def gear(
    teeth: int, module: float, bore: float = 0, hub: float = 0, helix: float = 0, face: float = 4
) -> Mesh:
    """A gear about z. `bore` and `hub` are radii, `helix` an angle, and `face` is in modules."""
    radii, angles = gear_outline(teeth, module)
    half, twist = face * module / 2, 2 * math.tan(helix) / (module * teeth)
    heights = np.linspace(-half, half, 7 if helix else 2)
    loops = [_loop(radii, angles + twist * z, z) for z in heights]
    # A loop just under the teeth leads over to an even circle.
    under = [_loop(0.97 * radii.min(), angles + twist * z, z) for z in (-half, half)]
    loops = [under[0], *loops, under[1]] if bore or hub else loops
    even = around(len(angles)) + angles[0]
    top = 2 * half if hub else half
    if hub:
        loops += [_loop(hub, even + twist * half, z) for z in (half, top)]
    if bore:
        loops += [_loop(bore, even + twist * half, top), _loop(bore, even - twist * half, -half)]
    return loft(loops, is_closed=bool(bore))


def internal_gear(teeth: int, module: float) -> Mesh:
    """A ring about z with a gap between its teeth along x."""
    radii, angles = gear_outline(teeth, module, 1.08)
    radii, rim = radii + 0.25 * module, module * (teeth / 2 + 4)
    corners = [(radii, -2), (radii, 2), (rim, 2), (rim, -2)]
    return loft([_loop(radius, angles, z * module) for radius, z in corners])


def rack(teeth: int, module: float) -> Mesh:
    """Its pitch line is the x axis, and its teeth point along y. A gap is at the origin."""
    slope, half = math.tan(PRESSURE_ANGLE), 0.96 * math.pi / 4
    tooth = [(-half - 1.25 * slope, -1.25), (slope - half, 1), (half - slope, 1)]
    tooth.append((half + 1.25 * slope, -1.25))
    top = [(x + math.pi * (n - teeth // 2 + 0.5), y) for n in range(teeth) for x, y in tooth]
    loops = [[(x, y, -2), (x, y, 2), (x, -4, 2), (x, -4, -2)] for x, y in top]
    return loft(np.array(loops) * module, is_closed=False)


def wire(path: Sequence[Any], radius: float, sides: int = 12, is_closed: bool = True) -> Mesh:
    """A round tube along a path of x, y and z that runs mostly in the xy plane."""
    centers = np.asarray(path, dtype=float)
    steps = np.roll(centers, -1, axis=0) - centers
    steps /= np.linalg.norm(steps, axis=1, keepdims=True)
    before = np.roll(steps, 1, axis=0)
    if not is_closed:
        steps[-1], before[0] = steps[-2], steps[0]
    out = np.cross(steps + before, (0, 0, 1))
    out /= np.linalg.norm(out, axis=1, keepdims=True)
    turn = around(sides)[:, None]
    offsets = out[:, None] * np.cos(turn) + np.sin(turn) * (0, 0, 1)
    return loft(centers[:, None] + radius * offsets, is_closed)


def link(radius: float, stretch: float = 0, segments: int = 48, sides: int = 12) -> Mesh:
    """A ring about z, of wire with a quarter of its radius. Its halves are `stretch` apart in x."""
    path = _loop(radius, around(segments) + (math.pi / segments if stretch else 0), 0)
    path[:, 0] += np.copysign(stretch / 2, path[:, 0])
    return wire(list(path), radius / 4, sides)


def hook(radius: float) -> Mesh:
    """An S in the xy plane, whose two bends are centred at x = -radius and x = radius."""
    half = _loop(radius, np.linspace(math.pi, -math.pi / 2, 25)[1:], 0) + np.array([radius, 0, 0])
    return wire([*-half[::-1], (0, 0, 0), *half], radius / 5, is_closed=False)
