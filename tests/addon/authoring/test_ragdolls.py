"""Ragdoll from Armature, judged by where the bones are."""

from types import SimpleNamespace
from unittest.mock import MagicMock

import addon_utils
import bpy
import numpy as np
import pytest
from mathutils import Vector

from velora_addon._authoring.skeleton import plain_name
from velora_core import load_world

from ..support import kit, playing
from ..support.jointed import G, armature, bone_matrices, figure, joint, select


def parts(rig):
    return {obj.velora.bone: obj for obj in rig.children if obj.velora.bone}


def make(rig, start_frame=1, **options):
    select(rig)
    bpy.ops.velora.make_ragdoll(start_frame=start_frame, **options)
    return rig


def slack(rig):
    """Without the springs in its knees, it keeps its pose in a free fall."""
    for obj in rig.children_recursive:
        obj.velora.joint.angular_y.use_drive = False
    return rig


def posed(rig):
    """Mid-stride, with an elbow bent in a way that the preset does not allow."""
    turns = {"LeftUpLeg": (-0.6, 0, 0), "LeftLeg": (0.9, 0, 0), "RightForeArm": (0.5, 0.3, 0.4)}
    for name, angles in (turns | {"Spine1": (0.2, 0, 0), "LeftShoulder": (0, 0, 0.2)}).items():
        rig.pose.bones[name].rotation_mode, rig.pose.bones[name].rotation_euler = "XYZ", angles
    return rig


def joint_gaps(rig, frames):
    """By frame, how far any bone's head is from where its parent has it at rest."""
    matrices, bones = bone_matrices(rig, frames), list(rig.data.bones)
    rests = [(b.parent.matrix_local.inverted() @ b.matrix_local) for b in bones[1:]]
    wanted = matrices[:, [bones.index(b.parent) for b in bones[1:]]] @ np.array(rests)
    return np.linalg.norm((wanted - matrices[:, 1:])[..., :3, 3], axis=2).max(axis=1)


def part_gaps(rig, frames):
    """The same for the parts, whose origins are on their bones' heads."""
    names = [bone.name for bone in rig.pose.bones]
    heads = bone_matrices(rig, frames)[..., :3, 3][:, [names.index(n) for n in parts(rig)]]
    origins = kit.matrices(frames, [obj.name for obj in parts(rig).values()])[..., :3, 3]
    return np.linalg.norm(heads - origins, axis=2).max(axis=1)


@pytest.mark.parametrize(
    ("name", "plain"),
    [
        ("mixamorig:LeftUpLeg", ("upleg", 1)),
        ("DEF-upper_arm.R", ("upperarm", -1)),
        ("spine.006", ("spine6", 0)),
        ("Bip01 L Calf", ("calf", 1)),
        ("lowerarm_r", ("lowerarm", -1)),
        ("J_Bip_L_UpperLeg", ("upperleg", 1)),
        ("CC_Base_R_Forearm", ("forearm", -1)),
        ("rShldrBend", ("shldrbend", -1)),
    ],
)
def test_bone_names_of_common_rigs_are_understood(name, plain):
    assert plain_name(name) == plain


def test_fit_again_keeps_the_preset():
    rig = make(figure(), preset="Every Bone")
    names, layout, button = set(parts(rig)), MagicMock(), SimpleNamespace()
    layout.row().operator.return_value = button
    bpy.types.VELORA_PT_ragdoll.draw(SimpleNamespace(layout=layout), bpy.context)
    bpy.ops.velora.make_ragdoll(**vars(button))
    assert set(parts(rig)) == names != set(parts(make(rig)))


@pytest.mark.parametrize(("scale", "with_skin"), [(1, False), (0.01, True)])
def test_a_posed_figure_starts_in_its_pose_and_falls_in_one_piece(scene, scale, with_skin):
    kit.floor()
    rig = posed(figure(scale, with_skin))
    rig.location.z = 0.3
    before = bone_matrices(rig, [1])
    slack(make(rig))
    assert len(parts(rig)) == 16
    assert np.abs(bone_matrices(rig, [1]) - before).max() < 1e-6
    # In free fall it keeps the pose.
    fallen = bone_matrices(rig, [4]) - before
    assert fallen[0, :, 2, 3] == pytest.approx(-G / 128, abs=2e-3)
    assert np.abs(fallen[..., :3, :3]).max() < 0.01 * scale
    frames = range(1, 100, 6)
    assert max(joint_gaps(rig, frames).max(), part_gaps(rig, frames).max()) < 0.005
    heights = bone_matrices(rig, [100])[0, :, 2, 3]
    assert -0.01 < heights.min() < heights.max() < 0.6
    assert scene.velora.problems == []


def test_a_figure_that_stands_straight_gives_at_the_knees():
    kit.floor()
    rig = make(figure())
    assert bone_matrices(rig, [13])[0, 0, 2, 3] < 0.5


def part_masses(rig):
    scene = bpy.context.scene
    scripting = scene.velora.scripting
    world = scripting.world_at(scene, 1)
    return {name: scripting.body_of(world, obj).mass for name, obj in parts(rig).items()}


def with_tails(rig, change):
    select(rig)
    bpy.ops.object.mode_set(mode="EDIT")
    for bone in rig.data.edit_bones:
        bone.use_connect = False
    for bone in rig.data.edit_bones:
        bone.tail = bone.head + change(bone)
    bpy.ops.object.mode_set(mode="OBJECT")
    return rig


TAILS = {
    "long": lambda bone: bone.vector * 100,
    "short": lambda bone: bone.vector / 100,
    "only the last are long": lambda bone: bone.vector * (1 if bone.children else 100),
    "all point backwards": lambda bone: Vector((0, bone.length, 0)),
}


@pytest.mark.parametrize("preset", ["Human", "Every Bone"])
@pytest.mark.parametrize(
    ("tails", "with_skin"), [*((name, True) for name in TAILS), ("long", False), ("short", False)]
)
def test_wrong_tails_do_not_change_the_parts(preset, tails, with_skin):
    right = part_masses(make(figure(0.01, with_skin), preset=preset))
    bpy.ops.wm.read_homefile(use_empty=True)
    found = part_masses(make(with_tails(figure(0.01, with_skin), TAILS[tails]), preset=preset))
    assert sum(found.values()) == pytest.approx(sum(right.values()), rel=0.1)
    assert preset != "Human" or found == pytest.approx(right, rel=0.25)


def test_a_figure_from_gltf_weighs_the_same_and_falls_in_one_piece(tmp_path):
    rig, path = figure(0.01, with_skin=True), str(tmp_path / "figure.glb")
    bpy.ops.export_scene.gltf(filepath=path)
    right = part_masses(make(rig))
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=path)
    kit.floor()
    rig = make(bpy.data.objects["Rig"])
    assert part_masses(rig) == pytest.approx(right, rel=0.25)
    assert part_gaps(rig, range(1, 72, 6)).max() < 0.005
    assert bone_matrices(rig, [72])[0, :, 2, 3].max() < 0.6


def test_a_part_fits_the_skin_that_its_bones_move():
    rig = make(figure(0.01, with_skin=True))
    kit.go(1)
    points = kit.world_points(parts(rig)["LeftHand"])
    # With the finger, which has no part of its own.
    assert points.min(axis=0) == pytest.approx((0.72, -0.03, 1.4), abs=1e-4)
    assert points.max(axis=0) == pytest.approx((0.9, 0.03, 1.46), abs=1e-4)


@pytest.mark.parametrize(("push", "bends", "stays"), [(1, "Foot", "Hand"), (-1, "Hand", "Foot")])
def test_knees_bend_back_and_elbows_forward(scene, push, bends, stays):
    rig = slack(make(figure()))
    scene.gravity = (0, 10 * push, 0)
    for side in ("Left", "Right"):
        for name in ("UpLeg", "Arm"):
            parts(rig)[side + name].velora.type = "KINEMATIC"
    heads = dict(zip(rig.pose.bones.keys(), bone_matrices(rig, [20])[0, :, 1, 3], strict=True))
    for side in ("Left", "Right"):
        bent, straight = heads[side + bends], heads[side + stays]
        assert bent * push > 0.15
        assert straight == pytest.approx(0, abs=0.01)


def runner():
    bpy.context.scene.frame_end = 50
    rig = posed(figure())
    kit.key(rig, "location", {1: (0, 0, 0), 49: (6, 0, 0)})
    kit.key(rig, 'pose.bones["Hips"].location', {1: (0, 0, 0), 49: (0, 4, 0)})
    return rig


def test_it_follows_its_animation_and_leaves_with_that_speed():
    rig = runner()
    animated = bone_matrices(rig, [5, 13])
    slack(make(rig, start_frame=13))
    assert np.abs(bone_matrices(rig, [5, 13]) - animated).max() < 1e-6
    assert part_gaps(rig, [1, 5, 13]).max() < 1e-4
    moved = (bone_matrices(rig, [37])[0] - animated[1])[:, :3, 3]
    assert np.abs(moved - (3, 0, 2 - G / 2)).max() < 0.03


def test_a_part_that_is_animated_drags_the_rest_along():
    rig = runner()
    row = rig.pose.bones.keys().index("LeftHand")
    animated = bone_matrices(rig, [40])[0]
    parts(make(rig))["LeftHand"].velora.type = "KINEMATIC"
    dragged = bone_matrices(rig, [40])[0]
    assert np.abs(dragged[row] - animated[row]).max() < 0.005
    assert dragged[0, 2, 3] < animated[0, 2, 3] - 0.2
    assert joint_gaps(rig, [20, 40]).max() < 0.005


def with_ik(rig):
    target = kit.empty("Target", (-0.1, -0.3, 0.4))
    solver = rig.pose.bones["RightLeg"].constraints.new("IK")
    solver.target, solver.chain_count = target, 2
    rig.pose.bones["Head"].constraints.new("DAMPED_TRACK").target = target
    rig.pose.bones["LeftArm"].rotation_mode = "AXIS_ANGLE"
    return rig


def state(rig):
    bones = [
        (bone.matrix_basis.copy(), [(each.name, each.mute) for each in bone.constraints])
        for bone in rig.pose.bones
    ]
    return bones, rig.animation_data.action.name, len(rig.animation_data.nla_tracks)


def test_a_bake_is_keys_on_the_bones_and_clear_bake_undoes_it(scene, tmp_path):
    scene.frame_end, frames = 40, [30, 1, 8, 11, 40]
    kit.floor()
    rig = make(with_ik(runner()), start_frame=10)
    kit.go(1)
    before, preview = state(rig), bone_matrices(rig, frames)
    assert part_gaps(rig, [30]).max() < 0.005
    for _ in range(2):
        bpy.ops.velora.bake()
        assert np.abs(bone_matrices(rig, frames) - preview).max() < 1e-4
        assert not scene.velora.is_bake_stale
    kit.save(tmp_path / "shot.blend")
    with kit.addon_absent():
        rig = kit.reopen(tmp_path / "shot.blend").objects["Rig"]
        bpy.data.batch_remove(rig.children)
        assert np.abs(bone_matrices(rig, frames) - preview).max() < 1e-4
    rig = kit.reopen(tmp_path / "shot.blend").objects["Rig"]
    assert not bpy.context.scene.velora.is_bake_stale
    bpy.ops.velora.clear_bake()
    kit.go(1)
    assert state(rig) == before
    assert np.abs(bone_matrices(rig, frames) - preview).max() < 1e-6


def test_an_unbaked_render_shows_what_the_bake_does(scene, tmp_path):
    rig = figure(with_skin=True)
    kit.key(rig, 'pose.bones["Hips"].location', {1: (-4, 0, 0), 9: (4, 0, 0)})
    make(rig, start_frame=3)
    kit.set_up_render()
    scene.frame_end, scene.frame_step = 10, 3
    kit.go(8)
    pictures = []
    for name in ("live", "baked"):
        scene.render.filepath = str(tmp_path / name)
        bpy.ops.render.render(animation=True)
        pictures.append([kit.coverage(path) for path in sorted(tmp_path.glob(f"{name}*"))])
        bpy.ops.velora.bake()
    assert np.abs(np.subtract(*pictures)).max() < 0.13
    columns = [picture.sum(axis=0).argmax() for picture in pictures[0][:3]]
    assert np.diff(columns) == pytest.approx([3 * 3.2] * 2, abs=1)


def test_a_saved_file_holds_no_previewed_pose(tmp_path):
    rig = with_ik(runner())
    animated = bone_matrices(rig, [30])
    preview = bone_matrices(make(rig), [30])
    kit.save(tmp_path / "shot.blend")
    assert part_gaps(rig, [30]).max() < 0.005
    with kit.addon_absent():
        rig = kit.reopen(tmp_path / "shot.blend").objects["Rig"]
        assert np.abs(bone_matrices(rig, [30]) - animated).max() < 1e-6
    rig = kit.reopen(tmp_path / "shot.blend").objects["Rig"]
    assert np.abs(bone_matrices(rig, [30]) - preview).max() < 1e-6


@pytest.mark.parametrize("with_parts", [False, True])
def test_a_copy_starts_in_its_own_pose_and_is_independent(scene, with_parts):
    scene.frame_end = 50
    kit.floor()
    rig = slack(make(posed(figure())))
    alone = bone_matrices(rig, [1, 12])
    select(*rig.children_recursive * with_parts, rig)
    bpy.ops.object.duplicate()
    copy = bpy.context.object
    copy.location = (5, 0, 3)
    copy.pose.bones["RightForeArm"].rotation_euler = (0, 0, 0)
    copy.velora.ragdoll.start_frame = 6
    assert np.abs(bone_matrices(rig, [1, 12]) - alone).max() < 1e-3
    start, held, falling = bone_matrices(copy, [1, 6, 18])
    assert start[0, :3, 3] == pytest.approx((5, 0, 3.95))
    assert np.abs(held - start).max() < 1e-6
    assert np.abs((falling - start)[:, :3, 3] - (0, 0, -G / 8)).max() < 0.01
    assert joint_gaps(copy, range(20, 50, 6)).max() < 0.005
    assert scene.velora.problems == []
    make(rig)
    preview = bone_matrices(copy, [45])
    assert preview[0, 0, 2, 3] < 1
    bpy.ops.velora.bake()
    assert np.abs(bone_matrices(copy, [45]) - preview).max() < 1e-4


def test_an_unknown_skeleton_gets_a_part_on_each_long_bone():
    bones = [(f"B{i}", f"B{i - 1}", (i / 2, 0, 0), (i / 2 + 0.5, 0, 0)) for i in range(4)]
    rig = make(armature([*bones, ("Tip", "B3", (2, 0, 0), (2.02, 0, 0))]))
    assert sorted(parts(rig)) == ["B0", "B1", "B2", "B3"]
    joint("FIXED", parts(rig)["B0"])
    second = bone_matrices(rig, [120])[0, 1]
    assert second[:3, 1] == pytest.approx((0.5**0.5, 0, -(0.5**0.5)), abs=0.02)


def test_a_generated_rigify_rig_goes_limp_as_a_whole():
    addon_utils.enable("rigify", default_set=True)
    try:
        bpy.ops.object.armature_basic_human_metarig_add()
        bpy.ops.pose.rigify_generate()
    finally:
        addon_utils.disable("rigify", default_set=True)
        # In Blender 5 it leaves a handler behind, which then fails on every file with an armature.
        loading = bpy.app.handlers.load_post
        loading[:] = [each for each in loading if not each.__module__.startswith("rigify")]
    bpy.ops.object.mode_set(mode="OBJECT")
    rig = bpy.data.objects["rig"]
    rows = [row for row, bone in enumerate(rig.pose.bones) if bone.bone.use_deform]
    before = bone_matrices(rig, [1])[0, rows]
    slack(make(rig))
    assert len(parts(rig)) == 16
    moved = bone_matrices(rig, [13])[0, rows] - before
    assert np.abs(moved[:, :3, 3] - (0, 0, -G / 8)).max() < 0.01
    assert np.abs(moved[:, :3, :3]).max() < 0.02


def test_removing_a_ragdoll_leaves_the_file_as_it_was():
    rig = with_ik(runner())
    kit.go(1)
    kinds = (bpy.data.objects, bpy.data.collections, bpy.data.meshes)
    before = state(rig), [each.keys() for each in kinds]
    make(make(rig))
    kit.go(20)
    bpy.ops.velora.remove_ragdoll()
    kit.go(1)
    assert (state(rig), [each.keys() for each in kinds]) == before


def test_a_ragdoll_that_has_lost_something_says_so():
    rig = make(figure())
    rig.data.bones["Head"].name = "Skull"
    assert 'no bone "Head"' in kit.problems_of("Rig Head")[0].cause
    bpy.data.batch_remove(rig.children)
    assert "parts are missing" in kit.problems_of("Rig")[0].cause


def test_a_character_is_no_ragdoll_and_is_told_so_once(scene):
    rig = make(figure())
    rig.velora.type = "CHARACTER"
    assert [problem.objects for problem in scene.velora.problems] == [("Rig",)]


def test_a_broken_preset_is_refused_and_changes_nothing():
    folder = bpy.utils.user_resource("SCRIPTS", path="presets/velora/ragdolls", create=True)
    with open(f"{folder}/Odd.json", "w") as file:
        file.write('{"version": 1, "other": {"bend": [30, -30]}}')
    rig = figure()
    with pytest.raises(RuntimeError, match="inverted"):
        make(rig, preset="Odd")
    assert not rig.children


def test_a_level_has_the_posed_ragdoll_and_not_its_skin(tmp_path):
    rig = make(posed(figure(with_skin=True)))
    bpy.ops.velora.export_world(filepath=str(tmp_path / "level.json"))
    bodies = {body.name: body for body in load_world(tmp_path / "level.json").bodies}
    assert set(bodies) == {obj.name for obj in parts(rig).values()}
    x, y, z = bodies["Rig LeftFoot"].position
    kit.go(1)
    assert rig.pose.bones["LeftFoot"].head[:] == pytest.approx((x, -z, y), abs=1e-5)


def test_a_ragdoll_falls_in_play_mode_and_in_its_recording():
    kit.floor()
    rig = figure(with_skin=True)
    rig.location.z = 3
    slack(make(rig))
    run = playing.start(at=(5, 0, 0), record=True)
    playing.hold(run, 0.5)
    bpy.context.view_layer.update()
    assert rig.pose.bones["Hips"].head.z == pytest.approx(0.95 - G / 8, abs=0.05)
    run.stop()
    assert bone_matrices(rig, [13])[0, 0, 2, 3] == pytest.approx(3.95 - G / 8, abs=0.01)
