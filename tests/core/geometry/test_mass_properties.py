"""Mass properties, against formulas and brute force."""

import itertools
import math

import numpy as np
import pytest

from velora_core import (
    BoxCollider,
    CapsuleCollider,
    ConeCollider,
    CylinderCollider,
    InvalidMassError,
    InvalidMeshError,
    InvalidValueError,
    MassProperties,
    Quat,
    RigidBody,
    SphereCollider,
    World,
    world_from_json,
)

from ..support.scenes import box_mesh

CORNERS, TRIANGLES = box_mesh(2, 4, 6)
BOX = MassProperties(48, (0, 0, 0), np.diag([208, 160, 80]))
TURN = Quat.from_axis_angle((1, 2, 3), 0.7)


def assert_same(found, expected, within=1e-12):
    assert found.mass == pytest.approx(expected.mass, rel=within)
    assert found.center == pytest.approx(expected.center, abs=within)
    inertia = np.array(expected.inertia)
    assert np.array(found.inertia) == pytest.approx(inertia, abs=within * inertia.max())


def test_a_box_by_mass_by_density_and_by_default():
    assert_same(MassProperties.box(2, 4, 6, mass=48), BOX)
    assert_same(MassProperties.box(2, 4, 6, density=1), BOX)
    assert_same(MassProperties.box(2, 4, 6), BOX.with_mass(48_000))


@pytest.mark.parametrize(
    ("solid", "profile"),
    [
        (MassProperties.sphere(1), lambda y: 1 - y * y),
        (MassProperties.cylinder(0.4, 2), lambda y: 0.16 + 0 * y),
        (MassProperties.cone(0.4, 2), lambda y: (0.2 * (1 - y)) ** 2),
        (MassProperties.capsule(0.4, 2), lambda y: 0.16 - np.maximum(abs(y) - 0.6, 0) ** 2),
    ],
)
def test_round_solids_equal_a_stack_of_discs(solid, profile):
    y = np.linspace(-1, 1, 200_001)[1::2]
    squared = profile(y)
    discs = 1000 * math.pi * squared * 2 / len(y)
    center = discs @ y / discs.sum()
    across = discs @ (squared / 4 + (y - center) ** 2)
    inertia = np.diag([across, discs @ squared / 2, across])
    assert_same(solid, MassProperties(discs.sum(), (0, center, 0), inertia), 1e-8)


@pytest.mark.parametrize(
    ("kind", "sizes"),
    [
        (BoxCollider, (0.3, 0.7, 1.1)),
        (SphereCollider, (0.3,)),
        (CapsuleCollider, (0.3, 1.7)),
        (CylinderCollider, (0.3, 1.7)),
        (ConeCollider, (0.3, 1.7)),
    ],
)
def test_solids_agree_with_their_colliders(kind, sizes):
    make = getattr(MassProperties, kind.shape)
    assert make(*sizes) == RigidBody(collider=kind(*sizes)).mass_properties
    for axis in "xz" if len(sizes) == 2 else "":
        body = RigidBody(collider=kind(*sizes, axis=axis), mass=3)
        assert_same(make(*sizes, axis=axis, mass=3), body.mass_properties)


def test_ballast_moves_the_centre_and_adds_by_parallel_axes():
    found = MassProperties.combine([BOX, MassProperties.point(16, (0, -4, 0))])
    assert_same(found, MassProperties(64, (0, -1, 0), np.diag([208 + 192, 160, 80 + 192])))


def test_a_lone_point_cannot_be_dynamic():
    with pytest.raises(InvalidMassError, match="inertia of a dynamic body"):
        RigidBody(mass_properties=MassProperties.point(2, (1, 2, 3)))


def test_points_and_dumbbells_are_simulated_saved_and_loaded():
    point = MassProperties.point(2, (1, 2, 3))
    dumbbell = MassProperties.combine([point, MassProperties.point(2)])
    world = World()
    world.add(RigidBody(mass_properties=point, kinematic=True))
    body = world.add(RigidBody(mass_properties=dumbbell, angular_velocity=(2, -1, 0)))
    for _ in range(60):
        world.step_once()
    assert body.angular_velocity == pytest.approx((2, -1, 0), abs=0.01)
    loaded = world_from_json(world.to_json())
    assert [body.mass_properties for body in loaded.bodies] == [point, dumbbell]


def test_cells_equal_their_cubes_combined_in_any_order():
    centers = np.random.default_rng(1).normal(size=(40, 3))
    cube = MassProperties.box(0.2, 0.2, 0.2, density=7)
    found = MassProperties.from_cells(centers, 0.2, density=7)
    assert_same(found, MassProperties.combine(cube.placed(center) for center in centers))
    assert MassProperties.from_cells(centers[::-1], 0.2, density=7) == found


def test_principal_axes_undo_a_rotation():
    turned = BOX.placed((1, 2, 3), TURN)
    assert turned.principal_moments == pytest.approx((80, 160, 208), rel=1e-13)
    a, b, c = turned.principal_axes
    assert a.cross(b) == pytest.approx(c)
    for axis, own in zip((a, b, c), np.eye(3)[::-1], strict=True):
        assert abs(axis.dot(TURN.rotate(own))) == pytest.approx(1)
    assert MassProperties.point(1).principal_moments == (0, 0, 0)


def test_plates_and_rods_are_possible_after_rounding():
    assert MassProperties(1, (0, 0, 0), np.diag([0.0833, 0.167, 0.0833])).mass == 1
    rng = np.random.default_rng(2)
    for moments in [(1, 2, 3), (0, 1, 1)] * 50:
        turned = MassProperties(1, (0, 0, 0), np.diag(moments)).placed(rotation=rng.normal(size=4))
        found = MassProperties(1, (0, 0, 0), np.float32(turned.inertia))
        assert found.principal_moments == pytest.approx(moments, abs=1e-6)


def test_a_seam_with_rounding_error_is_closed():
    soup = CORNERS[TRIANGLES.ravel()] + np.random.default_rng(3).uniform(-1e-7, 1e-7, (36, 3))
    assert_same(MassProperties.from_mesh(soup, density=1), BOX, 1e-6)
    with pytest.raises(InvalidMeshError, match="36 boundary edges"):
        MassProperties.from_mesh(soup, weld_tolerance=0)


def test_a_wide_gap_needs_a_wide_tolerance():
    soup = CORNERS[TRIANGLES.ravel()]
    soup[:6, 1] += 0.001
    with pytest.raises(InvalidMeshError, match="8 boundary edges"):
        MassProperties.from_mesh(soup)
    assert_same(MassProperties.from_mesh(soup, density=1, weld_tolerance=0.002), BOX, 1e-3)


def test_a_closed_foil_is_not_welded_flat():
    assert MassProperties.from_mesh(*box_mesh(1000, 1e-4, 1000)).mass == pytest.approx(1e5)


ONE_FLIPPED = np.vstack([TRIANGLES[:1, ::-1], TRIANGLES[1:]])


@pytest.mark.parametrize("triangles", [TRIANGLES[2:], TRIANGLES[:, ::-1], ONE_FLIPPED])
def test_a_faulty_mesh_is_estimated_when_allowed(triangles):
    found = MassProperties.from_mesh(CORNERS, triangles, density=1, allow_open_mesh=True)
    assert_same(found, BOX)


def test_an_open_plank_keeps_its_thickness():
    corners, triangles = box_mesh(3, 0.01, 0.2)
    found = MassProperties.from_mesh(corners, triangles[2:], allow_open_mesh=True)
    assert_same(found, MassProperties.box(3, 0.01, 0.2))


def test_a_sound_mesh_stays_exact_when_open_ones_are_allowed():
    turned = [TURN.rotate(corner) for corner in CORNERS]
    found = MassProperties.from_mesh(turned, TRIANGLES, mass=48, allow_open_mesh=True)
    assert_same(found, BOX.placed(rotation=TURN))


def test_a_separate_part_that_is_inside_out_is_noticed():
    corners = np.vstack([CORNERS, CORNERS / 2 + (11, 0, 0)])
    triangles = np.vstack([TRIANGLES, TRIANGLES[:, ::-1] + 8])
    with pytest.raises(InvalidMeshError, match="Part of the mesh is inside out"):
        MassProperties.from_mesh(corners, triangles)


@pytest.mark.parametrize(
    ("triangles", "options", "cause"),
    [
        (TRIANGLES[2:], {}, "4 boundary edges"),
        (TRIANGLES[:, ::-1], {}, "inside out"),
        (ONE_FLIPPED, {}, "winding disagrees at 3 edges"),
        (TRIANGLES, {"weld_tolerance": 100}, "no triangles"),
        (TRIANGLES[:2], {"allow_open_mesh": True}, "no volume"),
        ([(0, 1, 2), (2, 1, 0)], {}, "no volume"),
    ],
)
def test_bad_meshes(triangles, options, cause):
    with pytest.raises(InvalidMeshError, match=cause):
        MassProperties.from_mesh(CORNERS, triangles, **options)


@pytest.mark.parametrize(
    ("key", "value"), list(itertools.product(["mass", "density"], [0, -1, math.nan, math.inf, "1"]))
)
def test_bad_masses(key, value):
    with pytest.raises(InvalidMassError, match=key):
        MassProperties.sphere(1, **{key: value})


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: MassProperties.box(1, 1, 1, mass=1, density=1), "not both"),
        (lambda: MassProperties.box(1, 0, 1), "height"),
        (lambda: MassProperties.capsule(1, 1.5), "tip to tip"),
        (lambda: MassProperties.cone(1, 1, axis="w"), "axis"),
        (lambda: MassProperties.point(0), "mass"),
        (lambda: MassProperties.point(1, (1, 2)), "position"),
        (lambda: MassProperties.from_cells([], 1), "centers is empty"),
        (lambda: MassProperties.from_cells([(0, 0, 0)], -1), "cell_size"),
        (lambda: MassProperties.from_mesh(CORNERS, TRIANGLES, weld_tolerance=-1), "weld_tolerance"),
        (lambda: MassProperties.from_mesh(CORNERS, TRIANGLES, allow_open_mesh="no"), "allow_open"),
        (lambda: MassProperties.combine([BOX, 3]), "Each part"),
        (lambda: MassProperties.combine(BOX), "list"),
        (lambda: MassProperties(1, (0, 0, 0), np.diag([1, 1, 2.1])), "more than the sum"),
        (lambda: MassProperties(1, (0, 0, 0), [(2, 1, 0), (1, 2, 0), (0, 0, 1)]), "than the sum"),
        (lambda: MassProperties(1, (0, 0, 0), -np.eye(3)), "positive"),
    ],
)
def test_bad_input(make, cause):
    with pytest.raises(InvalidValueError, match=cause):
        make()


@pytest.mark.parametrize(
    ("moments", "is_possible"),
    [
        ((1, 2, 2.9), True),
        ((1, 2, 3), True),
        ((1, 2, 3.02), True),
        ((0, 1, 1), True),
        ((1, 2, 3.1), False),
        ((1, 1, 9), False),
        ((-0.1, 1, 1), False),
        ((-1, -1, -1), False),
    ],
)
def test_whether_an_inertia_is_possible_does_not_depend_on_how_it_is_turned(moments, is_possible):
    for turn in np.linalg.qr(np.random.default_rng(1).normal(size=(200, 3, 3)))[0]:
        inertia = turn @ np.diag(moments) @ turn.T
        if is_possible:
            MassProperties(1, (0, 0, 0), inertia)
        else:
            with pytest.raises(InvalidMassError):
                MassProperties(1, (0, 0, 0), inertia)
