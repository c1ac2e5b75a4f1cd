"""Fracture takes the objects that people have, keeps their look, and refuses with the cause."""

import math

import bmesh
import bpy
import numpy as np
import pytest
from mathutils import Matrix

from velora_addon._bpy_helpers.nodes import NodeTreeBuilder

from ..support import fracturing as fr
from ..support import kit


def edited(mesh, change):
    shape = bmesh.new()
    shape.from_mesh(mesh)
    change(shape)
    shape.to_mesh(mesh)
    return kit.add("Edited", mesh, type="NONE")


def with_cube(size, center=(0, 0, 0), inside_out=False):
    def change(shape):
        added = bmesh.ops.create_cube(shape, size=size, matrix=Matrix.Translation(center))["verts"]
        if inside_out:
            bmesh.ops.reverse_faces(shape, faces=list({f for v in added for f in v.link_faces}))

    return edited(kit.box_mesh(), change)


def scaled():
    obj = fr.block()
    obj.scale, obj.rotation_euler = (-2, 0.5, 3), (0.3, 0.2, 0.1)
    return obj


def with_modifiers():
    obj = fr.block()
    obj.modifiers.new("Array", "ARRAY").count = 3
    return obj


def sheet():
    obj = kit.add(
        "Sheet", kit.made(bmesh.ops.create_grid, x_segments=3, y_segments=3, size=1), type="NONE"
    )
    obj.velora.fracture.thickness = 0.05
    return obj


def open_box(thickness):
    obj = kit.add("Box", kit.without_top(kit.box_mesh()), type="NONE")
    obj.velora.fracture.thickness = thickness
    return obj


def damaged(shape):
    """As a scan or an import can be: split at every edge, partly flipped, and with a hole."""
    bmesh.ops.subdivide_edges(shape, edges=shape.edges[:], cuts=5, use_grid_fill=True)
    bmesh.ops.reverse_faces(shape, faces=shape.faces[:][::7])
    bmesh.ops.delete(shape, geom=shape.faces[:][40:41], context="FACES")
    bmesh.ops.split_edges(shape, edges=shape.edges[:])
    shape.verts.new((5, 5, 5))


SOURCES = {
    "overlapping shells": (lambda: with_cube(1, (0.5, 0.25, 0.25)), 2 - 0.5 * 0.75 * 0.75),
    "touching shells": (lambda: with_cube(1, (1, 0, 0)), 2),
    "a buried shell": (lambda: with_cube(0.5), 1),
    "a cavity": (lambda: with_cube(0.5, inside_out=True), 1 - 0.125),
    "a shell that is inside out": (lambda: with_cube(0.5, (2, 0, 0), inside_out=True), 1.125),
    "negative and uneven scale": (scaled, 3),
    "modifiers": (with_modifiers, 3),
    "a sheet": (sheet, 4 * 0.05),
    "a hole": (lambda: open_box(0), 1),
    "a hollow object": (lambda: open_box(0.1), 1 - 0.8 * 0.8 * 0.9),
    "a damaged mesh": (lambda: edited(kit.box_mesh(), damaged), 1),
    "far from its origin": (lambda: kit.add("Far", kit.box_mesh(1, (300, 0, 0)), type="NONE"), 1),
}


@pytest.mark.parametrize("name", SOURCES)
def test_the_pieces_fill_what_the_object_encloses(name):
    make, volume = SOURCES[name]
    made = fr.to_objects(fr.fracture(make(), pieces=10, roughness=0.3))
    assert sum(map(fr.closed_volume, made)) == pytest.approx(volume, rel=0.005)


def test_suzanne_becomes_one_solid_with_her_eyes(scene):
    bpy.ops.mesh.primitive_monkey_add()
    monkey = fr.fracture(bpy.context.object, pieces=30)
    pieces = fr.pieces(monkey)
    assert set(pieces.bonds.pairs.ravel()) == set(range(len(pieces.volumes)))
    assert not scene.velora.problems
    shape = bmesh.new()
    shape.from_mesh(monkey.data)
    bmesh.ops.holes_fill(shape, edges=shape.edges[:])
    # Her filled shells overlap by a little.
    assert 0.97 < sum(map(fr.closed_volume, fr.to_objects(monkey))) / shape.calc_volume() < 1.001


def test_text_is_cut_and_stays_text():
    bpy.ops.object.text_add(location=(0, 0, 5))
    text = bpy.context.object
    text.data.body, text.data.resolution_u = "Bo8", 3
    area = fr.areas(fr.shown(text)).sum()
    text.data.extrude = 0.1
    fr.fracture(text, pieces=20)
    assert text.type == "FONT"
    assert fr.shown(text, 10).points[:, 2].max() < 4.7
    assert sum(map(fr.closed_volume, fr.to_objects(text))) == pytest.approx(0.2 * area, rel=0.005)


def test_a_sheet_with_no_thickness_gets_one():
    obj = sheet()
    obj.velora.fracture.thickness = 0
    assert fr.pieces(fr.fracture(obj, "GLASS")).volumes.sum() == pytest.approx(4 * 0.02)


def test_a_mirrored_and_scaled_object_is_shown_where_it_was(scene):
    scene.use_gravity, obj = False, scaled()
    before = fr.shown(obj).points
    after = fr.shown(fr.fracture(obj), 3)
    assert "velora_piece" in after.attributes
    assert after.points.min(axis=0) == pytest.approx(before.min(axis=0), abs=1e-4)
    assert after.points.max(axis=0) == pytest.approx(before.max(axis=0), abs=1e-4)
    assert np.linalg.det(after.points[after.triangles]).sum() / 6 == pytest.approx(3, rel=1e-3)


def test_outer_faces_keep_materials_uvs_and_colours_and_inner_ones_get_their_own():
    block = fr.block(2)
    top, side, inside = (bpy.data.materials.new(name) for name in ("Top", "Side", "Inside"))
    for material in (side, top):
        block.data.materials.append(material)
    mesh = block.data
    mesh.polygons.foreach_set("material_index", [int(p.normal.z > 0.5) for p in mesh.polygons])
    points = np.array([vertex.co for vertex in mesh.vertices])
    corners = points[[loop.vertex_index for loop in mesh.loops]]
    mesh.uv_layers.new(name="Plan").data.foreach_set("uv", corners[:, :2].ravel())
    mesh.attributes.new("height", "FLOAT", "POINT").data.foreach_set("value", points[:, 2].copy())
    cut = fr.stored(fr.fracture(block, inner_material=inside))
    is_inner, corners = fr.values(cut, "velora_inside") > 0, cut.points[cut.triangles]
    materials = np.array([each.name for each in fr.holder(block).data.materials])[
        fr.values(cut, "material_index")
    ]
    is_top = (corners[..., 2] > 0.9999).all(axis=1)
    assert (materials == np.where(is_inner, "Inside", np.where(is_top, "Top", "Side"))).all()
    uvs = fr.values(cut, "Plan").reshape(-1, 3, 2)
    assert uvs[~is_inner] == pytest.approx(corners[~is_inner, :, :2], abs=1e-5)
    assert fr.values(cut, "height")[cut.triangles[~is_inner]] == pytest.approx(
        corners[~is_inner, :, 2], abs=1e-5
    )
    # Inner UVs are not stretched.
    lengths = [
        np.linalg.norm(each[is_inner, 0] - each[is_inner, 1], axis=1) for each in (uvs, corners)
    ]
    assert lengths[0] == pytest.approx(lengths[1], abs=1e-4)


@pytest.mark.parametrize("is_custom", [False, True])
def test_shading_is_unchanged_across_cracks_as_the_object_turns(scene, is_custom):
    scene.use_gravity = False
    ball = kit.ball(type="NONE", radius=1, initial_spin=(3, 2, 1))
    ball.data.shade_smooth()
    if is_custom:  # not what smooth shading would give
        ball.data.normals_split_custom_set_from_vertices(
            [(v.co * 1).normalized().lerp((0, 0, 1), 0.3).normalized() for v in ball.data.vertices]
        )
    mesh = fr.shown(fr.fracture(ball, roughness=0.5), 9)
    is_outer = (fr.values(mesh, "velora_inside") == 0) & (fr.areas(mesh) > 1e-6)
    used = mesh.triangles[is_outer].ravel()
    rest = fr.values(mesh, "velora_rest")[used]
    turn = np.linalg.lstsq(rest, mesh.points[used], rcond=None)[0]
    wanted = rest / np.linalg.norm(rest, axis=1, keepdims=True) * (1 - 0.3 * is_custom) + (
        0,
        0,
        0.3 * is_custom,
    )
    wanted = wanted / np.linalg.norm(wanted, axis=1, keepdims=True) @ turn
    cosines = (mesh.normals.reshape(-1, 3, 3)[is_outer].reshape(-1, 3) * wanted).sum(axis=1)
    assert np.trace(turn) < 2.5
    assert np.degrees(np.arccos(cosines.min().clip(max=1))) < 1.5


def with_instances():
    obj, tree = fr.block(), NodeTreeBuilder("Scatter")
    cubes = {"Points": tree.geometry, "Instance": tree.add("GeometryNodeMeshCube")}
    obj.modifiers.new("Scatter", "NODES").node_group = tree.finish(
        tree.add("GeometryNodeInstanceOnPoints", cubes)
    )
    return obj


def changed(path, value):
    obj = fr.block()
    owner, _, name = path.rpartition(".")
    setattr(obj.path_resolve(owner) if owner else obj, name, value)
    return obj


def back_to_back():
    mesh = bpy.data.meshes.new("Flat")
    mesh.from_pydata(
        [(0, 0, 0), (1, 0, 0), (0, 1, 0), (1, 1, 0)],
        [],
        [(0, 1, 3), (0, 3, 2), (2, 1, 0), (2, 3, 1)],
    )
    return kit.add("Flat", mesh, type="NONE")


@pytest.mark.parametrize(
    ("make", "options", "cause"),
    [
        (
            lambda: kit.add(
                "Wire", kit.made(bmesh.ops.create_circle, segments=8, radius=1), type="NONE"
            ),
            {},
            "no faces",
        ),
        (lambda: kit.add("Blob", bpy.data.metaballs.new("Blob"), type="NONE"), {}, "Only a mesh"),
        (
            lambda: kit.add("Patch", bpy.data.curves.new("Patch", "SURFACE"), type="NONE"),
            {},
            "Only a mesh",
        ),
        (lambda: changed("scale", (1, 0, 1)), {}, "scale is zero"),
        (lambda: changed("data.vertices[0].co", (math.nan, 0, 0)), {}, "not a finite number"),
        (lambda: kit.add("Speck", kit.box_mesh(1e-7), type="NONE"), {}, "too small"),
        (back_to_back, {}, "encloses no volume"),
        (with_instances, {}, "Realize Instances"),
        (fr.block, {"pieces": 20_001}, "limit is 20,000"),
        (fr.block, {"pattern": "POINTS"}, "at least two points"),
    ],
)
def test_what_cannot_be_cut_is_refused_and_nothing_changes(make, options, cause):
    sound, faulty = fr.block(name="A sound one"), make()
    fr.select(sound, faulty)
    before = fr.data_blocks()
    with pytest.raises(RuntimeError, match=cause):
        bpy.ops.velora.fracture(**{"pieces": 5} | options)
    assert fr.data_blocks() == before
    for obj in (sound, faulty):
        assert (obj.velora.type, obj.velora.fracture.enabled) == ("NONE", False)


def test_a_later_setting_that_cannot_be_cut_leaves_the_object_whole_with_a_warning():
    block = fr.fracture(fr.block(), "BRICKS")
    block.velora.fracture.use_brick_size, block.velora.fracture.brick_length = True, 1e-3
    (problem,) = kit.problems_of("Block")
    assert (problem.severity, "so small" in problem.cause) == ("WARNING", True)
    assert kit.position(block, 10)[2] < -0.3


def test_the_button_chooses_a_material_only_if_the_user_has_not():
    block = fr.fracture(fr.block(), "GLASS")
    assert block.velora.density == 2600
    assert fr.fracture(block, "WOOD").velora.density == 450
    block.velora.density = 123
    assert fr.fracture(block, "CONCRETE").velora.density == 123
