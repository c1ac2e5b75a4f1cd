"""Heightfields. The tests that take each of `kit.FLOORS` cover flat and tilted ones too."""

import math

import numpy as np
import pytest

from velora_core import (
    BoxCollider,
    HeightfieldCollider,
    InvalidValueError,
    MeshCollider,
    RigidBody,
    World,
    world_from_json,
)

from ..support.scenes import (
    SHAPES,
    any_rotation,
    ball,
    crate,
    energy,
    lowest,
    path,
    run,
    shape,
    world_with,
)

HEIGHTS = [[0, 1, 4], [2, 7, 3]]


def hills(**options):
    z, x = np.mgrid[-20:21, -20:21] / 2
    heights = 0.4 * np.sin(x) * np.cos(1.3 * z) + 0.02 * (x * x + z * z)
    return HeightfieldCollider(heights, 0.5, **options)


def test_it_describes_its_grid():
    field = HeightfieldCollider(HEIGHTS, 2, cell_depth=3, thickness=5, position=(10, 0, 0))
    assert (field.rows, field.columns, field.width, field.depth) == (2, 3, 4, 3)
    assert (field.height_at(1, 2), field.point_at(1, 0)) == (3, (-2, 2, 1.5))
    assert (field.bounds.min, field.bounds.max) == ((8, -5, -1.5), (12, 7, 1.5))
    assert field.world_triangle(1) == ((10, 1, -1.5), (8, 2, 1.5), (10, 7, 1.5))
    assert field.surface_height(-1, 0) == pytest.approx(1.5)
    assert field.surface_height(2, 1.5) == 3
    assert field.surface_height(2.01, 0) is None


@pytest.mark.parametrize("axis", "xyz")
def test_its_triangles_its_heights_and_its_rays_agree(axis):
    field, up = hills(axis=axis), np.eye(3)["xyz".index(axis)]
    surface = field.to_geometry()
    assert (surface.vertex_normals() @ up > 0).all()
    assert surface.positions[45] == pytest.approx(field.point_at(1, 4))
    for index in range(0, field.triangle_count, 97):
        corners = surface.positions[surface.indices[index]]
        assert np.array(field.world_triangle(index)) == pytest.approx(corners)
        point = (0.2, 0.3, 0.5) @ corners
        assert field.surface_height(*point[up == 0]) == pytest.approx(point @ up)
        hit = field.raycast(point + 9 * up, -up)
        assert (hit.distance, hit.triangle) == (pytest.approx(9), index)


@pytest.mark.parametrize("name", SHAPES)
def test_a_body_tumbles_on_it_as_on_a_mesh_of_its_triangles(name):
    """The two list their triangles in different orders, and each impact magnifies that."""

    def places(ground):
        turn = any_rotation(np.random.default_rng(1))
        body = RigidBody(position=(4.1, 3, 2.2), rotation=turn, collider=shape(name))
        return path(world_with(ground, body), body, 1)

    assert places(hills()) == pytest.approx(places(MeshCollider(*hills().to_geometry())), abs=0.01)


@pytest.mark.parametrize("name", SHAPES)
def test_what_is_buried_comes_up_gently_and_rests_on_top(name):
    body = RigidBody(position=(0.3, -0.9, 0.1), collider=shape(name))
    world = world_with(HeightfieldCollider(np.zeros((9, 9))), body)
    assert path(world, body, 5)[:, 1].max() < 0.6
    assert lowest(body) == pytest.approx(0, abs=0.001)


def test_below_its_thickness_and_beside_it_there_is_nothing():
    under, beside = ball(y=-2.6), ball(4.6, 1)
    run(world_with(HeightfieldCollider(np.zeros((9, 9)), thickness=2), under, beside), 1)
    assert under.velocity == beside.velocity == pytest.approx((0, -9.81, 0))


@pytest.mark.parametrize(("overhang", "stays"), [(-0.05, True), (0.05, False)])
def test_a_crate_tips_off_its_border_as_off_a_ledge(overhang, stays):
    def places(ground):
        body = crate(4 + overhang)
        return path(world_with(ground, body), body, 1.6)

    on_field = places(HeightfieldCollider(np.zeros((9, 9))))
    assert (on_field[-1, 1] > 0.499) == stays
    assert on_field == pytest.approx(places(BoxCollider(8, 1, 8, position=(0, -0.5, 0))), abs=0.1)


def test_nothing_shot_at_it_goes_under_or_gains_energy():
    field, rng = hills(thickness=0), np.random.default_rng(5)
    for i in range(40):
        heading = np.array([rng.uniform(-0.3, 0.3), -1, rng.uniform(-0.3, 0.3)])
        body = RigidBody(
            position=(rng.uniform(-3, 3), 3, rng.uniform(-3, 3)),
            velocity=200 * heading,
            rotation=any_rotation(rng),
            collider=shape(SHAPES[i % len(SHAPES)], 0.1, i),
        )
        world = world_with(field.copy(), body)
        before = energy(world)
        for x, y, z in path(world, body, 0.1):
            height = field.surface_height(x, z)
            assert height is None or y > height - 0.05
        assert energy(world) < before


def test_a_kinematic_one_lifts_its_load():
    field = HeightfieldCollider(np.zeros((5, 5)), axis="z")
    world, body = World(up="z"), ball(0, 0, 0.5)
    world.add(RigidBody(collider=field, kinematic=True, velocity=(0, 0, 1)))
    run(world.add(body).world, 1)
    assert body.position.z == pytest.approx(1.5, abs=0.001)


def test_it_is_saved_once_and_resumes_bit_for_bit():
    field = hills(cell_depth=0.4, thickness=3)
    world = world_with(field, field.copy(position=(20, 0, 0)), crate(3, 2, 1), ball(19, 2))
    run(world, 1)
    record = world.to_json()
    loaded = world_from_json(record)
    for each in (world, loaded):
        run(each, 1)
    assert loaded.state_hash() == world.state_hash()
    assert len(record["geometries"]) == 1


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: HeightfieldCollider([[0, 1], [2]]), "one length"),
        (lambda: HeightfieldCollider([0, 1, 2, 3]), "rows of numbers"),
        (lambda: HeightfieldCollider([[0, 1]]), "1 by 2"),
        (lambda: HeightfieldCollider([[0, 1], [math.nan, 0]]), r"heights\[1\]\[0\]"),
        (lambda: HeightfieldCollider(HEIGHTS, 0), "cell_size"),
        (lambda: HeightfieldCollider(HEIGHTS, thickness=-1), "thickness"),
        (lambda: HeightfieldCollider(HEIGHTS).height_at(2, 0), "row"),
        (lambda: HeightfieldCollider(HEIGHTS).world_triangle(4), "index"),
        (lambda: RigidBody(collider=HeightfieldCollider(HEIGHTS)), "dynamic"),
    ],
)
def test_bad_input_is_refused(make, message):
    with pytest.raises(InvalidValueError, match=message):
        make()
