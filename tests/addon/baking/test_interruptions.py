"""Bake and Convert to Plain Keys work in time slices, and can be interrupted after any of them."""

from contextlib import suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import bpy
import numpy as np
import pytest

from velora_addon._baking.bake_to_keyframes import bake_to_keyframes
from velora_addon._baking.baker import bake_task
from velora_addon._bpy_helpers.curves import HAS_SLOTS, curves_of
from velora_addon._keyframes import new_actions
from velora_addon._model.problems import RefusedError
from velora_addon._playback.jobs import Job

from ..support import kit, scattering, slices

FRAMES = (1, 4, 8)
NAMES = ("Tumbler", "Keyed", "Child")


def _bake():
    return Job(bpy.context.scene, bake_task(bpy.context.scene))


def _convert():
    return Job(bpy.context.scene, bake_to_keyframes(bpy.context.scene, 0.0))


either = pytest.mark.parametrize("start", [_bake, _convert])


def build():
    """A bake that is out of date, of objects that store it in each of the different ways."""
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_end = FRAMES[-1]
    kit.floor(), kit.tumbler(), kit.box("Doomed", (0, 9, 2))
    keyed = kit.box("Keyed", (3, 0, 2), use_release=True, release_frame=3)
    kit.key(keyed, "delta_location", {1: (0, 0, 0), 3: (0.1, 0, 0.1)})
    child = kit.box("Child", (-3, 0, 2), initial_spin=(1, 2, 3))
    child.parent = kit.empty("Parent")
    child.parent.scale = (1, 2, 1)
    scattering.scatter([(0, -5, 2)], scattering.prop())
    bpy.ops.velora.bake()
    bpy.context.scene.gravity.z = -3
    _push_undo_steps()


def _push_undo_steps():
    bpy.context.view_layer.update()
    for _ in range(2):
        bpy.ops.ed.undo_push()


def state():
    """What an interruption must not change, or must leave as a whole run does."""
    objects = [bpy.data.objects[name] for name in NAMES]
    return (
        np.array(kit.matrices(FRAMES, NAMES)).tolist(),
        [(obj.velora.type, obj.constraints.keys(), kit.channels(obj)) for obj in objects],
        sorted(action.name for action in bpy.data.actions if "Doomed" not in action.name),
        bpy.context.scene.velora.is_baked,
    )


def result_of(start):
    build()
    assert start().advance()
    return state()


def interrupted(start, stride):
    """Yield a job in a new copy of the scene after every `stride` of its steps."""
    with TemporaryDirectory() as folder:
        build()
        kit.save(path := Path(folder, "built.blend"))
        for steps in count(1, stride):
            kit.reopen(path)
            _push_undo_steps()
            slices.advance(job := start(), steps)
            if job.has_ended:
                return
            yield job


def test_slices_give_the_keys_that_a_script_gets():
    build()
    bpy.ops.velora.bake_to_keyframes(tolerance=0)
    expected = state()
    build()
    slices.advance(_convert())
    assert state() == expected


def test_esc_leaves_the_earlier_bake_or_the_whole_new_one():
    finished, seen = result_of(_bake), set()
    build()
    before = state()
    for job in interrupted(_bake, 3):
        seen.add(is_too_late := job.is_committing)
        job.stop()
        slices.advance(job)
        assert state() == (finished if is_too_late else before)
        assert bpy.context.scene.velora.is_bake_stale != is_too_late
    assert seen == {False, True}


def test_esc_leaves_the_bake_or_all_of_the_plain_keys():
    outcomes = [result_of(_bake), result_of(_convert)]
    build()
    outcomes.insert(0, state())
    seen = []
    for job in interrupted(_convert, 5):
        job.stop()
        slices.advance(job)
        seen.append(outcomes.index(state()))
    assert seen == sorted(seen)
    assert set(seen) == {0, 1, 2}


@either
@pytest.mark.parametrize("name", ["Doomed", "Scatter"])
def test_deleting_an_object_leaves_the_others_with_a_whole_result(start, name):
    outcomes = [result_of(_bake), result_of(start)]
    build()
    outcomes.append(state())
    for job in interrupted(start, 7):
        bpy.data.objects.remove(bpy.data.objects[name])
        with suppress(RefusedError):
            slices.advance(job)
        assert state()[0] in [each[0] for each in outcomes]
        assert all(action.users for action in bpy.data.actions if "Doomed" not in action.name)


def test_an_edit_during_the_simulation_refuses_the_bake():
    build()
    job, before = _bake(), state()
    slices.advance(job, until=lambda: job.status.startswith("simulating"))
    bpy.data.objects["Floor"].location.z += 0.5
    with pytest.raises(RefusedError, match="edited meanwhile"):
        job.advance()
    assert state() == before


@either
def test_an_undo_at_any_time_restores_the_scene(start):
    build()
    before = state()
    for job in interrupted(start, 11):
        bpy.ops.ed.undo()
        assert job.advance()
        assert state() == before


@either
def test_a_file_that_is_saved_at_any_time_has_a_whole_result(start, tmp_path):
    outcomes = [result_of(_bake), result_of(start)]
    build()
    outcomes.append(state())
    for job in interrupted(start, 11):
        kit.save(tmp_path / "shot.blend")
        kit.reopen(tmp_path / "shot.blend")
        assert job.advance()
        assert state() in outcomes


def test_a_script_that_changes_the_frame_sees_no_half_written_bake():
    finished = result_of(_bake)
    build()
    job = _bake()
    slices.advance(job, until=lambda: job.is_committing)
    slices.advance(job, 4)
    assert job.is_committing
    assert state() == finished


@pytest.mark.skipif(not HAS_SLOTS, reason="each object has an action of its own")
def test_many_objects_share_several_actions(scene, monkeypatch):
    monkeypatch.setattr(new_actions, "_MAX_SLOTS", 2)
    boxes = [kit.box(f"Box {row}", (3 * row, 0, 0), gravity_scale=row + 1) for row in range(5)]
    live = kit.matrices(FRAMES)
    for _ in range(2):
        bpy.ops.velora.bake()
        assert bpy.data.actions.keys() == [f"Scene Velora Bake{end}" for end in ("", " 2", " 3")]
        np.testing.assert_allclose(kit.matrices(FRAMES), live, atol=1e-5)
    bpy.ops.velora.bake_to_keyframes(tolerance=0)
    assert bpy.data.actions.keys() == [f"Scene Keys{end}" for end in ("", " 2", " 3")]
    assert all(len(curves_of(box.animation_data)) == 6 for box in boxes)
    np.testing.assert_allclose(kit.matrices(FRAMES), live, atol=1e-5)


@pytest.mark.parametrize("steps", [0, 3, 9])
def test_a_script_can_go_to_a_new_scene_and_back_during_a_commit(steps):
    finished = result_of(_bake)
    build()
    job, scene = _bake(), bpy.context.scene
    slices.advance(job, until=lambda: job.is_committing)
    slices.advance(job, steps)
    bpy.ops.scene.new(type="LINK_COPY")
    bpy.context.window.scene = scene
    assert state() == finished
