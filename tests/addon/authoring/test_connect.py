"""Connect Selected and Chain by Distance, on whatever can be a body."""

import bpy
import numpy as np
import pytest

from ..support import kit
from ..support.jointed import gaps, select, turn, weight


def test_connect_selected_joins_each_to_the_active_one_where_they_meet():
    frame = kit.box("Frame", (0, 0, 1), (0.2, 0.2, 2), "STATIC")
    doors = [kit.box("Door", (side * 0.62, 0, 1), (1, 0.05, 2), "NONE") for side in (1, -1)]
    select(*doors, frame)
    bpy.ops.velora.connect(type="HINGE")
    hinges = {obj.velora.joint.body: obj for obj in bpy.context.selected_objects}
    for door, side in zip(doors, (1, -1), strict=True):
        assert kit.position(hinges[door]) == pytest.approx((side * 0.11, 0, 1), abs=1e-6)
        assert (door.velora.type, hinges[door].velora.joint.base) == ("DYNAMIC", frame)
    doors[0].velora.initial_velocity = (0, 1, 0)
    assert gaps([20]).max() < 1e-3
    assert turn(doors[0], 20)[2] > 0.5


def test_a_single_body_is_connected_to_the_world_at_its_rest_place():
    held = weight(location=(1, 2, 3))
    kit.go(20)
    select(held)
    bpy.ops.velora.connect(type="BALL")
    assert kit.position(bpy.context.object) == pytest.approx((1, 2, 3))
    assert kit.position(held, 20) == pytest.approx((1, 2, 3), abs=1e-3)


def test_chain_by_distance_links_neighbours_and_the_chain_holds():
    links = {i: kit.box("Link", (0.3 * i, 0, 0), (0.28, 0.05, 0.05)) for i in (3, 1, 5, 2, 4, 0)}
    links[0].velora.type = "STATIC"
    select(*links.values())
    bpy.ops.velora.chain(type="HINGE")
    made = [obj.velora.joint for obj in bpy.context.selected_objects]
    assert {(j.base, j.body) for j in made} == {(links[i], links[i + 1]) for i in range(5)}
    assert gaps(range(2, 40, 3)).max() < 2e-3
    assert kit.position(links[5], 15)[2] < -1


@pytest.mark.parametrize("name", ["connect", "chain", "glue", "make_ragdoll", "remove_ragdoll"])
def test_a_tool_refuses_an_empty_selection(name):
    with pytest.raises(RuntimeError, match=r"Select|active"):
        getattr(bpy.ops.velora, name)()


def compound(location):
    """An empty far from its two parts, which make a bar of 2 by 1 by 1."""
    root = kit.add("Root", None, (0, 9, 0), shape="COMPOUND")
    for x in (-0.5, 0.5):
        kit.box("Part", np.add(location, (x, -9, 0)), type="NONE").parent = root
    return root


def instance(location):
    collection = bpy.data.collections.new("Bar")
    collection.objects.link(bpy.data.objects.new("Bar", kit.box_mesh((2, 1, 1), (0, 0, 4))))
    empty = kit.empty("Instance", np.subtract(location, (0, 0, 4)))
    empty.instance_type, empty.instance_collection = "COLLECTION", collection
    return empty


@pytest.mark.parametrize(
    ("make", "clicked"),
    [
        (compound, lambda obj: [obj]),
        (compound, lambda obj: obj.children),
        (instance, lambda obj: [obj]),
    ],
)
def test_a_compound_or_a_collection_is_connected_as_one_body(scene, make, clicked):
    post, bar = kit.box("Post", type="STATIC"), make((1.5, 0, 0))
    select(*clicked(bar), post)
    bpy.ops.velora.connect(type="HINGE")
    (hinge,) = bpy.context.selected_objects
    assert (hinge.velora.joint.body, hinge.velora.joint.base) == (bar, post)
    assert kit.position(hinge) == pytest.approx((0.5, 0, 0), abs=1e-6)
    assert kit.position(bar, 1) == pytest.approx(kit.position(bar, 30), abs=0.005)
    assert not scene.velora.problems


@pytest.mark.parametrize("make", [compound, instance])
def test_a_compound_or_a_collection_is_glued_as_one_piece(scene, make):
    kit.box("Post", type="STATIC")
    bar = make((1.5, 0, 0))
    select(*(bar.children or [bar]))
    bpy.ops.velora.glue()
    assert (bar.velora.type, bar.velora.use_glue) == ("DYNAMIC", True)
    assert kit.position(bar, 1) == pytest.approx(kit.position(bar, 30), abs=0.005)
    assert not scene.velora.problems


@pytest.mark.parametrize("make", [compound, instance])
def test_a_trigger_is_as_wide_as_a_compound_or_a_collection(make):
    select(bar := make((0, 0, 0)))
    bar.velora.type = "DYNAMIC"
    bpy.ops.velora.add_trigger()
    bpy.context.view_layer.update()
    assert bpy.context.object.dimensions[:] == pytest.approx([1.2] * 3)


@pytest.mark.parametrize(
    ("size", "unit", "settings"),
    [(2, 1, {}), (0.02, 1, {}), (2, 0.1, {}), (2, 1, {"use_mass": True, "mass": 0.5})],
)
def test_a_new_spring_carries_its_body(scene, size, unit, settings):
    scene.unit_settings.scale_length, scene.gravity.z = unit, -9.81 / unit
    scene.cursor.location.z = 2.5 * size
    select(held := kit.box(**settings))
    held.scale = [size] * 3
    bpy.ops.velora.connect(type="SPRING")
    assert kit.position(held, 250)[2] == pytest.approx(-0.5 * size, rel=0.05)


@pytest.mark.parametrize("name", ["connect", "chain"])
def test_joining_in_edit_mode_is_refused(scene, name):
    select(kit.box(), kit.box())
    bpy.ops.object.mode_set(mode="EDIT")
    with pytest.raises(RuntimeError, match="Object Mode"):
        getattr(bpy.ops.velora, name)()
    assert len(scene.objects) == 2


def test_set_type_reaches_the_empty_of_a_compound():
    select(root := compound((0, 0, 0)))
    bpy.ops.velora.set_type(type="STATIC")
    assert root.velora.type == "STATIC"
