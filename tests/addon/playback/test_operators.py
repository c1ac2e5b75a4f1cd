"""Blender's own operators, used in mid-simulation, do to the start what they do at the start."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from ..support import kit
from ..support.jointed import select

LATE = 40
ops = bpy.ops


def single():
    return [kit.tumbler()]


def pair():
    return [kit.tumbler("Other", (2, 0, 2), initial_spin=(-2, 0, 4)), kit.tumbler()]


def body_and_scenery():
    return [kit.tumbler(), kit.box("Post", (4, 0, 0.5), type="NONE")]


def body_with_a_label():
    body, label = kit.tumbler(), kit.box("Label", (0, 0, 0.3), 0.1, "NONE")
    label.parent = body
    return [label, body]


def group():
    """Only its empty is selected."""
    root = kit.empty("Group", (1, 1, 0))
    root.rotation_euler.z, root.scale = 0.5, (1.5, 1.5, 1.5)
    for body in pair():
        body.parent = root
    return [root]


def nested_bodies():
    child, parent = pair()
    child.parent = parent
    return [child, parent]


def linked_copies():
    first, second = pair()
    first.data = second.data
    return [first, second]


SCENES = (single, pair, body_and_scenery, body_with_a_label, group, nested_bodies, linked_copies)
EDITS = {
    "apply all": lambda: ops.object.transform_apply(),
    "apply rotation": lambda: ops.object.transform_apply(location=False, scale=False),
    "apply scale": lambda: ops.object.transform_apply(location=False, rotation=False),
    "to deltas": lambda: ops.object.transforms_to_deltas(),
    "origin to geometry": lambda: ops.object.origin_set(type="ORIGIN_GEOMETRY"),
    "join": lambda: ops.object.join(),
    "parent": lambda: ops.object.parent_set(),
    "parent and keep": lambda: ops.object.parent_set(keep_transform=True),
    "unparent and keep": lambda: ops.object.parent_clear(type="CLEAR_KEEP_TRANSFORM"),
    "apply parent inverse": lambda: ops.object.parent_inverse_apply(),
}


def layout():
    """Each mesh's vertices in the world at the first frame, and in its own space."""
    kit.go(1)
    meshes = (obj for obj in bpy.context.scene.objects if obj.type == "MESH")
    return {
        obj.name: np.hstack([kit.world_points(obj), [v.co for v in obj.data.vertices]])
        for obj in meshes
    }


def edited_at(frame, build, edit, is_baked):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_end = LATE
    kit.floor()
    selected = build()
    for obj in bpy.context.scene.objects:
        if obj.name in ("Tumbler", "Other"):
            obj.rotation_euler, obj.scale = (0.2, 0.1, 0.4), (1.2, 1.2, 1.2)
            obj.data.transform(Matrix.Translation((0.1, 0, 0)))
    if is_baked:
        bpy.ops.velora.bake()
    kit.go(frame)
    select(*selected)
    edit()
    if is_baked:
        bpy.ops.velora.clear_bake()
    return layout()


def applies(build, edit):
    is_several = build not in (single, group)
    if edit == "join" or edit.startswith("parent"):
        return is_several and not (edit != "join" and build is body_with_a_label)
    # A label that is no body stays where it is shown when it is detached.
    return not (build is body_with_a_label and edit == "unparent and keep")


@pytest.mark.parametrize("is_baked", [False, True], ids=["live", "baked"])
@pytest.mark.parametrize(
    ("build", "edit"), [(build, edit) for build in SCENES for edit in EDITS if applies(build, edit)]
)
def test_an_edit_at_any_frame_gives_the_same_start(build, edit, is_baked):
    wanted = edited_at(1, build, EDITS[edit], is_baked=False)
    found = edited_at(LATE, build, EDITS[edit], is_baked)
    assert found.keys() == wanted.keys()
    for name, points in wanted.items():
        assert found[name] == pytest.approx(points, abs=1e-5), name


@pytest.fixture
def landed(scene):
    scene.frame_end = LATE
    kit.floor()
    body = kit.tumbler()
    start = layout()["Tumbler"][:, :3]
    kit.go(LATE)
    assert np.abs(kit.world_points(body) - start).max() > 1
    select(body)
    return body, start, kit.world_points(body)


def test_origin_to_cursor_takes_the_point_that_the_cursor_is_shown_on(scene, landed):
    body, start, shown = landed
    scene.cursor.location = shown[3]
    ops.object.origin_set(type="ORIGIN_CURSOR")
    assert scene.cursor.location[:] == pytest.approx(shown[3])
    assert layout()["Tumbler"][:, :3] == pytest.approx(start, abs=1e-5)
    assert body.location[:] == pytest.approx(start[3], abs=1e-5)


@pytest.mark.parametrize("is_baked", [False, True], ids=["live", "baked"])
@pytest.mark.parametrize("times", [1, 2])
def test_apply_visual_transform_freezes_the_pose(landed, times, is_baked):
    body, _, shown = landed
    if is_baked:
        bpy.ops.velora.bake()
    for _ in range(times):
        ops.object.visual_transform_apply()
        assert kit.world_points(body) == pytest.approx(shown, abs=1e-5)
    body.velora.type = "NONE"
    assert layout()["Tumbler"][:, :3] == pytest.approx(shown, abs=1e-5)
    assert (body.constraints.keys(), body.animation_data) == ([], None)


def test_visual_keys_record_the_pose(landed):
    body, _, shown = landed
    for channel in ("location", "rotation_euler"):
        body.keyframe_insert(channel, options={"INSERTKEY_VISUAL"})
    body.velora.type = "NONE"
    assert layout()["Tumbler"][:, :3] == pytest.approx(shown, abs=1e-5)


def test_an_assigned_world_matrix_is_the_start(landed):
    body, start, _ = landed
    body.matrix_world = Matrix.Translation((5, 5, 5))
    assert layout()["Tumbler"][:, :3] == pytest.approx(start + np.array([5, 5, 2]), abs=1e-5)


def test_grabbing_a_toppled_body_moves_it_and_its_start_the_same_way(landed):
    body, start, shown = landed
    way = np.array([1, 0, 2])
    ops.transform.translate(value=way)
    assert kit.world_points(body) == pytest.approx(shown + way, abs=1e-5)
    assert layout()["Tumbler"][:, :3] == pytest.approx(start + way, abs=1e-5)


def test_rotating_a_toppled_body_turns_its_start_about_the_worlds_axis(landed):
    body, _, _ = landed
    ops.transform.rotate(value=0.5, orient_axis="Z", orient_type="GLOBAL")
    assert np.abs(body.rotation_euler) == pytest.approx((0, 0, 0.5), abs=1e-5)
    assert body.location[:] == pytest.approx((0, 0, 3), abs=1e-5)


def test_a_label_is_stuck_on_where_it_is_shown(landed):
    body, start, shown = landed
    label = kit.empty("Label", shown[5])
    select(label, body)
    ops.object.parent_set()
    assert kit.position(label, 1) == pytest.approx(start[5], abs=1e-5)


def test_a_wrapped_operator_answers_as_blenders_own():
    assert ops.object.join.idname() == "OBJECT_OT_join"
    assert not ops.object.join.poll()
    assert "location" in ops.object.transform_apply.get_rna_type().properties
    assert {"join", "delete"} <= set(dir(ops.object))


@pytest.mark.parametrize("first", [1, 5])
def test_pinned_cloth_stays_on_its_flying_parent(scene, first):
    scene.frame_start = first
    crate = kit.box("Crate", (0, 0, 2), 0.5, initial_velocity=(3, 0, 3))
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=4, y_subdivisions=4, size=1)
    cloth = bpy.context.object
    cloth.parent, cloth.location = crate, (-0.75, 0, 0.25)
    pins = [vertex.index for vertex in cloth.data.vertices if vertex.co.x > 0.49]
    cloth.vertex_groups.new(name="Pins").add(pins, 1, "REPLACE")
    cloth.modifiers.new("Cloth", "CLOTH").settings.vertex_group_mass = "Pins"
    for frame in range(1, 16):
        kit.go(frame)
        offset = kit.world_points(cloth)[pins].mean(axis=0) - kit.position(crate)
        assert offset == pytest.approx((-0.25, 0, 0.25), abs=1e-4)
    assert kit.position(crate)[0] > 1
