"""A save builds the level again after any edit that changes it, and after no other."""

import contextlib
import random

import bmesh
import bpy
import pytest

from velora_addon._bpy_helpers.nodes import NodeTreeBuilder
from velora_addon._export import sidecar
from velora_addon._export.checksum import with_checksum
from velora_addon._export.record import level_of

from ..support import kit
from ..support.levels import furnished, joint
from . import test_directed_levels as shots


def obj(name):
    return bpy.data.objects[name]


def yard(scene):
    """A level with each way in which one object can depend on another."""
    scene.frame_end = 12
    furnished()
    kit.box("Table", (0, -12, 1), shape="COMPOUND")
    kit.box("Leg", (0, 0, -1), type="NONE").parent = obj("Table")
    kit.box("Statue", (4, -12, 1)).velora.proxy = kit.box("Proxy", (4, -20, 1), type="NONE")
    obj("Proxy").hide_viewport = True
    kit.box("Hidden", (8, -12, 1), type="STATIC").hide_viewport = True
    props = bpy.data.collections.new("Props")
    props.objects.link(bpy.data.objects.new("Prop", kit.box_mesh()))
    props.objects.link(bpy.data.objects.new("Second prop", kit.box_mesh(2)))
    stand = kit.add("Stand", None, (12, -12, 1), "STATIC")
    stand.instance_type, stand.instance_collection = "COLLECTION", props
    wing = bpy.data.collections.new("Wing")
    scene.collection.children.link(wing)
    wing.objects.link(bpy.data.objects.new("Pillar", kit.box_mesh()))
    obj("Pillar").velora.type, obj("Pillar").location = "STATIC", (16, -12, 1)
    tree = NodeTreeBuilder("Scatter")
    source = bpy.data.objects.new("Pebble", kit.box_mesh(0.2))
    source.velora.type = "DYNAMIC"
    look = tree.add("GeometryNodeObjectInfo", {0: source, "As Instance": True}, "Geometry")
    scattered = tree.add(
        "GeometryNodeInstanceOnPoints", {"Points": tree.geometry, "Instance": look}
    )
    kit.box("Gravel", (0, -16, 2)).modifiers.new("Scatter", "NODES").node_group = tree.finish(
        scattered
    )
    obj("Gravel").velora.instances = "SOURCES"
    kit.box("Vane", (4, -16, 1), type="STATIC").constraints.new("TRACK_TO").target = kit.empty(
        "Aim"
    )
    monkey = kit.made(bmesh.ops.create_monkey)
    for index in range(3):
        kit.add(f"Rock {index}", monkey, (3 * index, -24, 1), shape="CONVEX").scale.x = 1 + index
    kit.box("Brick", (0, -28, 1)).scale.x = 2
    kit.box("Shuttle", (4, -28, 1), type="KINEMATIC")
    kit.key(obj("Shuttle"), "location", {1: (4, -28, 1), 9: (6, -28, 1)})
    scene["height"] = 1.0
    driver = kit.box("Shelf", (8, -28, 1), type="STATIC").driver_add("location", 2).driver
    driver.expression, target = "var", driver.variables.new().targets[0]
    target.id_type, target.id, target.data_path = "SCENE", scene, '["height"]'
    kit.add("Camera", bpy.data.cameras.new("Camera"), type="NONE")
    obj("Cone").data.materials.append(bpy.data.materials.new("Paint"))


def move(name):
    def edit():
        obj(name).location.x += 1

    return edit


def reshape(name):
    def edit():
        obj(name).data.vertices[0].co.x -= 3

    return edit


def assign(name, path, value):
    def edit():
        owner, _, field = path.rpartition(".")
        block = obj(name) if name else bpy.context.scene
        setattr(block.path_resolve(owner) if owner else block, field, value)

    return edit


def move_key():
    kit.curves(obj("Lift"))[2].keyframe_points[1].co.y = 9


def in_edit_mode():
    bpy.context.view_layer.objects.active = obj("Floor")
    bpy.ops.object.mode_set(mode="EDIT")
    for vertex in bmesh.from_edit_mesh(obj("Floor").data).verts:
        vertex.co.x *= 2
    bmesh.update_edit_mesh(obj("Floor").data)


def while_excluded():
    layer = bpy.context.view_layer
    layer.layer_collection.children["Wing"].exclude = True
    layer.update()
    move("Pillar")()
    layer.update()
    layer.layer_collection.children["Wing"].exclude = False


def while_disabled():
    bpy.data.collections["Wing"].hide_viewport = True
    bpy.context.view_layer.update()
    reshape("Pillar")()
    bpy.context.view_layer.update()
    bpy.data.collections["Wing"].hide_viewport = False


def while_hidden():
    obj("Floor").hide_viewport = True
    bpy.context.view_layer.update()
    reshape("Floor")()
    bpy.context.view_layer.update()
    obj("Floor").hide_viewport = False


def glue():
    obj("Brick").location, obj("Brick").velora.use_glue = (12, 12, 0.5), True


def in_another_scene():
    window, scene = bpy.context.window, bpy.context.scene
    window.scene = other = bpy.data.scenes.new("Other")
    other.collection.objects.link(obj("Brick"))
    move("Brick")()
    bpy.context.view_layer.update()
    scene.frame_set(2)
    window.scene = scene


def node_value():
    nodes = bpy.data.node_groups["Scatter"].nodes
    next(n for n in nodes if n.type == "INSTANCE_ON_POINTS").inputs["Scale"].default_value[0] = 2


def instance_offset():
    bpy.data.collections["Props"].instance_offset.x = 1


def undo():
    move("Floor")()
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo_push()
    move("Floor")()
    bpy.ops.ed.undo_push()
    bpy.ops.wm.save_mainfile()
    bpy.ops.ed.undo()


EDITS = {
    **{f"move {name}": move(name) for name in ("Cone", "Parent", "Leg", "Hidden", "Prop", "Aim")},
    **{f"move {name}": move(name) for name in ("Hinge", "Hero", "Gravel")},
    **{f"reshape {name}": reshape(name) for name in ("Floor", "Proxy", "Hidden", "Prop", "Pebble")},
    **{f"move {name}": move(name) for name in ("Rock 0", "Brick", "Statue", "Stand", "Table")},
    "reshape the rocks": reshape("Rock 1"),
    "scale a rock": assign("Rock 0", "scale", (2, 3, -1)),
    "delete a rock": lambda: bpy.data.objects.remove(obj("Rock 0")),
    "no type": assign("Brick", "velora.type", "NONE"),
    "glue": glue,
    "new joint": lambda: joint("BALL", obj("Brick"), obj("Rock 2")),
    "new water": lambda: kit.box("Pond", (0, -28, 0), 9, "NONE", role="WATER"),
    "new parent": lambda: setattr(obj("Vane"), "parent", obj("Brick")),
    "source's settings": assign("Pebble", "velora.friction", 0.9),
    "a driver's control": lambda: bpy.context.scene.__setitem__("height", 2.0),
    "name": assign("Cone", "name", "Hat"),
    "id": assign("Cone", "velora_id", "hat"),
    "friction": assign("Cone", "velora.friction", 0.9),
    "tuning": assign("Hero", "velora.character.jump_speed", 9),
    "joint": assign("Hinge", "velora.joint.use_break", False),
    "type": assign("Bin", "velora.type", "DYNAMIC"),
    "modifier": assign("Awkward", 'modifiers["Array"].count', 3),
    "constraint": lambda: setattr(obj("Vane").constraints[0], "enabled", False),
    "unparent": assign("Leg", "parent", None),
    "hide a prop": assign("Second prop", "hide_render", True),
    "gravity": assign("", "gravity", (0, 0, -2)),
    "range": assign("", "frame_end", 8),
    "rate": assign("", "render.fps", 50),
    "unit": assign("", "unit_settings.scale_length", 0.5),
    "add": lambda: kit.box("New", (9, 9, 9)),
    "delete": lambda: bpy.data.objects.remove(obj("Goal")),
    "delete a prop": lambda: bpy.data.objects.remove(obj("Second prop")),
    "delete a target": lambda: bpy.data.objects.remove(obj("Aim")),
    "delete a parent": lambda: bpy.data.objects.remove(obj("Parent")),
    **{
        edit.__name__: edit
        for edit in (
            move_key,
            in_edit_mode,
            while_excluded,
            while_hidden,
            while_disabled,
            node_value,
        )
    },
    "instance offset": instance_offset,
    "in another scene": in_another_scene,
    "undo": undo,
}
GAME_EDITS = {
    "move scenery": move("Bin"),
    "hide scenery": assign("Bin", "hide_render", True),
    "add scenery": lambda: kit.box("New", type="NONE"),
    "property": lambda: obj("Box")["loot"].update({"gold": 4}),
    "scene property": lambda: bpy.context.scene.__setitem__("music", "waltz"),
}
NO_EDITS = {
    "nothing": lambda: None,
    "frame": lambda: kit.go(9),
    "selection": lambda: obj("Cone").select_set(True),
    "camera": move("Camera"),
    "light": lambda: kit.add("Lamp", bpy.data.lights.new("Lamp", "SUN"), type="NONE"),
    "material": lambda: setattr(bpy.data.materials["Paint"], "roughness", 0.1),
    "render size": assign("", "render.resolution_x", 100),
}


@pytest.fixture
def builds(monkeypatch):
    """For each, the objects that it is limited to. It goes ahead as usual."""
    calls = []

    def noted(*arguments, **options):
        calls.append(options.get("only"))
        return level_of(*arguments, **options)

    monkeypatch.setattr(sidecar, "level_of", noted)
    return calls


def assert_current(path, scene):
    record = level_of(scene, is_whole=scene.velora.is_game_level).record
    assert path.read_bytes() == with_checksum(record | {"sidecar": path.name.removeprefix("shot")})


@pytest.mark.parametrize("then", ["save", "frame change"])
@pytest.mark.parametrize("name", [*EDITS, *GAME_EDITS])
def test_an_edit_reaches_the_sidecar(scene, tmp_path, name, then):
    yard(scene)
    scene.velora.is_game_level, scene.velora.use_preview = name in GAME_EDITS, False
    kit.save(tmp_path / "shot.blend")
    before = (path := tmp_path / "shot.velora.json").read_bytes()
    (EDITS | GAME_EDITS)[name]()
    if then == "frame change":
        kit.go(3)
    bpy.ops.wm.save_mainfile()
    assert path.read_bytes() != before
    assert_current(path, bpy.context.scene)


@pytest.mark.parametrize("state", ["live", "baked", "game level"])
def test_an_unchanged_level_is_not_built_again(scene, tmp_path, builds, state):
    yard(scene)
    bpy.data.objects.remove(obj("Shelf"))  # Blender runs its driver whenever an object is added
    scene.velora.is_game_level = state == "game level"
    if state == "baked":
        bpy.ops.velora.bake()
    kit.go(5)
    kit.save(tmp_path / "shot.blend")
    written = (path := tmp_path / "shot.velora.json").stat().st_mtime_ns
    edits = NO_EDITS if state == "game level" else NO_EDITS | GAME_EDITS
    # Hiding any object makes Blender report them all, and to Blender 5 a material is geometry.
    reported = ["hide scenery", *["material"] * (bpy.app.version >= (5, 0))]
    for name in (each for each in edits if each not in reported):
        edits[name]()
        bpy.ops.wm.save_mainfile()
        assert len(builds) == 1, name
    kit.save(tmp_path / "next.blend")
    assert (len(builds), (tmp_path / "next.velora.json").read_bytes()) == (1, path.read_bytes())
    kit.reopen(tmp_path / "shot.blend")
    bpy.ops.wm.save_mainfile()
    assert path.stat().st_mtime_ns == written


def test_an_edit_in_a_scene_that_is_not_on_view_is_seen(scene, tmp_path, builds):
    other = bpy.data.scenes.new("Other")
    other.collection.objects.link(rock := bpy.data.objects.new("Rock", kit.box_mesh()))
    rock.velora.type = "DYNAMIC"
    for rock.location.z, count in ((1, 1), (1, 1), (2, 2)):
        kit.save(tmp_path / "shot.blend")
        assert len(builds) == count
        assert_current(tmp_path / "shot.velora.json", other)


def test_an_edit_by_another_save_handler_is_seen(scene, tmp_path):
    kit.box("Crate", (0, 0, 3))
    kit.go(5)
    kit.save(tmp_path / "shot.blend")
    bpy.app.handlers.save_pre.append(lambda *_: move("Crate")())  # the next load removes it
    bpy.ops.wm.save_mainfile()
    assert obj("Crate").location.x == 1
    assert_current(tmp_path / "shot.velora.json", scene)


@pytest.mark.parametrize("name", ["move Rock 0", "scale a rock", "no type", "move Gravel"])
def test_an_edit_of_a_body_that_stands_alone_reads_that_object_only(scene, tmp_path, builds, name):
    yard(scene)
    bpy.ops.velora.bake()
    kit.go(5)
    kit.save(tmp_path / "shot.blend")
    EDITS[name]()
    bpy.ops.wm.save_mainfile()
    assert (builds[0], len(builds[1]), len(builds)) == (None, 1, 2)
    assert_current(tmp_path / "shot.velora.json", scene)


@pytest.mark.parametrize("seed", range(6))
def test_the_sidecar_follows_any_series_of_edits(scene, tmp_path, seed):
    yard(scene)
    scene.velora.is_game_level, choice = seed % 2 == 1, random.Random(seed)
    if seed % 3 == 0:
        bpy.ops.velora.bake()
    kit.save(tmp_path / "shot.blend")
    edits = EDITS | GAME_EDITS | NO_EDITS
    for name in choice.sample(sorted(edits.keys() - {"undo", "in_edit_mode"}), 25):
        with contextlib.suppress(KeyError):  # its object has been renamed or deleted
            edits[name]()
        if choice.random() < 0.3:
            kit.go(choice.randint(1, 8))
        bpy.ops.wm.save_mainfile()
        assert_current(tmp_path / "shot.velora.json", scene)


DIRECTED_EDITS = {
    "move a field": (shots.blown, move("Wind")),
    "a field's setting": (shots.blown, assign("Wind", "field.flow", 3)),
    "delete a field": (shots.blown, lambda: bpy.data.objects.remove(obj("Wind"))),
    "new field": (shots.subject, lambda: shots.field("WIND")),
    "the scene's fields": (shots.blown, assign("", "velora.field_scale", 3)),
    "move a blown body": (shots.blown, move("Subject")),
    "new release": (
        lambda: shots.subject(release_frame=9),
        assign("Subject", "velora.use_release", True),
    ),
    "release frame": (shots.released, assign("Subject", "velora.release_frame", 5)),
    "new follow": (shots.subject, assign("Subject", "velora.direction.follow_strength", 1)),
    "no follow": (shots.following, assign("Subject", "velora.direction.follow_strength", 0)),
    "reshape a cue": (shots.waiting, reshape("Cue")),
    "delete a cue": (shots.waiting, lambda: bpy.data.objects.remove(obj("Cue"))),
    "new keys": (shots.subject, lambda: kit.key(obj("Subject"), "velora.drag", {1: 0, 9: 1})),
    "no keys": (shots.with_keyed_friction, lambda: obj("Subject").animation_data_clear()),
    "move a keyed body": (shots.with_keyed_friction, move("Subject")),
    "keyed gravity": (
        shots.with_keyed_gravity,
        lambda: kit.key(bpy.context.scene, "gravity", {9: (0, 0, 5)}),
    ),
    "move a marker": (lambda: kit.empty("Spawn"), move("Spawn")),
    "new marker": (shots.subject, kit.empty),
    "delete a marker": (kit.empty, lambda: bpy.data.objects.remove(obj("Empty"))),
    "a marker's property": (kit.empty, lambda: obj("Empty").__setitem__("enemy", "goblin")),
}


@pytest.mark.parametrize("name", DIRECTED_EDITS)
def test_an_edit_of_what_directs_a_level_reaches_the_sidecar(scene, tmp_path, name):
    build, edit = DIRECTED_EDITS[name]
    scene.frame_end, scene.velora.is_game_level, scene.velora.use_preview = 30, True, False
    kit.box("Bystander", (9, 9, 9))
    build()
    kit.save(tmp_path / "shot.blend")
    for each in (move("Bystander"), edit):
        before = (path := tmp_path / "shot.velora.json").read_bytes()
        each()
        bpy.ops.wm.save_mainfile()
        assert path.read_bytes() != before
        assert_current(path, scene)
