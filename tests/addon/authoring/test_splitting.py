"""Split into Bodies: an Array's copies, or any loose pieces, become objects where they stood."""

import bpy
import numpy as np
import pytest

from velora_addon._authoring import splitting

from ..support import kit
from ..support.bullet import assign
from ..support.jointed import select


def arrayed(obj, count, offset=(1.5, 0, 0)):
    array = obj.modifiers.new("Array", "ARRAY")
    array.count, array.relative_offset_displace = count, offset
    return obj


def split(*objects):
    select(*objects)
    bpy.ops.velora.split_into_bodies()
    return bpy.context.selected_objects


def assert_same_points(objects, wanted):
    found = np.concatenate([kit.world_points(obj) for obj in objects])
    assert len(found) == len(wanted)
    assert np.linalg.norm(found[:, None] - wanted, axis=-1).min(axis=0).max() < 1e-5


def test_copies_fall_one_by_one_with_the_settings_of_their_source(scene):
    kit.floor()
    column = arrayed(kit.box(location=(0, 0, 1), type="NONE", friction=0.9), 4, (0, 0, 1.5))
    pieces = split(arrayed(column, 3))
    assert [(obj.velora.type, round(obj.velora.friction, 3)) for obj in pieces] == 12 * [
        ("DYNAMIC", 0.9)
    ]
    heights = sorted(kit.position(obj, 48)[2] for obj in pieces)
    assert heights == pytest.approx(np.repeat([0.5, 1.5, 2.5, 3.5], 3), abs=0.002)
    assert not scene.velora.problems


@pytest.mark.parametrize("frame", [1, 12])
def test_pieces_and_children_stay_where_they_stood_at_the_first_frame(frame):
    source = arrayed(kit.add("Source", kit.box_mesh(1, (3, 1, 0)), (1, 2, 3)), 5)
    source.parent, source.scale, source.rotation_euler = kit.empty(), (-1, 2, 0.5), (0.3, 0.2, 1)
    source.parent.rotation_euler.z, source.delta_location = 0.7, (0, 0, 1)
    child = kit.empty("Child", (0, 1, 0))
    child.parent = source
    before, place = kit.world_points(source), kit.position(child)
    kit.go(frame)
    pieces = split(source)
    assert_same_points(pieces, before)
    assert kit.position(child) == pytest.approx(place, abs=1e-5)
    for obj in pieces:
        assert kit.position(obj) == pytest.approx(kit.world_points(obj).mean(axis=0), abs=1e-5)


def test_keyed_pieces_keep_their_animation():
    source = arrayed(kit.box(type="KINEMATIC"), 3)
    kit.key(source, "rotation_euler", {1: (0, 0, 0), 10: (0, 0, 2)})
    kit.go(7)
    before = kit.world_points(source)
    pieces = split(source)
    kit.go(7)
    assert_same_points(pieces, before)
    assert {obj.velora.type for obj in pieces} == {"KINEMATIC"}


@pytest.mark.parametrize(("shift", "meshes"), [(0, 1), (0.1, 40)])
def test_copies_share_a_mesh_unless_their_uvs_differ(shift, meshes):
    source = arrayed(kit.ball(radius=0.37), 40)
    source.data.uv_layers.new(name="Skin")
    source.data.materials.append(paint := bpy.data.materials.new("Paint"))
    source.modifiers[0].offset_u = shift
    pieces = split(source)
    assert len({obj.data for obj in pieces}) == meshes
    assert all(obj.data.materials[:] == [paint] and "Skin" in obj.data.uv_layers for obj in pieces)


def test_what_is_whole_and_what_shares_the_mesh_are_left_alone():
    source, whole = arrayed(kit.box(), 2), kit.ball(location=(0, 5, 0), type="NONE")
    other = kit.add("Other", source.data, (0, 9, 0))
    whole.modifiers.new("Smooth", "SUBSURF")
    assert len(split(source, whole)) == 2
    assert (whole.velora.type, len(whole.modifiers), len(other.data.vertices)) == ("NONE", 1, 8)


def bake(obj):
    bpy.context.scene.frame_end = 3
    bpy.ops.velora.bake()


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (bake, "is baked"),
        (lambda obj: setattr(obj.modifiers[0], "count", 1), "has loose pieces"),
        (lambda obj: setattr(obj.modifiers[0], "count", splitting.MAX_PIECES + 1), "10,001"),
        (lambda obj: bpy.ops.object.mode_set(mode="EDIT"), "Object Mode"),
        (lambda obj: setattr(obj, "instance_type", "VERTS"), "has instances"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(scene, spoil, cause):
    source = arrayed(kit.box(shape="BOX"), 3)
    kit.ball(type="NONE").parent = source
    select(source)
    bpy.context.view_layer.objects.active = source
    spoil(source)
    with pytest.raises(RuntimeError, match=cause):
        bpy.ops.velora.split_into_bodies()
    assert (len(scene.objects), len(source.modifiers), len(source.data.vertices)) == (2, 1, 8)


def test_every_piece_keeps_a_material_that_is_linked_to_the_object():
    row, paint = kit.box(), bpy.data.materials.new("Paint")
    row.data.materials.append(bpy.data.materials.new("Plain"))
    row.material_slots[0].link = "OBJECT"
    row.material_slots[0].material = paint
    row.modifiers.new("Array", "ARRAY").relative_offset_displace.x = 2
    row.select_set(True)
    bpy.context.view_layer.objects.active = row
    bpy.ops.velora.split_into_bodies()
    assert [obj.active_material for obj in bpy.context.selected_objects] == [paint] * 2


def text(body, **settings):
    curve = bpy.data.curves.new("Text", "FONT")
    return kit.add("Text", assign(curve, body=body, **settings), (0, 0, 1), "NONE")


def through_gltf(folder):
    """The scene's one mesh object, as an export and an import leave it."""
    path = str(folder / "mesh.glb")
    bpy.ops.export_scene.gltf(filepath=path, export_apply=True)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=path)
    (obj,) = bpy.context.scene.objects
    return obj


def corners(objects):
    """A row for each face corner: its place, normals, UV and material."""
    kit.go(1)
    rows = [
        (
            *obj.matrix_world @ obj.data.vertices[obj.data.loops[index].vertex_index].co,
            *obj.matrix_world.to_3x3() @ face.normal,
            *obj.matrix_world.to_3x3() @ obj.data.corner_normals[index].vector,
            *obj.data.uv_layers[0].data[index].uv,
            len(obj.material_slots[face.material_index].name),
        )
        for obj in objects
        for face in obj.data.polygons
        for index in face.loop_indices
    ]
    return np.array(rows)


@pytest.mark.parametrize("is_converted", [False, True])
@pytest.mark.parametrize("settings", [{}, {"extrude": 0.08}, {"extrude": 0.1, "bevel_depth": 0.01}])
def test_a_text_splits_into_its_letters(scene, is_converted, settings):
    kit.floor()
    source = text("BOX", **settings)
    source.data.materials.append(paint := bpy.data.materials.new("Paint"))
    twin = kit.add("Twin", source.data if not is_converted else None, (0, 5, 0), "NONE")
    if is_converted:
        select(source)
        bpy.ops.object.convert(target="MESH")
    letters = split(source)
    assert [(obj.type, obj.active_material) for obj in letters] == [("MESH", paint)] * 3
    assert twin.type != "MESH"
    kit.go(48)
    assert [kit.world_points(o)[:, 2].min() for o in letters] == pytest.approx([0] * 3, abs=0.005)
    assert not scene.velora.problems


@pytest.mark.parametrize("settings", [{}, {"extrude": 0.1, "bevel_depth": 0.01}])
def test_a_letter_keeps_its_dots_its_material_and_its_name(settings):
    source = text("hi é\n%!", **settings)
    name = source.name
    for color in ("Red", "Blue"):
        source.data.materials.append(bpy.data.materials.new(color))
    source.data.body_format[1].material_index = 1
    letters = {obj.name.removeprefix(f"{name} "): obj.data for obj in split(source)}
    assert set(letters) == set("hié%!")
    for character, mesh in letters.items():
        used = {mesh.materials[face.material_index].name for face in mesh.polygons}
        assert used == {"Blue" if character == "i" else "Red"}
        assert not any(edge.is_loose for edge in mesh.edges)
        assert not [each for each in mesh.attributes if each.name.startswith("velora")]


@pytest.mark.parametrize("settings", [{"extrude": 0.05}, {"extrude": 0.1, "bevel_depth": 0.02}])
def test_a_split_letter_falls_over_a_post_through_its_hole(settings):
    kit.floor()
    ring = min(split(text("O I", **settings)), key=lambda obj: obj.location.x)
    ring.location = 0, 3, 1.5
    kit.box("Post", (0, 3, 0.5), (0.25, 0.25, 1), "STATIC")
    ring.rotation_euler = 0, 0, 0
    kit.go(48)
    assert kit.world_points(ring)[:, 2].min() == pytest.approx(0, abs=0.005)


def test_a_curve_splits_into_its_splines_with_their_caps():
    curve = bpy.data.curves.new("Rods", "CURVE")
    assign(curve, dimensions="3D", bevel_depth=0.1, use_fill_caps=True)
    for y in range(4):
        points = curve.splines.new("POLY").points
        points.add(1)
        points[0].co, points[1].co = (0, y, 0, 1), (1, y, 0, 1)
    assert len(split(kit.add("Rods", curve, type="NONE"))) == 4


@pytest.mark.parametrize("spacing", [1, 1.5])
@pytest.mark.parametrize("size", [0.002, 1])
@pytest.mark.parametrize("is_inside_out", [False, True])
def test_bricks_from_gltf_come_apart_whole_even_if_they_touch(
    tmp_path, spacing, size, is_inside_out
):
    wall = kit.box(size=size, type="NONE")
    if is_inside_out:
        wall.data.flip_normals()
    for count, axis in zip((3, 2, 2), np.eye(3), strict=True):
        arrayed(wall, count, spacing * axis)
    bricks = split(through_gltf(tmp_path))
    assert [(len(obj.data.polygons), len(obj.data.edges)) for obj in bricks] == [(12, 30)] * 12
    sizes = np.array([obj.dimensions for obj in bricks])
    assert sizes == pytest.approx(size, rel=1e-4)


def test_pieces_keep_their_uvs_materials_and_custom_normals(tmp_path):
    bpy.ops.mesh.primitive_cylinder_add(vertices=12)
    source = arrayed(bpy.context.object, 3)
    source.data.shade_smooth()
    source.data.set_sharp_from_angle(angle=1)
    for name in ("Red", "Yellow"):
        source.data.materials.append(bpy.data.materials.new(name))
    source.data.polygons[3].material_index = 1
    source = through_gltf(tmp_path)
    before = corners([source])
    pieces = split(source)
    after = corners(pieces)
    assert (len(pieces), len(after)) == (3, len(before))
    assert np.abs(after[:, None] - before).max(axis=2).min(axis=0).max() < 2e-3
    assert not [each for each in pieces[0].data.attributes if each.name.startswith("velora")]


@pytest.mark.parametrize("is_flat", [False, True])
def test_the_copies_of_an_array_stay_apart_where_they_touch(is_flat):
    assert len(split(arrayed(kit.floor() if is_flat else kit.box(), 4, (1, 0, 0)))) == 4


def test_one_solid_with_split_vertices_is_not_torn_apart(tmp_path):
    kit.ball(type="NONE")
    with pytest.raises(RuntimeError, match="has loose pieces"):
        split(through_gltf(tmp_path))


def test_a_hollow_solid_keeps_its_inner_surface():
    ball = kit.ball(type="NONE")
    ball.modifiers.new("Wall", "SOLIDIFY")
    assert len(split(arrayed(ball, 2))) == 2


def test_touching_cubes_of_loose_triangles_come_apart_whole():
    wall = arrayed(arrayed(kit.box(), 3, (1, 0, 0)), 2, (0, 1, 0))
    wall.modifiers.new("Triangulate", "TRIANGULATE")
    wall.modifiers.new("Split", "EDGE_SPLIT").split_angle = 0
    assert [len(obj.data.polygons) for obj in split(wall)] == [12] * 6
