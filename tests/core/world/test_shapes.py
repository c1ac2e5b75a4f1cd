"""Mass properties, and hulls of awkward clouds."""

import itertools
import math

import numpy as np
import pytest

from velora_core import (
    BoxCollider,
    CapsuleCollider,
    ConeCollider,
    ConvexCollider,
    CylinderCollider,
    MassProperties,
    Quat,
    RigidBody,
    SphereCollider,
)

from ..support.scenes import box_mesh, floor, run, world_with

# Each shape's radius at height y, for a height of 2.
PROFILES = [
    (lambda: SphereCollider(1), lambda y: np.sqrt(1 - y * y)),
    (lambda: CylinderCollider(0.4, 2), lambda y: 0.4 + 0 * y),
    (lambda: ConeCollider(0.4, 2), lambda y: 0.2 * (1 - y)),
    (lambda: CapsuleCollider(0.4, 2), lambda y: np.sqrt(0.16 - np.maximum(abs(y) - 0.6, 0) ** 2)),
]


@pytest.mark.parametrize(("make", "profile"), PROFILES)
def test_round_shapes_weigh_what_their_slices_add_up_to(make, profile):
    y = np.linspace(-1, 1, 200_001)[1::2]
    squared = profile(y) ** 2
    slices = 1000 * math.pi * squared * 2 / len(y)
    center = slices @ y / slices.sum()
    across = slices @ (squared / 4 + (y - center) ** 2)
    found = RigidBody(collider=make()).mass_properties
    assert found.mass == pytest.approx(slices.sum(), rel=1e-7)
    assert found.center == pytest.approx((0, center, 0), abs=1e-7)
    assert np.array(found.inertia) == pytest.approx(
        np.diag([across, slices @ squared / 2, across]), rel=1e-7
    )


@pytest.mark.parametrize(("axis", "center"), [("x", (-0.5, 0, 0)), ("z", (0, 0, -0.5))])
def test_a_cone_points_along_its_axis(axis, center):
    assert RigidBody(collider=ConeCollider(1, 2, axis=axis)).center_of_mass == pytest.approx(center)


def test_a_box_its_hull_its_mesh_and_its_halves_agree():
    turn, place = Quat.from_axis_angle((1, 2, 3), 0.7), (5, -3, 1)
    corners, triangles = box_mesh(2, 4, 6)
    moved = [turn.rotate(corner) + place for corner in corners]
    axes = np.array([turn.rotate(axis) for axis in np.eye(3)])
    halves = [
        BoxCollider(1, 4, 6, position=turn.rotate((x, 0, 0)) + place, rotation=turn)
        for x in (-0.5, 0.5)
    ]
    for found in (
        RigidBody(
            collider=BoxCollider(2, 4, 6, position=place, rotation=turn), density=1
        ).mass_properties,
        RigidBody(collider=ConvexCollider(moved), density=1).mass_properties,
        RigidBody(collider=halves, mass=48).mass_properties,
        MassProperties.from_mesh(moved, triangles, density=1),
    ):
        assert found.mass == pytest.approx(48)
        assert found.center == pytest.approx(place)
        assert np.array(found.inertia) == pytest.approx(axes.T @ np.diag([208, 160, 80]) @ axes)


def test_mass_defaults():
    assert RigidBody().mass == 1
    assert RigidBody(collider=BoxCollider(1, 2, 1)).mass == 2000
    assert (
        RigidBody(collider=[BoxCollider(), BoxCollider(5, 5, 5, trigger=True)], density=3).mass == 3
    )


def test_a_hull_keeps_only_the_corners_of_a_repeated_lattice():
    lattice = np.array(list(itertools.product(np.linspace(0, 1, 9), repeat=3)))
    hull = ConvexCollider(np.tile(lattice, (3, 1)))
    assert hull.volume == pytest.approx(1)
    assert sorted(map(tuple, hull.vertices)) == list(itertools.product((0, 1), repeat=3))


@pytest.mark.parametrize("seed", range(30))
def test_a_hull_reaches_as_far_as_its_cloud_in_every_direction(seed):
    rng = np.random.default_rng(seed)
    cloud = rng.normal(size=(rng.integers(4, 400), 3))
    if seed % 2:
        cloud = np.round(cloud * 2)
    cloud *= 10.0 ** -(rng.integers(0, 10, 3) ** (seed % 3 > 0)) * 1e4
    cloud = cloud @ np.linalg.qr(rng.normal(size=(3, 3)))[0]
    cloud = (cloud / np.ptp(cloud, axis=0).max() + rng.normal(size=3)).astype(np.float32)
    hull = ConvexCollider(cloud)
    directions = rng.normal(size=(3, 300))
    assert (hull.vertices @ directions).max(axis=0) == pytest.approx(
        (cloud @ directions).max(axis=0), abs=1e-5
    )
    assert np.array_equal(ConvexCollider(hull.vertices).vertices, hull.vertices)
    body = RigidBody(position=(0, 4, 0), collider=hull, mass=1)
    run(world_with(floor(), body), 5)
    assert min(
        body.position.y + body.rotation.rotate(point).y for point in hull.vertices
    ) == pytest.approx(0, abs=0.002)


def test_a_dense_hull_has_the_volume_of_its_ball():
    points = np.random.default_rng(1).normal(size=(30_000, 3))
    hull = ConvexCollider(points / np.linalg.norm(points, axis=1, keepdims=True))
    assert hull.volume == pytest.approx(4 / 3 * math.pi, rel=0.001)


@pytest.mark.parametrize(
    "points",
    [[(0, 0, 0), (1, 0, 0)], [(0, 0, 0), (1, 0, 0), (0, 0, 1)], [(x, x, x) for x in range(5)]],
)
def test_a_hull_with_no_volume_weighs_one_kilogram(points):
    body = RigidBody(collider=ConvexCollider(points))
    assert (body.collider.volume, body.mass) == (0, 1)
    assert body.center_of_mass == pytest.approx(np.mean(points, axis=0))
