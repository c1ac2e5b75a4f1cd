"""Objects that are read without evaluation get what Blender would have evaluated."""

import bpy
import numpy as np
import pytest

from velora_addon._bpy_helpers.nodes import NodeTreeBuilder
from velora_addon._playback.session import session_of
from velora_addon._reading import plain_objects
from velora_addon._reading.geometry.meshes import mesh_of_object
from velora_addon._reading.reader import read_timeline
from velora_addon._simulation.driver import Simulation

from ..support import kit
from ..support.editing import assert_as_fresh


def scramble(obj, rng):
    obj.location, obj.rotation_euler = rng.normal(size=(2, 3))
    obj.delta_location, obj.delta_rotation_euler = rng.normal(size=(2, 3))
    obj.scale = rng.uniform(0.5, 2, 3) * rng.choice((-1, 1), 3)


@pytest.mark.parametrize("seed", range(3))
def test_a_chain_of_parents_gives_blenders_matrix(seed):
    rng, parent = np.random.default_rng(seed), None
    for link in (kit.empty("Root"), kit.box("Middle", type="NONE"), box := kit.box("Box")):
        scramble(link, rng)
        link.parent, parent = parent, link
        link.matrix_parent_inverse.translation = rng.normal(size=3)
    box.velora.type = "STATIC"
    bpy.context.view_layer.update()
    assert plain_objects.is_plain(box)
    (motion,) = plain_objects.plain_motions([box]).values()
    assert motion.matrix == pytest.approx(np.array(box.matrix_world), abs=1e-5)


def test_duplicates_of_a_compound_share_one_shape_wherever_they_are(scene):
    rng, mesh = np.random.default_rng(0), kit.box_mesh()
    for index in range(3):
        table = kit.empty(f"Table {index}")
        table.location, table.rotation_euler = rng.normal(size=(2, 3)) * 100
        table.velora.type, table.velora.shape = "DYNAMIC", "COMPOUND"
        for x in (-1, 1):
            part = kit.add("Part", mesh, (x, 0.1, 0), "NONE")
            part.parent, part.modifiers.new("Row", "ARRAY").count = table, 1 + (x > 0)
    first, *others = read_timeline(scene).bodies
    assert [each.shape for each in others] == [first.shape] * 2
    assert Simulation(read_timeline(scene)).world.masses() == pytest.approx(3000)


def test_a_part_that_was_baked_as_a_body_is_read_where_the_user_put_it(scene):
    scene.frame_end = 10
    table, leg = kit.box("Table"), kit.box("Leg", (4, 0, 0))
    bpy.ops.velora.bake()
    kit.go(10)
    leg.parent, leg.velora.type, table.velora.shape = table, "NONE", "COMPOUND"
    (rigid,) = Simulation(read_timeline(scene)).world.bodies
    assert rigid.mass_properties.center == pytest.approx((2, 0, 0), abs=1e-5)


@pytest.mark.parametrize("kind", sorted(plain_objects._SELF_CONTAINED))
def test_a_mesh_key_gives_the_same_mesh_at_any_place_and_frame(scene, kind):
    one = kit.box("One", type="NONE")
    other = kit.add("Other", one.data, (0, 0, 0), "NONE")
    for obj in (one, other):
        obj.modifiers.new(obj.name, kind)
    scramble(other, np.random.default_rng(0))
    scene.frame_set(30)
    shown = mesh_of_object(other.evaluated_get(bpy.context.evaluated_depsgraph_get()))
    assert plain_objects.is_plain(other)
    assert plain_objects.mesh_key_of(one) == plain_objects.mesh_key_of(other)
    assert plain_objects.evaluated_meshes(scene, [one])[0].digest == shown.digest


def test_what_depends_on_another_object_or_on_time_is_not_plain():
    mirrored, keyed, child = kit.box("Mirrored"), kit.box("Keyed"), kit.box("Child")
    mirrored.modifiers.new("Mirror", "MIRROR").mirror_object = keyed
    keyed.modifiers.new("Bevel", "BEVEL").keyframe_insert("width")
    child.parent = kit.empty("Parent")
    child.parent.parent = kit.empty("Root")
    kit.key(child.parent.parent, "location", {1: (0, 0, 0), 9: (1, 0, 0)})
    assert not any(map(plain_objects.is_plain, (mirrored, keyed, child)))


def test_shading_nodes_and_a_keyed_colour_leave_it_plain_and_other_nodes_do_not():
    box, tree = kit.box("Box"), NodeTreeBuilder("Smooth")
    smooth = tree.add("GeometryNodeSetShadeSmooth", {0: tree.geometry})
    box.modifiers.new("Smooth", "NODES").node_group = tree.finish(smooth)
    box.keyframe_insert("color")
    assert plain_objects.is_plain(box)
    assert tree.group.session_uid in plain_objects.mesh_key_of(box).blocks
    tree.add("GeometryNodeSetPosition")
    assert not plain_objects.is_plain(box)


def _edit_mesh(box):
    box.data.vertices[0].co.z -= 0.2
    box.data.update()


@pytest.mark.parametrize(
    ("edit", "evaluations"),
    [
        (lambda box: setattr(box.location, "z", 2), 0),
        (lambda box: setattr(box.parent.location, "z", 1), 0),
        (lambda box: setattr(box.modifiers[0], "width", 0.3), 1),
        (lambda box: setattr(box.modifiers[0], "show_viewport", False), 1),
        (lambda box: box.modifiers.new("More", "SUBSURF"), 1),
        (_edit_mesh, 1),
    ],
)
def test_modifiers_are_evaluated_again_only_for_a_new_mesh_key(
    scene, monkeypatch, edit, evaluations
):
    kit.floor()
    first, parent = kit.tumbler("First", (0, 0, 1)), kit.empty("Parent")
    for box in (first, kit.add("Second", first.data, (3, 0, 1))):
        box.parent = parent
        box.modifiers.new("Bevel", "BEVEL")
    kit.go(20)
    before, evaluated = session_of(scene).preview.cache.world.state_hash(), []
    with monkeypatch.context() as patch:
        patch.setattr(
            plain_objects,
            "mesh_of_object",
            lambda obj: evaluated.append(obj.name) or mesh_of_object(obj),
        )
        edit(first)
        kit.go(20)
    assert len(evaluated) == evaluations
    assert session_of(scene).preview.cache.world.state_hash() != before
    assert_as_fresh(scene)


def test_renaming_a_vertex_group_reaches_the_modifier_that_names_it(scene):
    kit.floor()
    box = kit.tumbler(location=(0, 0, 0.5))
    box.vertex_groups.new(name="Group").add([0, 1, 2], 1, "REPLACE")
    box.modifiers.new("Twist", "SIMPLE_DEFORM").vertex_group = "Top"
    kit.go(20)
    box.vertex_groups[0].name = "Top"
    box.update_tag()
    kit.go(20)
    assert_as_fresh(scene)


def test_duplicates_whose_shading_nodes_have_other_inputs_get_their_own_meshes(scene):
    tree, mesh = NodeTreeBuilder("Smooth by Angle"), kit.box_mesh()
    limit = tree.add_float_input("Angle", 0.5, "")
    angles = {0: tree.add("GeometryNodeInputMeshEdgeAngle"), 1: limit}
    is_smooth = tree.add("FunctionNodeCompare", angles, operation="LESS_THAN")
    inputs = {0: tree.geometry, "Shade Smooth": is_smooth}
    group = tree.finish(tree.add("GeometryNodeSetShadeSmooth", inputs, domain="EDGE"))
    for angle in (0.5, 3.0):
        box = kit.add("Box", mesh, (3 * angle, 0, 0))
        (smooth := box.modifiers.new("Smooth", "NODES")).node_group = group
        if hasattr(smooth, "properties"):
            getattr(smooth.properties.inputs, limit.identifier).value = angle
        else:
            smooth[limit.identifier] = angle
        box.modifiers.new("Split", "EDGE_SPLIT").use_edge_angle = False
        box.modifiers.new("Round", "SUBSURF")
    split, rounded = Simulation(read_timeline(scene)).world.masses()
    assert split != pytest.approx(rounded, rel=0.1)
