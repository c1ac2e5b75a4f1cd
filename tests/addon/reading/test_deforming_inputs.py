"""A collider follows its mesh, whichever other data changes that from frame to frame."""

import bpy
import numpy as np
import pytest

from velora_addon._bpy_helpers.nodes import NodeTreeBuilder
from velora_addon._reading.geometry.deforming import may_deform
from velora_addon._reading.reader import read_timeline

from ..support import inputs, kit, scattering

LAST = 4


def rising(obj=None):
    obj = obj or kit.box("Source", type="NONE")
    kit.key(obj, "location", {1: (0.3, 0, 0), LAST: (0.3, 0, 0.2)})
    return obj


def realizing(obj, node, source):
    tree = NodeTreeBuilder("Realize")
    found = tree.add(node, {0: source}, "Geometry" if "Object" in node else 0)
    inputs.add_nodes(obj, tree.finish(tree.add("GeometryNodeRealizeInstances", {0: found})))
    return tree, found.node


def a_collection_in_a_node(box):
    realizing(box, "GeometryNodeCollectionInfo", scattering.gathered(rising()))


def a_collection_in_a_modifiers_input(box):
    tree, node = realizing(box, "GeometryNodeCollectionInfo", None)
    socket = tree.group.interface.new_socket("Parts", socket_type="NodeSocketCollection")
    tree.group.links.new(tree.geometry.node.outputs["Parts"], node.inputs[0])
    inputs.set_input(box.modifiers[0], socket.identifier, scattering.gathered(rising()))


def a_deforming_mesh_in_an_inner_collection(box):
    (source := kit.box("Source", type="NONE")).modifiers.new("Wave", "WAVE").start_position_x = 0.6
    (outer := bpy.data.collections.new("Outer")).children.link(scattering.gathered(source))
    realizing(box, "GeometryNodeCollectionInfo", outer)


def an_instanced_collection(box):
    realizing(box, "GeometryNodeObjectInfo", scattering.instancer(scattering.gathered(rising())))


def an_objects_location(box):
    inputs.moved_by(box, lambda _: rising())


def its_own_location(box):
    inputs.moved_by(rising(box), lambda tree: tree.add("GeometryNodeSelfObject"))


def the_active_camera(box):
    inputs.moved_by(box, lambda tree: tree.add("GeometryNodeInputActiveCamera"))
    bpy.context.scene.camera = rising(kit.add("Camera", bpy.data.cameras.new(""), type="NONE"))


def a_cut_between_cameras(box):
    if bpy.app.version < (4, 3):
        pytest.skip("this Blender does not evaluate nodes again at a cut")
    inputs.moved_by(box, lambda tree: tree.add("GeometryNodeInputActiveCamera"))
    for frame in (1, 3):
        camera = kit.add("Camera", bpy.data.cameras.new(""), (0, 0, frame), "NONE")
        bpy.context.scene.timeline_markers.new("Cut", frame=frame).camera = camera


def a_collection_of_operands(box):
    cut = box.modifiers.new("Cut", "BOOLEAN")
    cut.operand_type, cut.collection = "COLLECTION", scattering.gathered(cutter := rising())
    cutter.delta_location = (0, 0.4, 0.3)


def a_mirror_object(box):
    box.modifiers.new("Mirror", "MIRROR").mirror_object = mirror = rising()
    mirror.rotation_euler.y = 1


def an_arrays_offset_object(box):
    array = box.modifiers.new("Array", "ARRAY")
    array.use_object_offset, array.offset_object = True, rising()


def a_lattices_keyed_point(box):
    lattice = kit.add("Lattice", bpy.data.lattices.new("Lattice"), type="NONE")
    box.modifiers.new("Lattice", "LATTICE").object = lattice
    kit.key(lattice.data, "points[0].co_deform", {1: (-0.5, -0.5, -0.5), LAST: (-1, -1, -1)})


CHANGING = [a_collection_in_a_node, a_collection_in_a_modifiers_input, an_instanced_collection]
CHANGING += [a_deforming_mesh_in_an_inner_collection, an_objects_location, its_own_location]
CHANGING += [the_active_camera, a_cut_between_cameras, a_collection_of_operands, a_mirror_object]
CHANGING += [an_arrays_offset_object, a_lattices_keyed_point]


def drawn(obj, frame):
    kit.go(frame)
    mesh = obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    return np.array([vertex.co for vertex in mesh.vertices])


@pytest.mark.parametrize("set_up", CHANGING, ids=lambda each: each.__name__)
def test_the_collider_has_the_mesh_that_is_drawn(scene, set_up):
    scene.frame_end = LAST
    set_up(box := kit.box(type="STATIC"))
    (body,) = read_timeline(scene).bodies
    assert not np.allclose(drawn(box, 1), drawn(box, LAST))
    assert body.surface
    for row in (0, LAST - 1):
        sampled = body.surface.points[min(row, len(body.surface.points) - 1)]
        assert np.sort(sampled, axis=0) == pytest.approx(np.sort(drawn(box, row + 1), axis=0))


def a_still_collection(box):
    realizing(rising(box), "GeometryNodeCollectionInfo", scattering.gathered(kit.box(type="NONE")))


def a_moving_object_in_its_own_space(box):
    realizing(box, "GeometryNodeObjectInfo", rising())


def a_mirror_that_carries_it(box):
    box.parent = box.modifiers.new("Mirror", "MIRROR").mirror_object = rising()


def a_cap(box):
    rising(box).modifiers.new("Array", "ARRAY").end_cap = kit.box(type="NONE")


STILL = [a_still_collection, a_moving_object_in_its_own_space, a_mirror_that_carries_it, a_cap]


@pytest.mark.parametrize("set_up", STILL, ids=lambda each: each.__name__)
def test_a_mesh_that_cannot_change_is_not_sampled(set_up):
    set_up(box := kit.box(type="STATIC"))
    assert drawn(box, 1) == pytest.approx(drawn(box, LAST), abs=1e-6)
    assert not may_deform(box)
