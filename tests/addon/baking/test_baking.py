"""Bake and Clear Bake."""

import random

import bpy
import numpy as np
import pytest

from velora_addon._baking.baker import bake_task
from velora_addon._playback.slicing import SlicedTask

from ..playback.test_playback import paddle_scene
from ..support import kit

FRAMES = range(1, 61)


@pytest.fixture(autouse=True)
def _short(scene):
    scene.frame_end = FRAMES[-1]


def animation_of(obj):
    data = obj.animation_data
    strips = [(t.name, s.action, s.frame_start) for t in data.nla_tracks for s in t.strips]
    blending = (data.action_blend_type, data.action_influence, data.action_extrapolation)
    return data.action, getattr(data, "action_slot", None), strips, blending


def test_a_change_of_gravity_flags_the_bake_at_once(scene):  # B1
    cube = kit.box()
    bpy.ops.velora.bake()
    assert scene.velora.is_baked
    assert not scene.velora.is_bake_stale
    scene.gravity.z = -1.62
    assert scene.velora.is_bake_stale
    bpy.ops.velora.bake()
    assert not scene.velora.is_bake_stale
    assert kit.position(cube, 25)[2] == pytest.approx(-0.81, abs=0.002)


def test_the_bake_covers_a_long_scene(scene):  # B2
    scene.frame_end = 400
    cube = kit.box()
    bpy.ops.velora.bake()
    assert kit.position(cube, 399)[2] - kit.position(cube, 400)[2] == pytest.approx(6.79, abs=0.01)


def test_a_bake_plays_without_the_addon_in_any_order(tmp_path):  # B4
    paddle_scene()
    kit.tumbler("Quaternion", (3, -3, 2)).rotation_mode = "QUATERNION"
    frames = random.Random(1).sample(FRAMES, len(FRAMES))
    preview = kit.matrices(frames)
    bpy.ops.velora.bake()
    kit.save(tmp_path / "shot.blend")
    with kit.addon_absent():
        kit.reopen(tmp_path / "shot.blend")
        assert np.abs(kit.matrices(frames) - preview).max() < 1e-5
    assert not kit.reopen(tmp_path / "shot.blend").velora.is_bake_stale


def test_preview_render_and_bakes_agree(scene, tmp_path):  # B5
    paddle_scene()
    kit.set_up_render(size=8)
    names, frames = sorted(scene.objects.keys()), range(1, 61, 12)
    preview = kit.matrices(frames)

    rendered = {}

    def record(scene, depsgraph):
        if depsgraph.mode == "RENDER":
            rendered[scene.frame_current_final] = [
                np.array(scene.objects[name].evaluated_get(depsgraph).matrix_world)
                for name in names
            ]

    scene.render.use_motion_blur, scene.frame_step = True, frames.step
    scene.render.filepath = str(tmp_path / "#")
    bpy.ops.velora.refresh()
    bpy.app.handlers.frame_change_post.append(record)
    bpy.ops.render.render(animation=True)
    bpy.app.handlers.frame_change_post.remove(record)
    assert 13.25 in rendered
    moving = [names.index("Crate"), names.index("Tumbler")]
    assert np.array_equal(np.array([rendered[f] for f in frames])[:, moving], preview[:, moving])

    bpy.ops.velora.bake()
    first = kit.matrices(FRAMES)
    assert np.abs(first[:: frames.step] - preview).max() < 1e-5
    bpy.ops.velora.bake()
    assert np.array_equal(kit.matrices(FRAMES), first)


@pytest.mark.parametrize("mode", ["XYZ", "ZXY", "QUATERNION"])
def test_rotation_keys_never_take_the_long_way_round(mode):
    cube = kit.box(initial_spin=(0, 9, 0))
    cube.rotation_mode = mode
    bpy.ops.velora.bake()
    frames = np.arange(1.5, 60)
    x_axes = kit.matrices(frames)[:, 0, :3, 0]
    angles = np.unwrap(np.arctan2(-x_axes[:, 2], x_axes[:, 0]))
    assert angles == pytest.approx(9 * (frames - 1) / 24, abs=0.01)


def test_subframe_keys_keep_a_bounce_that_falls_between_frames(scene):
    kit.floor()
    ball = kit.ball("Ball", (0, 0, 3), radius=0.1, restitution=0.9)
    steps = np.arange(1, 40, 0.2)
    preview = kit.matrices(steps, ["Ball"])
    bpy.ops.velora.bake()
    assert np.abs(kit.matrices(steps, ["Ball"]) - preview).max() > 0.03
    scene.velora.use_subframe_keys = True
    bpy.ops.velora.bake()
    assert np.abs(kit.matrices(steps, ["Ball"]) - preview).max() < 0.003
    assert len(kit.curves(ball)[2].keyframe_points) < 2 * len(FRAMES)


def test_clear_bake_leaves_no_trace(scene):
    cube = kit.tumbler()
    rest, preview = kit.channels(cube), kit.matrices([30])
    bpy.ops.velora.bake()
    bpy.ops.velora.clear_bake()
    assert np.array_equal(kit.matrices([30]), preview)
    kit.go(1)
    assert (cube.animation_data, len(bpy.data.actions), scene.velora.is_baked) == (None, 0, False)
    assert kit.channels(cube) == rest


def test_an_action_on_other_channels_stays_editable(scene):
    cube = kit.box(use_release=True, release_frame=8)
    kit.key(cube, "location", {1: (0, 0, 0), 11: (2, 0, 0)})
    before, preview = animation_of(cube), kit.matrices(FRAMES)
    bpy.ops.velora.bake()
    assert cube.animation_data.action == before[0]
    with kit.addon_absent():
        assert np.abs(kit.matrices(FRAMES) - preview).max() < 1e-5
    bpy.ops.velora.clear_bake()
    assert animation_of(cube) == before


@pytest.mark.parametrize("influence", [1, 0.5])
@pytest.mark.parametrize("tracks", [0, 1])
def test_an_action_on_the_same_channels_moves_to_the_nla_and_back(tmp_path, influence, tracks):
    cube = kit.box(use_release=True, release_frame=8)
    kit.key(cube, "delta_location", {3: (0, 0, 0), 13: (2, 0, 0)})
    kit.key(cube, "color", {20: (0, 0, 0, 1), 30: (1, 1, 1, 1)})
    for curve in kit.curves(cube):
        curve.extrapolation = "LINEAR"
    cube.animation_data.action_influence = influence
    for _ in range(tracks):
        other = kit.empty()
        kit.key(other, "color", {1: (1, 1, 1, 1), 60: (0, 1, 0, 1)})
        cube.animation_data.nla_tracks.new().strips.new("Under", 1, other.animation_data.action)
    name, preview = cube.animation_data.action.name, kit.matrices(FRAMES)
    kit.go(40)
    color = cube.color[:]
    for _ in range(2):
        bpy.ops.velora.bake()
        assert [action.name for _, action, _ in animation_of(cube)[2]][tracks:] == [name]
        assert np.abs(kit.matrices(FRAMES) - preview).max() < 1e-5
        kit.go(40)
        assert cube.color[:] == pytest.approx(color)

    kit.save(tmp_path / "shot.blend")
    cube = kit.reopen(tmp_path / "shot.blend").objects["Box"]
    bpy.ops.velora.clear_bake()
    action, _, strips, blending = animation_of(cube)
    assert (action.name, len(strips), blending) == (name, tracks, ("REPLACE", influence, "HOLD"))
    assert np.array_equal(kit.matrices(FRAMES), preview)


def test_keys_inserted_on_a_baked_object_survive_clear_bake(scene):
    cube = kit.box()
    bpy.ops.velora.bake()
    kit.key(cube, "color", {1: (0, 0, 0, 1), 11: (1, 0, 0, 1)})
    assert not scene.velora.is_bake_stale
    bpy.ops.velora.clear_bake()
    kit.go(6)
    assert cube.color[0] == pytest.approx(0.5)
    assert {curve.data_path for curve in kit.curves(cube)} == {"color"}


def test_renaming_neither_outdates_a_bake_nor_changes_the_next(scene):
    kit.floor()
    pile = [kit.tumbler(f"Part {i}", (0.1 * i, 0, 1 + 0.7 * i)) for i in range(8)]
    bpy.ops.velora.bake()
    before = kit.matrices([60], [obj.name for obj in pile])
    for index, obj in enumerate(pile):
        obj.name = f"Renamed {9 - index}"
    assert not scene.velora.is_bake_stale
    bpy.ops.velora.bake()
    assert np.array_equal(kit.matrices([60], [obj.name for obj in pile]), before)


def test_taking_an_edit_back_makes_the_bake_current_again(scene):
    cube = kit.box()
    bpy.ops.velora.bake()
    for friction, layer, is_stale in ((0.9, False, True), (0.5, True, True), (0.5, False, False)):
        cube.velora.friction, cube.velora.layers[3] = friction, layer
        assert scene.velora.is_bake_stale == is_stale


def test_deleting_the_baked_keys_makes_the_bake_stale(scene):
    cube = kit.box()
    bpy.ops.velora.bake()
    cube.animation_data_clear()
    assert scene.velora.is_bake_stale


def test_a_cancelled_bake_leaves_the_earlier_one(scene):
    kit.tumbler()
    bpy.ops.velora.bake()
    before = kit.matrices(FRAMES)
    scene.gravity.z = -1
    job = SlicedTask(bake_task(scene))
    while not job.status.startswith("writing keys"):
        assert not job.advance(0.0)
    job.stop()
    assert np.array_equal(kit.matrices(FRAMES), before)


def test_a_bake_that_could_not_play_is_refused(scene):
    cube = kit.box()
    cube.animation_data_create().nla_tracks.new().is_solo = True
    with pytest.raises(RuntimeError, match='"Box" has a solo NLA track'):
        bpy.ops.velora.bake()
    assert not scene.velora.is_baked


def test_a_bake_from_a_newer_version_is_left_alone(scene):
    cube = kit.box()
    bpy.ops.velora.bake()
    scene.velora.stored.bake_version += 1
    with pytest.raises(RuntimeError, match="newer Velora"):
        bpy.ops.velora.clear_bake()
    assert kit.position(cube, 25)[2] < -4


@pytest.mark.parametrize("way", ["copied settings", "objects deleted"])
def test_a_scene_with_no_baked_object_plays_live(scene, way):
    old = kit.box()
    bpy.ops.velora.bake()
    if way == "copied settings":
        bpy.ops.scene.new(type="EMPTY")
    else:
        bpy.data.objects.remove(old)
    assert kit.position(kit.box("New"), 25)[2] == pytest.approx(-4.905, abs=0.012)
    assert not bpy.context.scene.velora.is_baked


def test_shape_keys_keyed_after_a_bake_outlive_it_without_its_keys(scene):
    cube = kit.box()
    cube.shape_key_add()
    smile = cube.shape_key_add()
    bpy.ops.velora.bake()
    for frame, smile.value in ((1, 0), (11, 1)):
        smile.keyframe_insert("value", frame=frame)
    bpy.ops.velora.bake()
    bpy.ops.velora.clear_bake()
    kit.go(6)
    assert smile.value == pytest.approx(0.5)
    (action,) = bpy.data.actions
    assert action.name == "KeyAction"
    assert len(getattr(action, "slots", [None])) == 1


@pytest.mark.parametrize(("gravity", "is_stale"), [(-1.62, True), (-9.81, False)])
def test_a_bake_that_another_scene_has_replaced_is_stale(scene, gravity, is_stale):
    kit.box()
    bpy.ops.velora.bake()
    bpy.ops.scene.new(type="LINK_COPY")
    bpy.context.scene.gravity.z = gravity
    bpy.ops.velora.bake()
    assert not bpy.context.scene.velora.is_bake_stale
    assert scene.velora.is_bake_stale == is_stale


@pytest.mark.parametrize("is_keyed_first", [False, True])
def test_baking_again_is_refused_too_where_the_nla_is_off(is_keyed_first):
    cube = kit.box()
    if is_keyed_first:
        cube.keyframe_insert("delta_location")
        cube.keyframe_insert("scale")
    bpy.ops.velora.bake()
    if not is_keyed_first:
        cube.keyframe_insert("scale")
    cube.animation_data.use_nla = False
    with pytest.raises(RuntimeError, match="NLA switched off"):
        bpy.ops.velora.bake()
    assert kit.position(cube, 25)[2] == pytest.approx(-4.905, abs=0.012)


@pytest.mark.parametrize("operator", ["bake", "clear_bake"])
def test_a_key_set_by_hand_on_a_bake_is_named_and_outlives_it(scene, operator):
    kit.floor().location.z = -2
    cube, _ = kit.box(), kit.box("Other", (3, 0, 0))
    bpy.ops.velora.bake()
    assert scene.velora.problems == []
    kit.go(30)
    cube.delta_location.z = 7
    cube.keyframe_insert("delta_location")
    (notice,) = scene.velora.problems
    assert (notice.objects, "by hand" in notice.cause) == (("Box",), True)

    getattr(bpy.ops.velora, operator)()
    (kept,) = (action for action in bpy.data.actions if action.use_fake_user)
    assert operator == "clear_bake" or kept.name in scene.velora.problems[0].fix
    assert kit.position(cube, 30)[2] < 0
    bpy.ops.velora.clear_bake()
    cube.velora.type = "NONE"
    cube.animation_data_create().action = kept
    if hasattr(kept, "slots"):
        cube.animation_data.action_slot = kept.slots["OBBox"]
    assert kit.position(cube, 30)[2] == 7


def test_changing_the_rotation_mode_of_a_baked_axis_angle_body_keeps_its_start():
    cube = kit.tumbler()
    cube.rotation_mode, cube.rotation_axis_angle = "AXIS_ANGLE", (0.5, 0, 0, 1)
    bpy.ops.velora.bake()
    kit.go(30)
    cube.rotation_mode = "XYZ"
    bpy.ops.velora.bake()
    bpy.ops.velora.clear_bake()
    assert cube.rotation_euler[:] == pytest.approx((0, 0, 0.5), abs=1e-6)
