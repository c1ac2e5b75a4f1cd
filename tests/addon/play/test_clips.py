"""A character plays its actions by what it does."""

import bpy
import pytest

from velora_addon._model.clips import name_mismatch
from velora_addon._reading.animation.clips import actions_of

from ..support import kit, playing
from ..support.rigs import ANGLES, WALK_SPEED, arm_angle, bone_matrix, imported_hero

# Seconds, the input, and the action that plays at their end.
SCRIPT = [
    (0.5, {}, "Breathing Idle"),
    (1, {"forward": 1}, "Walking"),
    (1, {"forward": 1, "sprint": True}, "Fast Run"),
    (1 / 60, {"jump": True}, None),
    (29 / 60, {}, "Jump"),
    (0.5, {}, "Falling Idle"),
    (1, {}, "Breathing Idle"),
]


def rig_state(rig):
    data = rig.animation_data
    values = [(b.location[:], b.rotation_quaternion[:]) for b in rig.pose.bones]
    tracks = data and [(track.name, track.is_solo) for track in data.nla_tracks]
    return values, tracks, data and (data.action, data.use_nla), bpy.data.actions.keys()


def test_each_state_plays_its_action_and_the_rig_is_left_as_it_was():
    kit.floor()
    _, rig = imported_hero()
    before = rig_state(rig)
    run = playing.start()
    for seconds, intent, name in SCRIPT:
        playing.hold(run, seconds, **intent)
        if name:
            assert arm_angle(rig) == pytest.approx(ANGLES[name], abs=0.01), name
    run.stop()
    assert rig_state(rig) == before


def test_the_rigs_own_action_plays_again_afterwards():
    kit.floor()
    _, rig = imported_hero()
    kit.key(rig, "location", {1: (0, 0, 0), 11: (0, 0, 1)})
    kit.go(1)
    playing.start().stop()
    assert kit.position(rig, 11)[2] == pytest.approx(1)


def test_root_motion_sets_the_pace_and_does_not_move_the_model_off_its_capsule():
    kit.floor()
    hero, rig = imported_hero()
    run = playing.start()
    playing.hold(run, 1, forward=1)
    start = run.game.animator.mix["walk"][1]
    playing.hold(run, 0.2, forward=1)
    assert (run.game.animator.mix["walk"][1] - start) % 1 == pytest.approx(0.2 * 4 / WALK_SPEED)
    hips = bone_matrix(rig, "rig:Hips").translation[:] - kit.position(hero)
    assert hips == pytest.approx((0, 0, 0.9), abs=1e-3)
    run.stop()


def test_a_chosen_action_wins_and_a_missing_one_has_a_stand_in():
    kit.floor()
    hero, rig = imported_hero(("Fast Run", "Jump"))
    hero.velora.character.idle_action = bpy.data.actions["Rig|Jump|Base Layer"]
    run = playing.start()
    for intent, name in (({}, "Jump"), ({"forward": 1}, "Fast Run")):
        playing.hold(run, 1, **intent)
        assert arm_angle(rig) == pytest.approx(ANGLES[name], abs=0.01)
    run.stop()


def test_the_actions_of_other_things_are_not_taken():
    hero, _ = imported_hero(("Walking",))
    other = kit.box("Runner")
    kit.key(other, "location", {1: (0, 0, 0), 9: (1, 0, 0)})
    other.animation_data.action.name = "Run"
    assert list(actions_of(hero)) == ["walk"]


@pytest.mark.parametrize(
    ("state", "best", "others"),
    [
        ("idle", "Idle", ["Idle_Gun", "Jump_Idle", "Falling Idle", "Walk"]),
        ("walk", "CharacterArmature|Walk", ["CharacterArmature|WalkBackwards", "Sidewalk"]),
        ("run", "Running_A", ["Running_Strafe_Left", "Running Jump", "Trunk"]),
        ("jump", "JUMP", ["Jump_Land", "Running Jump"]),
        ("fall", "InAir", ["Fall Flat On Face", "Chair"]),
    ],
)
def test_the_plainest_name_is_chosen(state, best, others):
    scores = [name_mismatch(name, state) for name in others]
    assert all(score is None or score > name_mismatch(best, state) for score in scores)


@pytest.mark.parametrize("is_rig_the_character", [False, True])
def test_a_recording_has_the_clips_and_clearing_it_restores_the_rig(scene, is_rig_the_character):
    kit.floor()
    hero, rig = imported_hero(with_ik=True)
    if is_rig_the_character:
        hero.velora.type, rig.parent, rig.velora.type = "NONE", None, "CHARACTER"
    rig.animation_data_create().action = bpy.data.actions["Rig|Jump|Base Layer"]
    if hasattr(rig.animation_data, "action_slot"):
        rig.animation_data.action_slot = rig.animation_data.action.slots[0]
    kit.go(1)
    before = rig_state(rig)
    for _ in range(2):  # the second take replaces the first
        run, seen, frame = playing.start(record=True), {}, 1
        for seconds, intent, name in SCRIPT:
            playing.hold(run, seconds, **intent)
            frame += 24 * seconds
            if name:
                seen[round(frame)] = name, bone_matrix(rig, "Shin").to_quaternion()
        run.stop()
    with kit.addon_absent():
        for frame, (name, shin) in seen.items():
            kit.go(frame)
            assert arm_angle(rig) == pytest.approx(ANGLES[name], abs=0.01), name
            assert bone_matrix(rig, "Shin").to_quaternion().rotation_difference(shin).angle < 0.01
    kit.go(1)
    bpy.ops.velora.clear_bake()
    kit.go(1)
    assert rig_state(rig) == before


def test_a_file_or_an_undo_step_from_the_middle_of_a_walk_has_the_users_pose(tmp_path):
    kit.floor()
    _, rig = imported_hero()
    before = rig_state(rig)
    run = playing.start()
    playing.hold(run, 1, forward=1)
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    assert not run.is_running
    assert rig_state(bpy.data.objects["Rig"]) == before
    playing.hold(playing.start(), 1, forward=1)
    kit.save(tmp_path / "walk.blend")
    kit.reopen(tmp_path / "walk.blend")
    assert rig_state(bpy.data.objects["Rig"]) == before
