"""Each pattern gives closed pieces that fill the object, in the shapes of its material."""

import bmesh
import bpy
import numpy as np
import pytest
from mathutils import Euler

import velora_core as core

from ..support import fracturing as fr
from ..support import kit


def extents(pieces):
    return np.array([np.ptp(np.concatenate(parts), axis=0) for parts in pieces.hulls()])


@pytest.mark.parametrize(
    ("pattern", "roughness"),
    [("CONCRETE", 0), ("CONCRETE", 1), ("WOOD", 0.5), ("GLASS", 0), ("BRICKS", 0)],
)
@pytest.mark.parametrize("size", [(1, 1.2, 1.5), (2, 0.02, 1.5)])
def test_pieces_are_closed_and_have_the_objects_volume(pattern, roughness, size):
    made = fr.to_objects(fr.fracture(fr.block(size), pattern, 20, roughness=roughness))
    volumes = [fr.closed_volume(obj) for obj in made]
    assert (
        len(made) == pytest.approx(20, abs=1) or pattern == "BRICKS"
    )  # they come in whole courses
    assert min(volumes) > 0
    assert sum(volumes) == pytest.approx(np.prod(size), rel=0.005)


@pytest.mark.parametrize("pattern", ["CONCRETE", "WOOD", "GLASS", "BRICKS"])
def test_the_same_seed_gives_the_same_pieces(pattern):
    def points(seed):
        bpy.ops.wm.read_homefile(use_empty=True)
        obj = fr.fracture(fr.block((2, 0.3, 1)), pattern, 30, seed, roughness=0.5, split_bricks=0.5)
        return fr.stored(obj).points

    assert np.array_equal(points(4), points(4))
    assert not np.array_equal(points(4), points(5))


def test_the_order_of_the_faces_does_not_change_the_pieces():
    first, second = fr.block(), fr.block()
    shape = bmesh.new()
    shape.from_mesh(second.data)
    shape.faces.sort(key=lambda face: -face.index)
    shape.to_mesh(second.data)
    assert fr.pieces(fr.fracture(first)).centers == pytest.approx(
        fr.pieces(fr.fracture(second)).centers
    )


def test_concrete_has_uneven_lumps_and_small_chips_on_its_surface():
    pieces = fr.pieces(fr.fracture(fr.block(), pieces=100))
    smallest = np.argsort(pieces.volumes)[:15]
    assert len(pieces.volumes) == pytest.approx(100, abs=2)
    assert pieces.is_exposed[smallest].all()
    assert pieces.volumes[smallest].mean() < 0.1 * np.median(pieces.volumes)
    assert pieces.volumes.max() > 3 * np.median(pieces.volumes)


@pytest.mark.parametrize(("grain", "axis"), [("AUTO", 0), ("Z", 2)])
def test_wood_splinters_along_its_grain(grain, axis):
    sizes = extents(fr.pieces(fr.fracture(fr.block((3, 1, 2)), "WOOD", 150, grain=grain)))
    lengths = np.median(sizes, axis=0)
    assert lengths[axis] > 3 * np.delete(lengths, axis).max()


def test_the_grain_follows_a_beam_that_lies_askew_in_its_mesh():

    beam, turn = fr.block((3, 0.2, 0.2)), Euler((0.3, 0.5, 0.7)).to_matrix()
    beam.data.transform(turn.to_4x4())
    assert abs(fr.pieces(fr.fracture(beam, "WOOD")).grain @ turn.col[0][:]) > 0.999


def test_glass_cracks_run_out_from_the_focus_and_around_it():
    focus = kit.empty("Focus", (0.4, -1, 0.2))
    pane = fr.fracture(fr.block((2, 0.01, 1.5)), "GLASS", 120, focus="OBJECT", focus_object=focus)
    pieces = fr.pieces(pane)
    outwards = (pieces.bonds.centers - (0.4, 0, 0.2)) * (1, 0, 1)
    cosines = np.abs((outwards * pieces.bonds.normals).sum(axis=1)) / np.linalg.norm(
        outwards, axis=1
    )
    is_radial, is_concentric = cosines < 0.15, cosines > 0.95
    assert len(pieces.volumes) == pytest.approx(120, abs=3)
    assert is_radial.sum() > 100
    assert is_concentric.sum() > 60
    assert (is_radial | is_concentric).mean() > 0.95
    assert extents(pieces)[:, 1] == pytest.approx(0.01, abs=1e-6)


def test_bricks_lie_in_level_courses_with_staggered_joints():
    wall = fr.block((1.6, 0.1, 0.8))
    fr.fracture(
        wall, "BRICKS", use_brick_size=True, brick_length=0.2, brick_height=0.1, split_bricks=0
    )
    pieces = fr.pieces(wall)
    sizes, bonds = extents(pieces), pieces.bonds
    assert sizes[:, 2] == pytest.approx(0.1, abs=1e-5)
    assert np.isclose(sizes[:, 0], 0.2, atol=1e-5).sum() == 4 * 8 + 4 * 7
    # Each brick rests on half of each of two below it.
    assert bonds.areas[np.abs(bonds.normals[:, 2]) > 0.9] == pytest.approx(0.01, rel=1e-3)


def test_bricks_stay_level_on_a_wall_that_was_stood_up_by_rotation():
    wall = fr.block((2, 1, 0.1))
    wall.rotation_euler.x = np.pi / 2
    sizes = extents(fr.pieces(fr.fracture(wall, "BRICKS", 150)))
    length, height, _ = np.median(sizes, axis=0)
    assert len(sizes) == pytest.approx(150, rel=0.2)
    assert length > 2 * height


def test_each_of_the_users_points_gets_a_piece():
    mesh = bpy.data.meshes.new("Points")
    mesh.from_pydata([(-0.4, 0, 0), (0, 0, 0), (0.4, 0, 0), (0.4, 0, 0)], [], [])
    cloud, block = kit.add("Points", mesh, (5, 0, 0), "NONE"), fr.block(location=(5, 0, 0))
    block.velora.fracture.roughness = 0
    fr.select(block, cloud)
    bpy.ops.velora.fracture(pattern="POINTS")
    assert cloud.velora.type == "NONE"
    assert sorted(fr.pieces(block).volumes) == pytest.approx([0.3, 0.3, 0.4])
    assert fr.pieces(block).bonds.areas == pytest.approx([1, 1])
    cloud.location.x += 0.1
    assert sorted(fr.pieces(block).volumes) == pytest.approx([0.2, 0.4, 0.4], abs=1e-4)


def test_pieces_are_smaller_near_a_chosen_object():
    focus = kit.empty("Focus", (1.5, 0, 0))
    pieces = fr.pieces(
        fr.fracture(fr.block((4, 0.3, 2)), pieces=150, chips=0, focus="OBJECT", focus_object=focus)
    )
    distances = np.linalg.norm(pieces.centers - (1.5, 0, 0), axis=1)
    assert pieces.volumes[distances < 0.4].mean() < 0.2 * pieces.volumes[distances > 1.5].mean()


def test_roughness_makes_cracks_jagged_and_leaves_the_outside_in_place():
    block = fr.fracture(fr.block())
    flat = fr.inner_area(fr.stored(block))
    block.velora.fracture.roughness = 1
    mesh = fr.stored(block)
    is_outer = fr.values(mesh, "velora_inside") == 0
    assert fr.inner_area(mesh) > 1.05 * flat
    assert fr.areas(mesh)[is_outer].sum() == pytest.approx(6, rel=1e-4)
    assert np.abs(mesh.points[mesh.triangles[is_outer]]).max(axis=2) == pytest.approx(0.5, abs=1e-6)


def test_bonds_have_the_area_that_pieces_share():
    bpy.ops.mesh.primitive_torus_add(major_segments=16, minor_segments=8)
    torus = fr.fracture(bpy.context.object, pieces=15, chips=0)
    pieces, mesh = fr.pieces(torus), fr.stored(torus)
    ends = np.stack(
        [fr.values(mesh, name)[mesh.triangles[:, 0]] for name in ("velora_piece", "velora_across")],
        1,
    )
    bonds = pieces.bonds
    assert bonds.areas.sum() == pytest.approx(fr.inner_area(mesh) / 2, rel=1e-3)
    for pair, area, center, normal in zip(
        bonds.pairs, bonds.areas, bonds.centers, bonds.normals, strict=True
    ):
        faces = (ends == pair[::-1]).all(axis=1)
        assert fr.areas(mesh)[faces].sum() == pytest.approx(area, rel=1e-3)
        assert (mesh.points[mesh.triangles[faces]] - center) @ normal == pytest.approx(0, abs=1e-5)
        assert (pieces.centers[pair[1]] - pieces.centers[pair[0]]) @ normal > 0


@pytest.mark.parametrize(("pattern", "roughness"), [("CONCRETE", 1), ("WOOD", 1), ("BRICKS", 0)])
def test_collision_shapes_are_simple_and_do_not_overlap(pattern, roughness):
    bpy.ops.object.text_add()
    text = bpy.context.object
    text.data.body, text.data.extrude, text.data.resolution_u = "Ag%", 0.1, 4
    pieces = fr.pieces(fr.fracture(text, pattern, 8, roughness=roughness))
    world = core.World(gravity=(0, 0, 0))
    for center, parts in zip(pieces.centers, pieces.hulls(), strict=True):
        world.add(core.RigidBody(position=center, collider=list(map(core.ConvexCollider, parts))))
    start = world.poses()
    world.step_once(1 / 60)
    assert pieces.hull_sizes.max() <= 40
    assert max(contact.depth for contact in world.contacts) < 1e-5
    assert world.poses() == pytest.approx(start, abs=1e-4)


def test_the_hollow_of_a_large_piece_is_not_filled_by_its_shape():
    bowl = kit.add("Bowl", kit.without_top(kit.box_mesh(2)), type="NONE")
    pieces = fr.pieces(fr.fracture(bowl, pieces=3, thickness=0.1))
    hulls = [core.ConvexCollider(part) for parts in pieces.hulls() for part in parts]
    assert sum(hull.volume for hull in hulls) < 1.3 * pieces.volumes.sum()


def test_the_shallow_pieces_of_a_vase_have_few_parts():
    vase = kit.add(
        "Vase", kit.made(bmesh.ops.create_icosphere, subdivisions=3, radius=0.15), type="NONE"
    )
    vase.modifiers.new("Wall", "SOLIDIFY").thickness = 0.005
    assert (
        1 < np.mean([len(parts) for parts in fr.pieces(fr.fracture(vase, pieces=30)).hulls()]) < 4
    )
