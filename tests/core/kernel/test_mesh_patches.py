"""Cylinders and dense hulls on meshes whose triangles are smaller than they are."""

import math

import numpy as np
import pytest

from velora_core import ConvexCollider, CylinderCollider, MeshCollider, Quat, RigidBody

from ..support.scenes import G, any_rotation, energy, grid, run, run_until_asleep, steps, world_with


def bumps(x, z):
    return 0.05 * np.sin(5 * x) * np.sin(4 * z) + 0.12 * (x * x + z * z)


def surface_points(name, rng):
    """A collider, and points all over it."""
    if isinstance(name, int):
        points = rng.normal(size=(name, 3))
        points *= (0.3, 0.15, 0.2) / np.linalg.norm(points, axis=1, keepdims=True)
        return ConvexCollider(points), points
    radius, height = {"barrel": (0.2, 0.5), "wheel": (0.3, 0.06), "log": (0.06, 0.8)}[name]
    turn = np.linspace(0, math.tau, 120)
    rings = [(radius, y) for y in np.linspace(-0.5, 0.5, 30) * height]
    rings += [(r, y * height) for r in np.linspace(0, radius, 12) for y in (-0.5, 0.5)]
    points = [(r * math.cos(t), y, r * math.sin(t)) for r, y in rings for t in turn]
    return CylinderCollider(radius, height), np.array(points)


def height_of_mesh(heights, size, x, z):
    """The exact height of `grid`'s triangles."""
    u, v = ((np.array([x, z]) / size + 0.5) * (len(heights) - 1))[:]
    i, j = u.astype(int), v.astype(int)
    u, v = u - i, v - j
    middle = np.where(u > v, heights[i + 1, j], heights[i, j + 1])
    first, last = heights[i, j], heights[i + 1, j + 1]
    return first + (middle - first) * np.maximum(u, v) + (last - middle) * np.minimum(u, v)


@pytest.mark.parametrize("scale", [0.05, 1])
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", ["barrel", "wheel", "log", 100, 600])
def test_it_tumbles_over_bumps_without_sinking_or_gaining_energy(name, seed, scale):
    rng, cells, size = np.random.default_rng(seed), 48, 6
    vertices, triangles = grid(cells, size, bumps)
    collider, points = surface_points(name, rng)
    if isinstance(name, int):
        collider = ConvexCollider(points * scale)
    else:
        collider = CylinderCollider(collider.radius * scale, collider.height * scale)
    start = np.array([1.2, 0.8, 0.3 * seed]) * scale
    body = RigidBody(position=start, rotation=any_rotation(rng), collider=collider)
    world = world_with(MeshCollider(vertices * scale, triangles), body, gravity=G * scale)
    most, heights = energy(world), vertices[:, 1].reshape(cells + 1, -1)
    for _ in range(40):
        run(world, 0.1)
        axes = np.array([body.rotation.rotate(axis) for axis in np.eye(3)])
        x, y, z = (np.array(body.position) / scale + points @ axes).T
        assert (height_of_mesh(heights, size, x, z) - y).max() < 0.003
        assert energy(world) < most + 0.002 * body.mass * G * scale**2
        most = min(most, energy(world))
    assert run_until_asleep(world, 30)


@pytest.mark.parametrize("cells", [20, 200])
def test_a_cylinder_rolls_down_a_fine_slope_at_two_thirds_of_g_sin(cells):
    slope, surface = 0.1, {"friction": 1, "rolling_resistance": 0}
    tilt = Quat.from_axis_angle((0, 0, 1), -slope)
    shape = CylinderCollider(0.3, 0.5, axis="z", **surface)
    body = RigidBody(position=tilt.rotate((-1, 0.3, 0.03)), collider=shape, angular_drag=0)
    world = world_with(MeshCollider(*grid(cells, 6), rotation=tilt, **surface), body)
    run(world, 2)
    assert body.velocity.length() == pytest.approx(2 * 2 / 3 * G * math.sin(slope), rel=0.01)
    assert body.position.z == pytest.approx(0.03, abs=0.002)


def test_a_disc_slides_flat_over_a_fine_floor_as_far_as_friction_allows():
    shape = CylinderCollider(0.2, 0.02, friction=0.25)
    body = RigidBody(position=(-1, 0.01, 0.03), velocity=(2, 0, 0), collider=shape)
    world = world_with(MeshCollider(*grid(80, 6), friction=0.25), body)
    assert max(abs(body.position.y - 0.01) for _ in steps(world, 1.5)) < 2e-4
    assert body.position.x + 1 == pytest.approx(2**2 / (2 * 0.25 * G), rel=0.01)
