"""Colliders that deform or change their scale push what they meet."""

import bmesh
import bpy
import numpy as np
import pytest
from mathutils import Matrix

from velora_addon._bpy_helpers.nodes import NodeTreeBuilder
from velora_addon._playback.session import session_of

from ..support import kit
from ..support.playing import feet, hold, start
from ..support.scattering import gathered, instancer


def morphing(obj, move, keys):
    obj.shape_key_add()
    shape = obj.shape_key_add(name="Moved")
    for point in shape.data:
        point.co = move(np.array(point.co))
    kit.key(obj.data.shape_keys, 'key_blocks["Moved"].value', keys)
    return obj


def wader(name="Legs", type="KINEMATIC"):
    """One mesh of two legs. Bones walk the left one 4 m along x in 2 s, bending it as it goes."""
    shape = bmesh.new()
    for y in (0, 2):
        matrix = Matrix.Translation((0, y, 0.8)) @ Matrix.Diagonal((0.4, 0.8, 1.6, 1))
        bmesh.ops.create_cube(shape, size=1, matrix=matrix)
    bmesh.ops.subdivide_edges(shape, edges=shape.edges, cuts=5, use_grid_fill=True)
    shape.to_mesh(mesh := bpy.data.meshes.new(name))
    legs = kit.add(name, mesh, type=type)
    bpy.ops.object.armature_add()
    rig = bpy.context.object
    moved = legs.vertex_groups.new(name="Bone")
    for vertex in mesh.vertices:
        if vertex.co.y < 1:
            moved.add([vertex.index], min(1, 1.3 - 0.4 * vertex.co.z), "REPLACE")
    bpy.ops.object.mode_set(mode="EDIT")
    rig.data.edit_bones.new("Still").tail = (0, 1, 0)
    bpy.ops.object.mode_set(mode="OBJECT")
    still = legs.vertex_groups.new(name="Still")
    for vertex in mesh.vertices:
        weight = vertex.groups[0].weight if vertex.groups else 0
        still.add([vertex.index], 1 - weight, "REPLACE")
    legs.modifiers.new("Skin", "ARMATURE").object = rig
    kit.key(rig, 'pose.bones["Bone"].location', {1: (0, 0, 0), 49: (4, 0, 0)})
    kit.go(1)
    return legs


@pytest.mark.parametrize("through_proxy", [False, True])
def test_a_skinned_leg_pushes_props_at_its_own_speed(scene, through_proxy):
    scene.frame_end = 72
    kit.floor()
    legs = wader(type="NONE" if through_proxy else "KINEMATIC")
    if through_proxy:
        legs.parent = kit.ball("Hero", (0, 0, 0), 0.01, "KINEMATIC", proxy=legs)
    pushed, spared = (kit.box("Crate", (1, y, 0.15), 0.3) for y in (0, 2))
    for _ in ("live", "baked"):
        assert kit.position(pushed, 37) == pytest.approx((3 + 0.35, 0, 0.15), abs=0.015)
        # It slides on from 2 m/s, for v^2 / (2 mu g).
        assert kit.position(pushed, 72)[0] == pytest.approx(4.35 + 4 / 9.81, abs=0.03)
        assert kit.position(spared) == pytest.approx((1, 2, 0.15), abs=0.001)
        assert scene.velora.problems == []
        bpy.ops.velora.bake()
    legs.vertex_groups["Bone"].add([0], 0.5, "REPLACE")
    assert scene.velora.is_bake_stale


def test_playing_does_not_read_a_deforming_body_again(scene):
    scene.frame_end = 12
    legs = wader()
    legs.modifiers.new("Twist", "SIMPLE_DEFORM")
    kit.key(legs, 'modifiers["Twist"].angle', {1: 0, 12: 1})
    kit.box(location=(9, 0, 0))
    kit.go(2)
    track = session_of(scene).preview.cache
    kit.go(7)
    assert session_of(scene).preview.cache is track


def test_a_surface_that_rises_by_a_shape_key_throws_what_lies_on_it(scene):
    scene.frame_end = 40
    morphing(kit.floor(), lambda point: point + np.array((0, 0, 2)), {1: 0, 13: 1})
    crate = kit.box(location=(3, 1, 0.25), size=0.5)
    assert kit.position(crate, 10)[2] == pytest.approx(1.75, abs=0.005)
    top = max(kit.position(crate, frame)[2] for frame in range(13, 30))
    assert top == pytest.approx(2.25 + 4**2 / (2 * 9.81), abs=0.02)


def hooked_to_a_bone(sheet):
    bpy.ops.object.armature_add()
    hook = sheet.modifiers.new("Hook", "HOOK")
    hook.object, hook.subtarget = bpy.context.object, "Bone"
    hook.vertex_indices_set(range(4))
    kit.key(hook.object, 'pose.bones["Bone"].location', {1: (0, 0, 0), 25: (0, 1, 0)})


def copied_by_nodes(sheet):
    model = morphing(kit.floor("NONE"), lambda point: point + np.array((0, 0, 1)), {1: 0, 25: 1})
    tree = NodeTreeBuilder("Copy")
    geometry = tree.add("GeometryNodeObjectInfo", {"Object": model}, "Geometry")
    sheet.modifiers.new("Copy", "NODES").node_group = tree.finish(geometry)


def by_a_lattice(sheet):
    cage = kit.add("Cage", bpy.data.lattices.new("Cage"), type="NONE")
    morphing(cage, lambda point: point + np.array((0, 0, 1)), {1: 0, 25: 1})
    sheet.modifiers.new("Cage", "LATTICE").object = cage


@pytest.mark.parametrize("lift", [hooked_to_a_bone, copied_by_nodes, by_a_lattice])
def test_a_deformation_that_comes_from_another_object_is_followed(scene, lift):
    scene.frame_end = 25
    lift(kit.floor())
    crate = kit.box(location=(0, 0, 0.25), size=0.5)
    assert kit.position(crate, 19)[2] == pytest.approx(1, abs=0.005)


def test_a_ball_rolls_into_a_hollow_that_opens_in_a_sheet(scene):
    scene.frame_end = 200
    sheet = kit.add("Sheet", kit.made(bmesh.ops.create_grid, x_segments=16, y_segments=16, size=2))
    sheet.velora.type = "STATIC"
    morphing(sheet, lambda p: (p[0], p[1], 0.25 * (p @ p) - 1), {1: 0, 25: 1})
    ball = kit.ball("Ball", (1, 0.5, 0.3), 0.3, drag=1.5)
    found = kit.position(ball, 200)
    assert np.hypot(*found[:2]) < 0.15
    assert found[2] == pytest.approx(-0.7, abs=0.015)


@pytest.mark.parametrize("first", [1, 0])
def test_a_growing_body_pushes_with_its_faces(scene, first):
    scene.frame_end, scene.use_gravity = 49, False
    cube = kit.box("Cube", type="KINEMATIC")
    cube.rotation_euler.x = 0.5
    kit.key(cube, "scale", {1: (first,) * 3, 49: (first + 4,) * 3})
    # Beyond the edge of the first frame's face.
    ball = kit.ball("Ball", (1.6, 0.9, 0), 0.1, friction=0)
    assert kit.position(ball, 49) == pytest.approx((first / 2 + 2.1, 0.9, 0), abs=0.02)
    assert scene.velora.problems == []


@pytest.mark.parametrize("kind", ["compound", "collection"])
def test_the_moving_parts_of_an_animated_body_push(scene, kind):
    scene.frame_end = 25
    kit.floor()
    parts = [kit.box("Part", (x, y, 0.5), type="NONE") for x, y in ((0, 0), (1, 3))]
    kit.key(parts[0], "location", {1: (0, 0, 0.5), 25: (2, 0, 0.5)})
    if kind == "collection":
        instancer(gathered(*parts), location=(5, 0, 0), type="KINEMATIC")
    else:
        parts[0].parent = parts[1].parent = kit.add(
            "Rig", None, (5, 0, 0), "STATIC", shape="COMPOUND"
        )
    pushed, spared = (kit.box("Crate", (x, y, 0.25), 0.5) for x, y in ((6, 0), (7, 3)))
    assert kit.position(pushed, 25) == pytest.approx((7.75, 0, 0.25), abs=0.01)
    assert kit.position(spared) == pytest.approx((7, 3, 0.25), abs=0.001)
    assert scene.velora.problems == []


def test_a_deforming_floor_carries_the_player():
    morphing(kit.floor("KINEMATIC"), lambda point: point + np.array((0, 0, 1)), {1: 0, 25: 1})
    run = start(at=(3, 1, 0))
    hold(run, 1.5)
    assert feet(run) == pytest.approx((3, 1, 1), abs=0.03)
    run.stop()


def test_a_deformer_that_changes_nothing_costs_no_patches(scene):
    floor = kit.floor()
    floor.modifiers.new("Skin", "ARMATURE")
    kit.box(location=(0, 0, 1))
    kit.go(2)
    assert len(session_of(scene).preview.cache.world.bodies) == 2


def build(obj):
    obj.modifiers.new("Build", "BUILD").frame_duration = 5
    obj.modifiers["Build"].use_reverse = True


def boxed(obj):
    obj.modifiers.new("Wave", "WAVE")
    obj.velora.shape = "BOX"


@pytest.mark.parametrize(
    ("cause", "change"),
    [
        ("gains or loses vertices", build),
        ("not baked", lambda obj: obj.modifiers.new("Cloth", "CLOTH")),
        ("with this Shape", boxed),
    ],
)
def test_what_cannot_be_followed_is_reported_and_keeps_its_first_shape(scene, cause, change):
    scene.frame_end = 30
    change(kit.box("Bad", size=(4, 4, 1), type="STATIC"))
    crate = kit.box(location=(0, 0, 2))
    assert kit.position(crate, 30)[2] == pytest.approx(1, abs=0.01)
    assert cause in kit.problems_of("Bad")[0].cause


def lift(depth):
    """A slab with its top at z = 0, which a shape key lowers over the first three seconds."""
    slab = kit.add("Slab", kit.box_mesh((8, 8, 0.2), (0, 0, -0.1)), type="STATIC")
    return morphing(slab, lambda point: point - (0, 0, depth), {1: 0, 73: 1})


def test_keys_on_the_friction_of_a_deforming_body_are_followed(scene):
    scene.frame_end = 48
    kit.key(lift(0.01), "velora.friction", {1: 0, 24: 0, 25: 0.5})
    kit.go(1)
    crate = kit.box("Crate", (-3, 0, 0.15), 0.3, initial_velocity=(2, 0, 0))
    assert kit.position(crate, 24)[0] == pytest.approx(-3 + 2 * 23 / 24, abs=0.01)
    assert kit.position(crate, 48)[0] == pytest.approx(-3 + 2 * 23 / 24 + 4 / 9.81, abs=0.05)


def test_impacts_and_play_mode_name_a_deforming_body(scene):
    scene.frame_end = 24
    lift(0.01)
    kit.ball("Ball", (2, 2, 1))
    assert scene.velora.scripting.impacts_of(scene)[0].objects == ("Ball", "Slab")
    run = start(at=(0, 1, 0))
    hold(run, 0.2)
    figures = dict(run.game.readouts())
    run.stop()
    assert figures["Ground"] == "On Slab"


def test_what_a_deforming_body_lowers_has_not_fallen_out_of_the_scene(scene):
    scene.frame_end = 96
    scene.velora.play.fall_depth = 1
    lift(3)
    crate = kit.box("Crate", (2, 2, 0.15), 0.3)
    assert kit.position(crate, 96)[2] == pytest.approx(-2.85, abs=0.01)
    assert scene.velora.problems == []
    run = start(at=(0, 1, 0))
    hold(run, 3.5)
    run.stop()
    assert run.game.respawns == 0
    assert feet(run)[2] == pytest.approx(-3, abs=0.02)
