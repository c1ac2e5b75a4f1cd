"""Glue: where it bonds, how much it bears, and how a wall breaks."""

import math

import bmesh
import bpy
import numpy as np
import pytest

from velora_core import load_world

from ..support import kit
from ..support.jointed import G, brick_wall, select, voronoi_block


@pytest.fixture
def bonds(tmp_path):
    def exported():
        bpy.ops.velora.export_world(filepath=str(tmp_path / "level.json"))
        return load_world(tmp_path / "level.json").joints

    return exported


@pytest.mark.parametrize("gap", [0, 0.01, -0.02])
def test_a_bond_has_the_area_that_two_faces_share(bonds, gap):
    kit.box("Lower", use_glue=True)
    kit.box("Upper", (0.25, 0.5, 1 + gap), use_glue=True, glue_strength=30)
    (bond,) = bonds()
    assert (bond.area, bond.strength) == pytest.approx((0.75 * 0.5, 30_000), rel=1e-5)


@pytest.mark.parametrize("sunk", [0, 0.2])
def test_a_cube_bonds_to_a_flat_floor_with_its_underside(bonds, sunk):
    kit.floor()
    kit.box("Cube", (0, 0, 0.5 - sunk), use_glue=True)
    (bond,) = bonds()
    up = bond.body_a.world.up
    assert bond.area == pytest.approx(1)
    assert getattr(bond.body_a.point_to_world(bond.frame_a.position), up) == pytest.approx(
        -sunk / 2, abs=1e-6
    )
    normal = bond.body_a.vector_to_world(bond.frame_a.rotation.rotate((1, 0, 0)))
    assert getattr(normal, up) == pytest.approx(-1)


def test_turned_faces_share_an_octagon(bonds):
    kit.box("Lower", use_glue=True)
    kit.box("Upper", (0, 0, 1), use_glue=True).rotation_euler.z = math.pi / 4
    assert [bond.area for bond in bonds()] == pytest.approx([2 * (2**0.5 - 1)], rel=1e-5)


@pytest.mark.parametrize(
    ("place", "settings"),
    [((0, 0, 1.03), {}), ((1, 0, 1), {}), ((0, 0, 1), {"glue_group": 1})],
    ids=["too far", "edge to edge", "another group"],
)
def test_a_piece_that_sticks_to_nothing_gets_a_notice(bonds, place, settings):
    kit.box("Lower", use_glue=True)
    kit.box("Upper", place, use_glue=True, **settings)
    assert not bonds()
    assert "no face of its shape" in kit.problems_of("Upper")[0].cause


@pytest.mark.parametrize("shape", ["MESH", "PLANE", "BOX"])
@pytest.mark.parametrize("sunk", [0, 0.3])
def test_a_piece_sticks_to_any_ground_unless_told_not_to(bonds, shape, sunk):
    kit.floor(shape=shape)
    kit.box("Stuck", (0.1, 0, 0.5 - sunk), use_glue=True)
    kit.box("Loose", (3, 0, 0.5), use_glue=True, glue_to_static=False)
    assert [(bond.body_a.name, bond.area) for bond in bonds()] == [("Stuck", pytest.approx(1))]


def test_a_piece_sticks_to_the_floor_of_a_heightfields_valley(bonds):
    ground = kit.add("Valley", kit.made(bmesh.ops.create_grid, x_segments=4, y_segments=4, size=8))
    ground.velora.type, ground.velora.shape = "STATIC", "HEIGHTFIELD"
    for vertex in ground.data.vertices:
        vertex.co.z = {8: 3, -8: -3}.get(vertex.co.x, 0) if abs(vertex.co.y) < 5 else 3
    kit.box("Stuck", (0.1, 0, 0.5), use_glue=True)
    assert [bond.area for bond in bonds()] == [pytest.approx(1)]


def test_the_bonds_of_voronoi_cells_cover_their_inner_faces(bonds):
    seeds = np.random.default_rng(3).uniform(-0.9, 0.9, (30, 3))
    cells = voronoi_block(seeds, 2, (0, 0, 0))
    inner = sum(face.area for cell in cells for face in cell.data.polygons) - 6 * 4
    assert sum(bond.area for bond in bonds()) == pytest.approx(inner / 2, rel=0.002)


@pytest.mark.parametrize("meters", [1, 0.5])
@pytest.mark.parametrize("share", [0.9, 1.1])
def test_a_bond_bears_its_strength_times_its_area(scene, share, meters):
    scene.unit_settings.scale_length, scene.gravity = meters, (0, 0, -G / meters)
    kit.box("Ceiling", (0, 0, 1), (4, 4, 1), "STATIC")
    # A cube of water that hangs by its top pulls with its height times its weight for a volume.
    block = kit.box(use_glue=True, glue_strength=share * G * meters)
    assert (kit.position(block, 13)[2] < -0.5) == (share < 1)


def test_a_concave_piece_is_bonded_over_all_its_parts(bonds):
    kit.floor()
    outline = [(0, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2)]
    mesh = bpy.data.meshes.new("Corner")
    sides = [(i, (i + 1) % 6, (i + 1) % 6 + 6, i + 6) for i in range(6)]
    points = [(x, y, z) for z in (0, 1) for x, y in outline]
    mesh.from_pydata(points, [], [range(5, -1, -1), range(6, 12), *sides])
    kit.add("Corner", mesh, use_glue=True, shape="DECOMPOSED")
    assert [bond.area for bond in bonds()] == pytest.approx([3], rel=0.02)


def test_glue_selected_leaves_the_ground_static():
    floor, piece = kit.floor(), kit.box(type="NONE")
    select(floor, piece)
    bpy.ops.velora.glue(strength=50)
    assert (floor.velora.type, floor.velora.use_glue) == ("STATIC", False)
    assert (piece.velora.type, piece.velora.glue_strength) == ("DYNAMIC", 50)


def shoot_a_wall(frames):
    """The bricks' places at those frames. The ball strikes at frame 26."""
    kit.floor()
    names = [brick.name for brick in brick_wall(40, 25)]
    shot = {"use_release": True, "release_frame": 24, "initial_velocity": (0, 25, 0)}
    kit.ball("Ball", (0, -2, 2.5), 0.4, density=7800, **shot)
    return kit.matrices(frames, names)[..., :3, 3]


def test_a_wall_of_1000_pieces_stands_and_then_breaks_only_around_the_impact(scene):
    start, settled, before, after = shoot_a_wall([1, 12, 24, 48])
    assert np.abs(before - settled).max() < 1e-4
    is_far = np.linalg.norm(start - (0, 0, 2.5), axis=1) >= 2
    assert (np.linalg.norm(after - start, axis=1)[~is_far] > 0.2).sum() > 5
    assert np.abs(after - start)[is_far][:, [0, 2]].max() < 0.002
    bonded = np.linalg.norm(start[is_far, None] - start[is_far], axis=-1) < 0.45
    moved = (after - start)[is_far]
    assert np.linalg.norm(moved[:, None] - moved, axis=-1)[bonded].max() < 0.003
    (notice,) = [each for each in scene.velora.problems if "glue bonds broke" in each.cause]
    assert "frame 26" in notice.cause


def test_a_struck_wall_sways_by_under_two_centimetres():
    start, *later = shoot_a_wall([1, *range(28, 49, 4)])
    is_far = np.linalg.norm(start - (0, 0, 2.5), axis=1) >= 2
    assert np.linalg.norm(later - start, axis=-1)[:, is_far].max() < 0.02


def test_a_tall_wall_settles_by_under_a_millimetre():
    kit.floor()
    names = [brick.name for brick in brick_wall(10, 25)]
    start, settled = kit.matrices([1, 12], names)[..., :3, 3]
    assert np.abs(settled - start).max() < 1e-3


def test_no_bond_of_voronoi_cells_breaks_under_their_own_weight(scene):
    kit.floor()
    seeds = np.random.default_rng(3).uniform((-1, -0.1, 0), (1, 0.1, 3), (60, 3))
    voronoi_block(seeds, (2, 0.3, 3), (0, 0, 1.5))
    kit.go(12)
    assert scene.velora.problems == []


def test_a_wall_grows_with_its_parent(scene):
    kit.floor()
    bricks, parent = brick_wall(4, 4), kit.empty("Wall")
    for brick in bricks:
        brick.parent = parent
    bricks[5].rotation_euler.z = math.pi
    kit.key(parent, "scale", {2: (1, 1, 1), 12: (2, 2, 2)})
    kit.go(24)
    points = np.concatenate([kit.world_points(each) for each in bricks])
    assert np.ptp(points, axis=0) == pytest.approx((3.6, 0.4, 1.6), abs=0.005)
    assert not scene.velora.breaks


def test_one_glued_block_that_grows_lifts_the_one_above(scene):
    kit.floor()
    lower, upper = (kit.box("Block", (0, 0, z), use_glue=True) for z in (0.5, 1.5))
    kit.key(lower, "scale", {2: (1, 1, 1), 12: (1, 1, 2)})
    assert kit.position(upper, 24) == pytest.approx((0, 0, 2.5), abs=0.005)
    assert not scene.velora.breaks
