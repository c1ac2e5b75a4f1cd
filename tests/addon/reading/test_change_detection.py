"""No edit is missed: every editable property of an animated rig is changed in turn.

If the preview does not notice a change, a fresh reading of the scene must be the same with it and
without it. Nothing here knows which properties matter.
"""

import contextlib
import math

import bpy
import pytest
from mathutils import Matrix

from velora_addon._bpy_helpers.nodes import NodeTreeBuilder
from velora_addon._playback.session import session_of
from velora_addon._reading.change_detection.fingerprint import Fingerprint
from velora_addon._reading.reader import read_timeline

from ..support import inputs, jointed, kit, scattering
from ..support.inputs import summary

LAST_FRAME = 4
# These rename, remove or reshape what the search itself goes through.
UNTOUCHED = {"name", "name_display", "identifier", "bl_idname", "use_extra_user", "is_runtime_data"}
UNTOUCHED |= {"is_valid"}
UNTOUCHED |= {"use_tweak_mode", "points_u", "points_v", "points_w", "id_type", "use_nodes"}
UNTOUCHED |= {
    "action_slot_handle",
    "last_slot_identifier",
    "target_id_type",
    "id_root",
    "data_path",
}
UNFOLLOWED = {
    "interface",
    "rna_type",
    "original",
    "stored",
    "library",
    "preview",
    "cycles",
    "bl_rna",
}


def animated_rig():
    """Constraints, a driver, the NLA and modifiers all have a part in its motion."""
    scene = bpy.context.scene
    scene.frame_end, scene.velora.step_rate = LAST_FRAME, 48
    rig = jointed.armature(
        [("Post", None, (0, 0, 0), (0, 0, 1)), ("Arm", "Post", (0.2, 0, 1), (1, 0.3, 1.2))]
    )
    rig.pose.bones["Post"].rotation_mode = "XYZ"
    kit.key(rig, 'pose.bones["Post"].rotation_euler', {1: (0, 0, 0), 4: (0.3, 1, 0.2)})
    kit.key(rig, 'pose.bones["Post"].scale', {1: (1, 1, 1), 4: (1.1, 1.1, 1.1)})
    for curve, kind in zip(kit.curves(rig), ("BACK", "ELASTIC", "BEZIER"), strict=False):
        curve.keyframe_points[0].interpolation = kind
    kit.curves(rig)[0].modifiers.new("NOISE")
    rig.pose.bones["Arm"].location = (0.1, 0.1, 0)

    control, carrier = kit.empty("Control", (1, 1, 2)), kit.empty("Carrier")
    control.parent, control["gain"] = carrier, 0.5
    kit.key(carrier, "location", {1: (0, 0, 0), 4: (1, 0, 0)})
    data = carrier.animation_data
    data.nla_tracks.new().strips.new("Strip", 1, data.action)
    data.action = None
    kit.key(carrier, "rotation_euler", {1: (0, 0, 0), 4: (0, 0, 1)})
    aim = rig.pose.bones["Arm"].constraints.new("DAMPED_TRACK")
    aim.target, aim.influence = control, 0.5

    pusher = kit.box("Pusher", (0.1, 0, 0), 0.5, "KINEMATIC")
    pusher.parent, pusher.parent_type, pusher.parent_bone = rig, "BONE", "Arm"
    copy = pusher.constraints.new("COPY_ROTATION")
    copy.target, copy.influence = control, 0.3
    driver = pusher.driver_add("location", 1).driver
    place, gain = driver.variables.new(), driver.variables.new()
    place.name, place.type, place.targets[0].id = "place", "TRANSFORMS", control
    gain.name, gain.targets[0].id, gain.targets[0].data_path = "gain", control, '["gain"]'
    driver.expression = "place * gain"

    blob = kit.box("Blob", (4, 0, 0), type="KINEMATIC")
    blob.shape_key_add()
    blob.shape_key_add(name="Swell").data[0].co.z -= 0.5
    kit.key(blob.data.shape_keys, 'key_blocks["Swell"].value', {1: 0, 4: 1})
    blob.vertex_groups.new(name="Arm").add(range(4), 0.5, "REPLACE")
    blob.modifiers.new("Armature", "ARMATURE").object = rig
    blob.modifiers.new("Displace", "DISPLACE").texture = bpy.data.textures.new("Bumps", "CLOUDS")

    bpy.ops.curve.primitive_bezier_curve_add(location=(0, 5, 0))
    rail = bpy.context.object
    rail.name, rail.data.bevel_depth, rail.velora.type = "Rail", 0.1, "STATIC"
    rail.data.resolution_u, rail.data.bevel_resolution = 2, 0
    scattering.scatter([(0, -4, 1), (1, -4, 1)], scattering.prop(), scale=(0.5, 1))
    crate = kit.box("Crate", (-3, 0, 2))
    jointed.joint("HINGE", crate, None, (-2, 0, 2), angular_z={"use_limit": True})
    bpy.ops.object.effector_add(type="WIND")
    return scene


def structs_of(struct, block, seen, route=()):
    """The route to each struct within it, with only the first two items of long collections.

    An edit can move keys in memory, so a struct is looked up again for each use.
    """
    if (key := (type(struct), struct.as_pointer())) in seen:
        return
    seen.add(key)
    yield route
    for prop in struct.bl_rna.properties:
        name = prop.identifier
        if prop.type not in ("POINTER", "COLLECTION") or name in UNFOLLOWED:
            continue
        if prop.is_runtime and not struct.is_property_set(name, ghost=False):
            continue
        value = getattr(struct, name)
        items = [(None, value)] if prop.type == "POINTER" else list(enumerate(value))
        for index, item in items if len(items) < 8 else items[:2]:
            if item is not None and item.id_data == block:
                yield from structs_of(item, block, seen, (*route, (name, index)))


def at(struct, route):
    for name, index in route:
        struct = getattr(struct, name) if index is None else getattr(struct, name)[index]
    return struct


def other_value(prop, value):
    if prop.type == "ENUM":
        others = [] if prop.is_enum_flag else [k for k in prop.enum_items.keys() if k != value]  # noqa: SIM118
        return others[len(others) // 2] if others else None
    if prop.type == "STRING":
        return "Arm" if value != "Arm" else "Post"
    if prop.is_array:
        if prop.array_dimensions[1]:
            return Matrix.Translation((0.3, 0, 0)) @ value
        return [_nudged(prop, each) for each in value]
    return _nudged(prop, value)


def _nudged(prop, value):
    if prop.type == "BOOLEAN":
        return not value
    step = 1 if prop.type == "INT" else 0.3
    return value + step if value + step <= prop.hard_max else value - step


def is_safe(struct, name):
    """False for changes that the node editor does not offer, and on which Blender crashes."""
    if isinstance(struct, bpy.types.NodeSocket):
        return name == "default_value"
    is_end = isinstance(struct, bpy.types.NodeGroupInput | bpy.types.NodeGroupOutput)
    return not name.startswith("bl_") and not (is_end and name == "mute")


def edits_of(block):
    for route in structs_of(block, block, set()):
        for prop in at(block, route).bl_rna.properties:
            is_value = prop.type not in ("POINTER", "COLLECTION")
            is_editable = is_value and not prop.is_readonly and prop.identifier not in UNTOUCHED
            if is_editable and is_safe(at(block, route), prop.identifier):
                yield route, prop


BLOCKS = {
    "armature object": lambda: bpy.data.objects["Rig"],
    "armature": lambda: bpy.data.objects["Rig"].data,
    "action": lambda: bpy.data.objects["Rig"].animation_data.action,
    "strips": lambda: bpy.data.objects["Carrier"],
    "control": lambda: bpy.data.objects["Control"],
    "pusher": lambda: bpy.data.objects["Pusher"],
    "modifiers": lambda: bpy.data.objects["Blob"],
    "shape keys": lambda: bpy.data.objects["Blob"].data.shape_keys,
    "texture": lambda: bpy.data.textures["Bumps"],
    "curve": lambda: bpy.data.objects["Rail"].data,
    "nodes": lambda: bpy.data.node_groups["Scatter"],
    "body": lambda: bpy.data.objects["Crate"],
    "joint": lambda: bpy.data.objects["Joint"],
    "field": lambda: bpy.data.objects["Wind"],
}


@contextlib.contextmanager
def changed(block, route, prop):
    """Gives a property another value for a while, unless it cannot have one in this state."""
    errors, name = (
        (TypeError, AttributeError, IndexError, RuntimeError, ValueError),
        prop.identifier,
    )
    value = None
    with contextlib.suppress(*errors):
        value = getattr(at(block, route), name)
        if getattr(prop, "is_array", False):
            value = value.copy() if isinstance(value, Matrix) else value[:]
        setattr(at(block, route), name, other_value(prop, value))
    yield
    with contextlib.suppress(*errors):
        setattr(at(block, route), name, value)


@pytest.mark.parametrize("name", BLOCKS)
def test_every_property_that_changes_the_reading_is_noticed(name):
    scene = animated_rig()
    scene.velora.use_preview = False  # so that looking for edits does not read the scene as well
    block, session = BLOCKS[name](), session_of(scene)

    def look():
        kit.go(2)
        return session.digest

    def read():
        return summary(read_timeline(scene))

    unnoticed, has_effect = [], False
    for edit in list(edits_of(block)):
        before, reading = look(), has_effect or read()
        with changed(block, *edit):
            if look() == before:
                unnoticed.append(edit)
            else:
                has_effect = has_effect or read() != reading
    assert has_effect, "the rig does not depend on this block"
    assert look() == Fingerprint().take(scene)

    # A reading is slow, so the edits that went unnoticed are tried several at a time.
    for start in range(0, len(unnoticed), 16):
        group = unnoticed[start : start + 16]
        before, reading = look(), read()
        with contextlib.ExitStack() as stack:
            for edit in group:
                stack.enter_context(changed(block, *edit))
            names = [(route, prop.identifier) for route, prop in group]
            assert look() != before or read() == reading, names


def test_playing_saving_and_selecting_change_nothing(tmp_path):
    scene = animated_rig()
    bpy.ops.velora.bake()
    for frame in (1, 3, 2.5, 4):
        kit.go(frame)
        jointed.select(*scene.objects)
        assert all(obj.velora.joint and obj.velora.wheel for obj in scene.objects)  # as panels do
        assert not scene.velora.is_bake_stale
    kit.save(tmp_path / "shot.blend")
    assert not kit.reopen(tmp_path / "shot.blend").velora.is_bake_stale


def test_looks_change_nothing():
    scene = animated_rig()
    bpy.ops.velora.bake()
    blob, rig = scene.objects["Blob"], scene.objects["Rig"]
    blob.data.materials.append(bpy.data.materials.new("Paint"))
    blob.color, blob.display_type, blob.show_name, blob["note"] = (1, 0, 0, 1), "WIRE", True, 1
    kit.key(blob, "color", {1: (1, 0, 0, 1), 3: (0, 0, 0, 1)})
    kit.key(scene.objects["Rail"], "hide_render", {1: True, 3: False})
    blob.modifiers["Displace"].name, blob.modifiers[0].show_expanded = "Bumps", False
    rig.data.display_type, rig.pose.bones[0].custom_shape = "STICK", blob
    kit.curves(rig)[0].keyframe_points[0].type = "BREAKDOWN"
    scene.objects["Crate"].data.uv_layers.new()
    for node in bpy.data.node_groups["Scatter"].nodes:
        node.location.x, node.label, node.width, node.select = 50, "Note", 200, False
    assert not scene.velora.is_bake_stale


def pushed_by(edit, set_up):
    """Whether a bake goes stale, and how high a box then rests in the preview."""
    scene = bpy.context.scene
    scene.frame_end = 40
    floor, cube = kit.floor(), kit.box("Cube", (0, 0, 2))
    subject = set_up(floor)
    assert kit.position(cube, 40)[2] == pytest.approx(0.5, abs=1e-3)
    before = Fingerprint().take(scene)
    edit(subject)
    return Fingerprint().take(scene) != before, kit.position(cube, 40)[2]


def stashed_action(floor):
    kit.key(floor, "location", {1: (0, 0, 0)})
    track = floor.animation_data.nla_tracks.new()
    track.strips.new("Stash", 1, floor.animation_data.action)
    track.mute, floor.animation_data.action = True, None
    return floor


def driven_by(block, path):
    def set_up(floor):
        driver = floor.driver_add("location", 2).driver
        driver.type, target = "SUM", driver.variables.new().targets[0]
        target.id_type, target.id, target.data_path = block.id_type, block, path
        return block

    return set_up


def displaced_by_an_image(floor):
    image = bpy.data.images.new("Heights", 2, 2, float_buffer=True)
    displace = floor.modifiers.new("Displace", "DISPLACE")
    displace.texture, displace.mid_level = bpy.data.textures.new("Heights", "IMAGE"), 0
    displace.texture.image = image
    return image


def paint_white(image):
    image.pixels[:] = [1.0] * 16
    image.update_tag()


def following_one_of_two(floor):
    """The two differ only in their parents' keys."""
    marks = [kit.box(f"Mark {height}", (0, 0, 0), 0.01, "TRIGGER") for height in (0, 1)]
    for height, mark in enumerate(marks):
        mark.parent = kit.empty()
        kit.key(mark.parent, "location", {1: (0, 0, height)})
    floor.constraints.new("COPY_LOCATION").target = marks[0]
    return floor


def test_edits_that_no_single_property_shows_are_noticed():
    def camera():
        made = bpy.data.cameras.new("Lens")
        made.shift_x = 0
        return made

    cases = {
        "stash": (lambda floor: setattr(floor, "location", (0, 0, 1)), lambda: stashed_action),
        "camera": (lambda c: setattr(c, "shift_x", 1), lambda: driven_by(camera(), "shift_x")),
        "look": (
            lambda obj: setattr(obj, "pass_index", 1),
            lambda: driven_by(kit.empty(), "pass_index"),
        ),
        "image": (paint_white, lambda: displaced_by_an_image),
        "target": (
            lambda floor: setattr(floor.constraints[0], "target", bpy.data.objects["Mark 1"]),
            lambda: following_one_of_two,
        ),
    }
    for name, (edit, set_up) in cases.items():
        bpy.ops.wm.read_homefile(use_empty=True)
        is_stale, height = pushed_by(edit, set_up())
        assert is_stale, name
        assert math.isclose(height, 1.5, abs_tol=1e-3), name


def test_a_custom_property_of_the_scene_that_a_driver_reads_is_noticed(scene):
    scene["height"] = 0.0
    is_stale, height = pushed_by(
        lambda scene: scene.__setitem__("height", 1.0), driven_by(scene, '["height"]')
    )
    assert (is_stale, height) == (True, pytest.approx(1.5, abs=1e-3))


def lifted_by_an_input(floor):
    tree = NodeTreeBuilder("Lift")
    lift = tree.add("ShaderNodeCombineXYZ", {"Z": tree.add_float_input("Height", 0.0, "")})
    modifier = floor.modifiers.new("Lift", "NODES")
    modifier.node_group = tree.finish(
        tree.add("GeometryNodeTransform", {0: tree.geometry, "Translation": lift})
    )
    return modifier


def set_input(modifier):
    inputs.set_input(modifier, modifier.node_group.interface.items_tree["Height"].identifier, 1.0)


def test_an_input_of_a_nodes_modifier_is_noticed():
    assert pushed_by(set_input, lifted_by_an_input) == (True, pytest.approx(1.5, abs=1e-3))
