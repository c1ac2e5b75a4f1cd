"""After an edit, only the objects that it can have changed are read again."""

import bmesh
import bpy
import pytest

from velora_addon._reading import objects

from ..support import fracturing, inputs, jointed, kit, scattering
from ..support.editing import assert_as_fresh

LAST = 12


@pytest.fixture
def read(scene, monkeypatch):
    """The names of the objects that have been read since the scene was first simulated."""
    scene.frame_end = LAST
    kit.floor(), kit.tumbler("Loose", (9, 0, 1))
    kit.box("Child", (0, 0, 1)).parent = kit.empty("Parent")
    twin = kit.box("Twin", (3, 0, 1))
    kit.add("Other twin", twin.data, (5, 0, 1))
    cutter = kit.box("Cutter", (0.5, 3, 0.5), type="NONE")
    kit.box("Carved", (0, 3, 0.6)).modifiers.new("Cut", "BOOLEAN").object = cutter
    pusher = kit.box("Pusher", type="KINEMATIC")
    kit.key(pusher, "location", {1: (-2, 0, 0.5), LAST: (0, 0, 0.5)})
    follower = kit.box("Follower", type="KINEMATIC", size=0.3)
    constraint = follower.constraints.new("COPY_LOCATION")
    constraint.target, constraint.use_offset, follower.location.y = pusher, True, -2
    jointed.joint("HINGE", kit.box("Door", (0, -5, 2)), None, (1, -5, 2))
    scattering.scatter([(0, 6, 1), (2, 6, 1)], scattering.prop())
    table = kit.tumbler("Table", (0, 9, 1))
    table.velora.shape, kit.box("Leg", (0.3, 0, -0.4), 0.4, "NONE").parent = "COMPOUND", table
    kit.tumbler("Statue", (4, 9, 1)).velora.proxy = kit.box("Stand-in", (40, 0, 9), type="NONE")
    kit.add("Original", kit.box("Shelf", (9, 9, 9), type="NONE").data.copy(), (0, 0, 0), "NONE")
    (kitbash := bpy.data.collections.new("Kit")).objects.link(original := _named("Original"))
    scene.collection.objects.unlink(original)
    copy = kit.empty("Copy")
    copy.instance_type, copy.instance_collection, copy.location = "COLLECTION", kitbash, (8, 9, 1)
    copy.velora.type = "DYNAMIC"
    kit.box("Sleeper", (-6, 0, 0.5), start_asleep=True, initial_spin=(0, 0, 1))
    kit.go(LAST)
    names, begin = set(), objects._ObjectReader._begin
    monkeypatch.setattr(
        objects._ObjectReader, "_begin", lambda self, obj: names.add(obj.name) or begin(self, obj)
    )
    return names


def _named(name):
    return bpy.data.objects[name]


def _raise(name):
    return lambda: setattr(_named(name).location, "z", _named(name).location.z + 0.2)


def _edit_mesh(obj):
    obj.data.vertices[0].co.z -= 0.2
    obj.data.update()


def _change_friction_and_move():
    _named("Twin").velora.friction = 0
    kit.go(2)
    _raise("Loose")()


EDITS = {
    "a move": (_raise("Loose"), {"Loose"}),
    "a parent": (_raise("Parent"), {"Child"}),
    "a modifier's object": (_raise("Cutter"), {"Carved"}),
    "a joint": (_raise("Joint"), set()),
    "a shared mesh": (lambda: _edit_mesh(_named("Twin")), {"Twin", "Other twin"}),
    "an instanced mesh": (lambda: _edit_mesh(_named("Prop")), {"Scatter"}),
    "a target's keys": (
        lambda: kit.key(_named("Pusher"), "location", {LAST: (1, 0, 0.5)}),
        {"Pusher", "Follower"},
    ),
    "a name": (lambda: setattr(_named("Twin"), "name", "Renamed"), {"Renamed"}),
    "a new body": (lambda: kit.box("New", (3, 0, 3)), {"New"}),
    "a deleted body": (lambda: bpy.data.objects.remove(_named("Twin")), set()),
    "a deleted parent": (lambda: bpy.data.objects.remove(_named("Parent")), {"Child"}),
    "a deleted operand": (lambda: bpy.data.objects.remove(_named("Cutter")), {"Carved"}),
    "a new proxy": (
        lambda: setattr(_named("Loose").velora, "proxy", _named("Carved")),
        {"Loose", "Carved"},
    ),
    "a part": (_raise("Leg"), {"Table"}),
    "a part's mesh": (lambda: _edit_mesh(_named("Leg")), {"Table"}),
    "a new part": (lambda: setattr(_named("Shelf"), "parent", _named("Table")), {"Table"}),
    "a freed part": (lambda: setattr(_named("Leg"), "parent", None), {"Table"}),
    "a deleted part": (lambda: bpy.data.objects.remove(_named("Leg")), {"Table"}),
    "a proxy's mesh": (lambda: _edit_mesh(_named("Stand-in")), {"Statue"}),
    "a deleted proxy": (lambda: bpy.data.objects.remove(_named("Stand-in")), {"Statue"}),
    "an instanced object": (_raise("Original"), {"Copy"}),
    "an instanced object's mesh": (lambda: _edit_mesh(_named("Original")), {"Copy"}),
    "a collection's contents": (
        lambda: bpy.data.collections["Kit"].objects.link(_named("Shelf")),
        {"Copy"},
    ),
    "a collection's offset": (
        lambda: setattr(bpy.data.collections["Kit"], "instance_offset", (0, 0, 0.3)),
        {"Copy"},
    ),
    "a setting and then a move": (_change_friction_and_move, {"Twin", "Loose"}),
}


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_has_what_depends_on_it_read_again(scene, read, name):
    edit, expected = EDITS[name]
    edit()
    kit.go(LAST)
    assert read == {*expected, "Sleeper"}  # that one has a problem to report
    assert_as_fresh(scene)


def test_a_change_of_the_frame_rate_has_everything_read_again(scene, read):
    scene.render.fps = 30
    kit.go(LAST)
    assert {"Pusher", "Floor"} < read
    assert_as_fresh(scene)


def test_objects_that_differ_only_in_their_places_can_swap_them(scene, read):
    one, other = _named("Twin"), _named("Other twin")
    one.location, other.location = other.location.copy(), one.location.copy()
    kit.go(LAST)
    assert_as_fresh(scene)


@pytest.mark.parametrize("kind", ["DYNAMIC", "NONE"])
@pytest.mark.parametrize("name", ["Rock 3", "Rock 10"])  # Blender sorts both after "Rock 2"
def test_renaming_reorders_the_collection_that_nodes_pick_from(scene, kind, name):
    scene.frame_end = LAST
    rocks = bpy.data.collections.new("Rocks")
    for number in (1, 2):
        rocks.objects.link(kit.box(f"Rock {number}", (2 * number, 5, 1), 0.3 * number, type=kind))
    inputs.picker(rocks)
    kit.floor()
    kit.go(LAST)
    _named("Rock 1").name = name
    kit.go(LAST)
    assert_as_fresh(scene)


@pytest.mark.parametrize(
    ("source", "body"), [("Leg", "Table"), ("Stand-in", "Statue"), ("Original", "Copy")]
)
def test_a_body_is_not_kept_if_its_shape_comes_from_a_cache(read, source, body):
    _named(source).modifiers.new("Cache", "MESH_CACHE")
    _named(body).velora.use_deform = False
    kit.go(LAST)
    read.clear()
    _raise("Loose")()
    kit.go(LAST)
    assert body in read


@pytest.mark.parametrize("name", ["Carved", "Leg", "Stand-in", "Twin"])
def test_modifiers_that_edit_mode_turns_off_count_again_after_it(scene, read, name):
    edited = _named(name)
    modified = _named("Other twin") if name == "Twin" else edited
    modified.modifiers.new("Row", "ARRAY").show_in_editmode = False
    kit.go(LAST)
    _lower_a_vertex_in_edit_mode(edited)
    (warning,) = (each for each in kit.problems_of(modified.name) if "Edit Mode" in each.cause)
    assert '"Row"' in warning.cause
    bpy.ops.object.mode_set(mode="OBJECT")
    kit.go(LAST)
    assert_as_fresh(scene)


def test_a_wall_that_was_edited_is_cut_with_its_doorway(scene):
    wall = fracturing.block((4, 0.2, 2), name="Wall")
    wall.modifiers.new("Door", "BOOLEAN").object = fracturing.block((1, 1, 3), name="Door")
    fracturing.fracture(wall)
    _lower_a_vertex_in_edit_mode(wall)
    bpy.ops.object.mode_set(mode="OBJECT")
    kit.go(LAST)
    assert fracturing.pieces(wall).volumes.sum() == pytest.approx(1.2, abs=0.05)


def test_leaving_edit_mode_does_not_outdate_a_bake(scene, read):
    bpy.ops.velora.bake()
    jointed.select(_named("Carved"))
    for mode in ("EDIT", "OBJECT"):
        bpy.ops.object.mode_set(mode=mode)
        kit.go(LAST)
        assert not scene.velora.is_bake_stale


def _lower_a_vertex_in_edit_mode(obj):
    jointed.select(obj)
    bpy.ops.object.mode_set(mode="EDIT")
    shape = bmesh.from_edit_mesh(obj.data)
    next(iter(shape.verts)).co.z -= 0.05
    bmesh.update_edit_mesh(obj.data)
    kit.go(LAST)


def test_a_bake_is_refused_while_edit_mode_has_turned_a_modifier_off(scene, read):
    fracturing.select(_named("Carved"))
    bpy.ops.object.mode_set(mode="EDIT")
    with pytest.raises(RuntimeError, match="Edit Mode has turned off"):
        bpy.ops.velora.bake()
    bpy.ops.object.mode_set(mode="OBJECT")
    assert bpy.ops.velora.bake() == {"FINISHED"}
