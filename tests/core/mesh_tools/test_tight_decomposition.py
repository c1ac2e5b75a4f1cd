"""Tight parts: how closely they follow teeth, bores and wire, and which meshes need them."""

import numpy as np
import pytest

from benchmarks import mechanisms, props
from benchmarks.decomposition import offsets
from velora_core import MeshCollider, Quat, RigidBody, decompose, has_mating_features

from ..support.scenes import run, world_with

TURN = Quat(0.3, -0.5, 0.1, 0.8).normalized()


def imported(mesh):
    """Rotated, far from the origin, in single precision, and with no vertex shared."""
    points = np.array([TURN.rotate(point) for point in mesh[0]]) + np.array([3, 2, 1])
    points = points.astype(np.float32).astype(float)[mesh[1]].reshape(-1, 3)
    return points, np.arange(len(points)).reshape(-1, 3)


def tight(mesh, max_parts=1024):
    return decompose(*mesh, max_parts=max_parts, tight=True)


def dimpled_ball():
    """With six hemispherical pits."""
    angles = np.linspace(0, np.pi, 49)
    points, triangles = props.lathe(np.stack([np.sin(angles), -np.cos(angles)], axis=1), 96)
    squared = 2 - 2 * np.abs(points).max(axis=1, keepdims=True)
    return points * (1 - np.sqrt(np.maximum(0.2**2 - squared, 0))), triangles


# A mesh, the width of its tooth gaps, bore or wire, and the most parts that it should need.
MATING = {
    "gear": (mechanisms.gear(24, 0.02), 0.031, 36),
    "imported gear": (imported(mechanisms.gear(24, 0.02)), 0.031, 48),
    "watch gear": (mechanisms.gear(12, 0.0002), 0.00031, 24),
    "gear with a hub": (mechanisms.gear(12, 0.02, bore=0.03, hub=0.06), 0.031, 128),
    "thin gear with a hub": (mechanisms.gear(40, 0.02, hub=0.22, face=0.5), 0.031, 64),
    "helical gear": (mechanisms.gear(12, 0.02, helix=0.3), 0.031, 160),
    "internal gear": (mechanisms.internal_gear(36, 0.02), 0.031, 320),
    "rack": (mechanisms.rack(20, 0.02), 0.031, 21),
    "ring": (mechanisms.link(0.05), 0.025, 32),
    "imported oval link": (imported(mechanisms.link(0.05, 0.06)), 0.025, 64),
    "square link": (mechanisms.link(0.05, 0.06, sides=4), 0.025, 50),
    "hook": (mechanisms.hook(0.05), 0.02, 96),
}


@pytest.mark.parametrize("name", MATING)
def test_parts_stand_outside_by_at_most_a_fiftieth_of_a_feature(name):
    mesh, width, most = MATING[name]
    found = tight(mesh)
    outside = offsets(mesh, found.colliders(), width / 4) / width
    assert outside.max() < 0.02
    assert np.percentile(outside, 2) > -0.1
    assert len(found.colliders()) <= most


@pytest.mark.parametrize("name", [name for name in MATING if name != "hook"])
def test_holes_and_teeth_are_mating_features(name):
    assert has_mating_features(*MATING[name][0])


@pytest.mark.parametrize("mesh", [dimpled_ball(), props.knobbly(48), props.thick_bin()])
def test_pits_lumps_and_hollows_are_not(mesh):
    assert not has_mating_features(*mesh)


@pytest.mark.parametrize("stretch", [0, 0.06])
@pytest.mark.parametrize("mirror", [(-1, 1, 1), (1, -1, 1)])
def test_the_capsules_of_a_link_are_as_symmetric_as_it_is(stretch, mirror):
    centers = np.array([each.position for each in tight(mechanisms.link(0.05, stretch)).capsules])
    distances = np.linalg.norm(centers[:, None] - centers * mirror, axis=2)
    assert distances.min(axis=1).max() < 1e-9


def test_a_wire_with_a_square_section_gets_no_capsules():
    assert not tight(mechanisms.link(0.05, sides=4)).capsules


@pytest.mark.parametrize("most", [1, 2, 5, 40])
@pytest.mark.parametrize("mesh", [props.cup(), props.chair(), props.sheet_bowl(12)])
def test_capsules_count_towards_the_most_parts(mesh, most):
    assert 1 <= len(tight(mesh, most).colliders()) <= most


@pytest.mark.parametrize("seed", range(8))
def test_a_crumpled_ring_and_a_tangle_are_accepted(seed):
    random = np.random.default_rng(seed)
    points, triangles = mechanisms.link(1, segments=12, sides=6)
    points = points + random.normal(scale=2.0 ** (seed - 8), size=points.shape)
    assert tight((points, triangles), 64).parts
    assert tight((points, random.random((60, len(points))).argsort(axis=1)[:, :3]), 64).parts


def test_the_same_mesh_gives_the_same_bits():
    first, second = (tight(props.cup()) for _ in range(2))
    assert [p.vertices.tobytes() for p in first.parts] == [
        p.vertices.tobytes() for p in second.parts
    ]
    assert [each.position for each in first.capsules] == [each.position for each in second.capsules]


@pytest.mark.parametrize(
    ("bore", "clearance", "sides", "shaft_sides"),
    [(0.4, 0.01, 32, 32), (0.1, 0.01, 48, 64), (0.1, 0.03, 24, 24)],
)
def test_a_faceted_wheel_spins_on_a_triangle_mesh_shaft(bore, clearance, sides, shaft_sides):
    rim, radius = bore + 0.5, bore * (1 - clearance)
    section = [(bore, -0.05), (rim, -0.05), (rim, 0.05), (bore, 0.05), (bore, -0.05)]
    parts = tight(props.lathe(section, sides)).colliders()
    wheel = RigidBody(collider=parts, friction=0, angular_velocity=(0, 0, 5), angular_drag=0)
    shaft = props.lathe([(0, -1), (radius, -1), (radius, 1), (0, 1)], shaft_sides)
    run(world_with(MeshCollider(*shaft, friction=0), wheel), 1)
    assert 3.75 < wheel.angular_velocity.z <= 5  # each facet that it passes is a slight impact
