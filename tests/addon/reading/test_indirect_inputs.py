"""Edits that reach a body only through other data outdate a bake, and show in the preview."""

import random

import bpy
import pytest

from velora_addon._bpy_helpers.names import natural_key
from velora_addon._bpy_helpers.nodes import NodeTreeBuilder
from velora_addon._playback.session import session_of
from velora_addon._reading.change_detection.fingerprint import Fingerprint
from velora_addon._reading.reader import read_timeline

from ..support import inputs, kit, pouring, scattering
from ..support.inputs import summary

LAST = 6
CASES = {}


def case(set_up):
    """A set-up is given a Static box, and returns the edit."""
    CASES[set_up.__name__] = set_up
    return set_up


def setting(owner, name, value):
    return lambda: setattr(owner, name, value)


def raising(obj):
    return setting(obj.location, "z", obj.location.z + 0.5)


def untyped(name="Other", location=(0.3, 0, 0), size=0.7):
    return kit.box(name, location, size, "NONE")


def rocks(*names):
    return scattering.gathered(*(untyped(name, size=0.2 * n) for n, name in enumerate(names, 1)))


@case
def a_name_that_moves_only_in_natural_order(_):
    inputs.picker(collection := rocks("Rock 1", "Rock 2"))
    return setting(collection.objects[0], "name", "Rock 10")


@case
def a_name_that_moves_only_if_case_is_ignored(_):
    inputs.picker(collection := rocks("a", "b"))
    return setting(collection.objects[0], "name", "C")


@case
def a_driver_that_reads_an_object_by_name(box):
    inputs.drive(box, 'bpy.data.objects["Control"].location.z')
    return raising(kit.empty("Control"))


@case
def a_driver_that_reads_a_custom_property_by_name(box):
    inputs.drive(box, 'bpy.data.objects.get("Control")["lift"] * frame')
    (control := kit.empty("Control"))["lift"] = 0.0
    return lambda: control.__setitem__("lift", 0.1)


@case
def a_driver_that_reads_a_group_of_custom_properties(box):
    inputs.drive(box, 'bpy.data.objects["Control"]["rig"]["lift"]')
    (control := kit.empty("Control"))["rig"] = {"lift": 0.0}
    return lambda: control["rig"].__setitem__("lift", 0.1)


@case
def a_driver_that_reads_the_context(box):
    inputs.drive(box, 'bpy.context.scene["lift"]')
    bpy.context.scene["lift"] = 0.0
    return lambda: bpy.context.scene.__setitem__("lift", 0.1)


@case
def a_driver_that_reads_its_owner(box):
    inputs.drive(box, 'self["lift"]').use_self = True
    box["lift"] = 0.0
    return lambda: box.__setitem__("lift", 0.1)


@case
def a_name_that_a_driver_looks_up(box):
    inputs.drive(box, 'bpy.data.objects["Control"].matrix_world.translation.z')
    first, second = kit.empty("Control"), kit.empty("Spare", (0, 0, 1))
    return lambda: (setattr(first, "name", "Old"), setattr(second, "name", "Control"))


@case
def a_transform_that_a_driver_reads_as_a_matrix(box):
    target = inputs.drive(box, "var").variables.new().targets[0]
    target.id, target.data_path = kit.empty(), "matrix_world[3][2]"
    return raising(target.id)


@case
def a_size_that_a_driver_reads(box):
    target = inputs.drive(box, "var").variables.new().targets[0]
    target.id, target.data_path = untyped(), "dimensions[2]"
    return setting(target.id.scale, "z", 2)


@case
def a_view_layer_property_that_a_driver_reads(box):
    variable, layer = inputs.drive(box, "var").variables.new(), bpy.context.view_layer
    variable.type, layer["lift"] = "CONTEXT_PROP", 0.0
    variable.targets[0].context_property = "ACTIVE_VIEW_LAYER"
    variable.targets[0].data_path = '["lift"]'
    return lambda: layer.__setitem__("lift", 0.1)


def metaballs():
    made = [kit.add(n, bpy.data.metaballs.new(n), (5, 0, 0), "NONE") for n in ("Blob", "Blob.001")]
    for obj in made:
        obj.data.elements.new().radius = 1
    made[0].velora.type = "STATIC"
    return made


@case
def another_metaball_of_the_family(_):
    return raising(metaballs()[1])


@case
def a_metaball_that_leaves_the_family(_):
    return setting(metaballs()[1], "name", "Drop")


@case
def a_new_metaball_of_the_family(_):
    data = metaballs()[1].data
    return lambda: kit.add("Blob.002", data, (5, 1, 0), "NONE")


def following_the_camera(box):
    inputs.moved_by(box, lambda tree: tree.add("GeometryNodeInputActiveCamera"))
    bpy.context.scene.camera = kit.add("Camera", bpy.data.cameras.new("Camera"), (0, 0, 1), "NONE")
    return bpy.context.scene.camera


@case
def the_camera_that_nodes_read(box):
    return raising(following_the_camera(box))


@case
def another_active_camera(box):
    other = kit.add("Other", following_the_camera(box).data, (0, 0, 2), "NONE")
    return setting(bpy.context.scene, "camera", other)


@case
def a_material_that_nodes_select_by(box):
    paint, tree = bpy.data.materials.new("Paint"), NodeTreeBuilder("Lift")
    selection = tree.add("GeometryNodeMaterialSelection", {"Material": paint})
    given = {0: tree.geometry, "Selection": selection, "Offset": (0, 0, 1)}
    inputs.add_nodes(box, tree.finish(tree.add("GeometryNodeSetPosition", given)))
    box.data.materials.append(bpy.data.materials.new("Rust"))
    return lambda: box.data.materials.__setitem__(0, paint)


@case
def a_new_operand_in_a_collection(box):
    cut = box.modifiers.new("Cut", "BOOLEAN")
    cut.operand_type, cut.collection = "COLLECTION", rocks("Small")
    return lambda: cut.collection.objects.link(untyped(location=(0.5, 0.5, 0.5)))


@case
def the_offset_of_an_instanced_collection(_):
    scattering.instancer(collection := rocks("One"), location=(5, 0, 0), type="STATIC")
    return setting(collection, "instance_offset", (0, 0, 1))


@case
def a_part_of_an_instanced_collection_that_no_longer_renders(_):
    scattering.instancer(collection := rocks("One", "Two"), location=(5, 0, 0), type="STATIC")
    return setting(collection.objects[1], "hide_render", True)


@case
def the_vertex_group_of_a_constraints_target(box):
    group = (target := untyped()).vertex_groups.new(name="Top")
    group.add([0], 1, "REPLACE")
    copy = box.constraints.new("COPY_LOCATION")
    copy.target, copy.subtarget = target, "Top"
    return lambda: (group.add([7], 1, "REPLACE"), target.update_tag())


@case
def a_curves_bevel_object(_):
    bpy.ops.curve.primitive_bezier_circle_add(radius=0.1)
    profile = bpy.context.object
    bpy.ops.curve.primitive_bezier_curve_add(location=(5, 0, 0))
    rail = bpy.context.object
    rail.data.bevel_mode, rail.data.bevel_object, rail.velora.type = "OBJECT", profile, "STATIC"
    return setting(profile, "scale", (2, 2, 2))


@case
def a_new_child_on_a_parents_vertices(box):
    box.instance_type = "VERTS"
    untyped("First", size=0.1).parent = box
    return setting(untyped(size=0.2), "parent", box)


@case
def a_new_part_of_a_compound(box):
    box.velora.shape = "COMPOUND"
    untyped("First").parent = box
    return setting(untyped(location=(0, 0, 1)), "parent", box)


@case
def a_new_object_in_an_emitters_collection(_):
    emitter = pouring.emitter(pouring.sheet(1.0), None, (5, 0, 2))
    emitter.velora.emitter.source_collection = collection = rocks("One")
    return lambda: collection.objects.link(scattering.prop())


@case
def a_loose_edge_that_is_screwed(box):
    box.data.clear_geometry()
    box.data.from_pydata([(1, 0, 0), (1, 0, 1), (2, 0, 0)], [(0, 1)], [])
    box.modifiers.new("Screw", "SCREW")
    return lambda: (setattr(box.data.edges[0], "vertices", (0, 2)), box.data.update())


@case
def a_sharp_edge_that_is_split(box):
    box.modifiers.new("Split", "EDGE_SPLIT").use_edge_angle = False
    box.modifiers.new("Sub", "SUBSURF")
    return lambda: (box.data.edges.foreach_set("use_edge_sharp", [True] * 12), box.data.update())


@case
def the_lens_of_a_camera_that_nodes_read(box):
    if not hasattr(bpy.types, "GeometryNodeCameraInfo"):
        pytest.skip("this Blender has no Camera Info node")
    camera = kit.add("Camera", bpy.data.cameras.new("Camera"), type="NONE")
    tree = NodeTreeBuilder("Lens")
    lens = tree.add("GeometryNodeCameraInfo", {0: camera}, "Focal Length")
    moved = tree.add("GeometryNodeTransform", {0: tree.geometry, "Translation": lens})
    inputs.add_nodes(box, tree.finish(moved))
    return setting(camera.data, "lens", 20)


@pytest.mark.parametrize("name", CASES)
@pytest.mark.usefixtures("scripts")
def test_the_edit_is_noticed(scene, name):
    scene.frame_end = LAST
    kit.floor(), kit.tumbler(location=(9, 0, 1))
    edit = CASES[name](kit.box(type="STATIC"))
    kit.go(LAST)
    fingerprint, reading = Fingerprint().take(scene), summary(read_timeline(scene))
    kit.go(LAST)
    edit()
    kit.go(LAST)
    shown = summary(session_of(scene).preview.cache.description)
    assert summary(read_timeline(scene)) != reading, "the edit has no effect"
    assert Fingerprint().take(scene) != fingerprint
    assert shown == summary(read_timeline(scene))


@pytest.mark.usefixtures("scripts")
def test_a_driver_that_calls_a_script_is_read_again_after_any_edit(scene, monkeypatch):
    scene.frame_end = LAST
    control, other = kit.empty(), kit.tumbler(location=(9, 0, 1))
    monkeypatch.setitem(bpy.app.driver_namespace, "lift", lambda: control.location.z)
    inputs.drive(kit.box(type="STATIC"), "lift()")
    for edit in (raising(other), setting(other.velora, "friction", 0.1)):
        kit.go(LAST)
        raising(control)(), edit()
        kit.go(LAST)
        shown = session_of(scene).preview.cache.description
        assert summary(shown) == summary(read_timeline(scene))


@pytest.mark.usefixtures("scripts")
@pytest.mark.parametrize(
    "expression",
    [
        "bpy.context.scene.frame_current - 1",
        'bpy.data.scenes["Scene"].frame_float - 1  # a comment',
        ' min(bpy.data.objects["Contrôle"].location.x, bpy.data.objects["Contrôle"].location[0])',
        'bpy.data.objects["Contrôle"].matrix_world.translation.x',
        'bpy.data.objects["Box"].scale.x * (frame - 1)',
    ],
)
def test_a_driver_that_reads_bpy_is_followed_at_every_frame(scene, expression, capfd):
    scene.frame_end = LAST
    kit.key(kit.empty("Contrôle"), "location", {1: (0, 0, 0), LAST: (LAST - 1, 0, 0)})
    driver, fingerprints = inputs.drive(kit.box(type="KINEMATIC"), expression), set()
    for frame in (1, 4):
        kit.go(frame)
        description = read_timeline(scene)
        heights = description.bodies[0].path[:: description.environment.clock.steps_per_frame, 2]
        assert heights[:LAST] == pytest.approx(range(LAST), abs=1e-5)
        fingerprints.add(Fingerprint().take(scene))
    assert (driver.expression, len(driver.variables), len(fingerprints)) == (expression, 0, 1)
    assert "cycle" not in "".join(capfd.readouterr())


def test_names_sort_as_a_collection_info_node_sorts_them():
    chance = random.Random(0)
    parts = ["a", "B", "b", " ", ".", "_", "-", "0", "2", "9", "10", "é", "Z"]
    names = sorted({"".join(chance.choices(parts, k=4)) + "x" for _ in range(300)})
    collection = bpy.data.collections.new("Rocks")
    for name in names:
        collection.objects.link(scattering.prop(name=name))
    inputs.picker(collection, len(names), "NONE")
    every = bpy.context.evaluated_depsgraph_get().object_instances
    shown = sorted(
        (each.matrix_world[0][3], each.object.name) for each in every if each.is_instance
    )
    assert [name for _, name in shown] == sorted(names, key=natural_key)
