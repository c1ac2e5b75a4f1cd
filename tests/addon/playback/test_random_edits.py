"""Random edits during playback. VELORA_EXAMPLES multiplies the number of seeds."""

import os
from contextlib import suppress
from itertools import product

import bpy
import pytest
from mathutils import Vector

from velora_addon._baking.baker import bake_task
from velora_addon._model.problems import RefusedError
from velora_addon._playback.jobs import Job
from velora_addon._playback.session import session_of

from ..support import editing, kit, scattering, slices

# Seed 15 redoes an edit while a view layer is out of date.
SEEDS = sorted({*range(4 * int(os.environ.get("VELORA_EXAMPLES", "1"))), 15})


def race_the_worker(editor):
    """The next edit comes while the worker is busy."""
    for _ in range(2):
        editor.edit()
        slices.update(count=1)


def race_the_reading(editor):
    """The next edit, and then a script's frame change, come while the scene is half read."""
    for _ in range(2):
        editor.edit()
        with slices.shortest():
            slices.update(count=editor.random.randint(1, 40))


def race_a_bake(editor):
    job = Job(scene := bpy.context.scene, bake_task(scene))
    with suppress(RefusedError):
        if editor.random.random() < 0.5:
            slices.advance(job, editor.random.randint(1, 80))
        else:
            slices.advance(job, until=lambda: job.is_committing)
            slices.advance(job, editor.random.randint(0, 40))
    editor.log.append(f"a bake is {job.status}")
    editor.edit()
    with suppress(RefusedError):
        job.advance()
    job.close()
    bpy.ops.ed.undo_push()


RACES = (race_the_worker, race_the_reading, race_a_bake)


@pytest.mark.parametrize(
    ("seed", "race"), [*product(SEEDS, [editing.Editor.edit]), *product(SEEDS[:-1], RACES)]
)
def test_no_edit_breaks_the_preview_or_loses_work(seed, race, tmp_path, capfd):
    editing.build()
    editor = editing.Editor(seed, tmp_path)
    try:
        for _ in range(14):
            editor.play()
            race(editor)
            editor.play()
            if editor.random.random() < 0.5:
                editor.check_preview()
        editor.check_preview()
        editor.check_nothing_is_lost()
        printed = "".join(capfd.readouterr())
        assert "Traceback" not in printed, printed
    except Exception as error:
        error.add_note("\n".join(editor.log))
        raise


@pytest.mark.parametrize("name", ["Rig", "Joint", "Wind", "Pusher", "Scatter", "Tank", "Wheel"])
def test_disabling_an_object_does_not_change_the_simulation(scene, capfd, name):
    editing.build()
    obj = scene.objects[name]
    kit.key(obj, "location", {1: obj.location + Vector((0, 0.1, 0.1)), 5: obj.location.copy()})
    if obj.pose:
        kit.key(obj, 'pose.bones["Head"].rotation_quaternion', {1: (1, 0, 0, 0), 2: (1, 0.2, 0, 0)})

    def last_poses():
        bpy.ops.velora.refresh()
        return session_of(scene).preview.cache.dynamic_poses(40)

    shown = last_poses()
    obj.hide_viewport = True
    assert last_poses() == pytest.approx(shown, abs=1e-6)
    assert "RNA Target" not in "".join(capfd.readouterr())


def test_another_scenes_bake_does_not_hide_the_first_pose_after_an_edit(scene):
    crate = kit.box()
    other = bpy.data.scenes.new("Other")
    other.collection.objects.link(crate)
    other.use_gravity = False
    with bpy.context.temp_override(scene=other):
        bpy.ops.velora.bake()
    for gravity in (-2, -4):
        scene.gravity.z = gravity
        assert kit.position(crate, 25)[2] == pytest.approx(gravity / 2, abs=0.01)


def test_an_undo_does_not_free_nodes_that_an_instancer_still_uses(scene):
    """The preview adds its modifier after the undo step, in which the object has not changed."""
    scene.velora.use_preview = False
    scattering.scatter([(0, 0, 0)], scattering.prop())
    for _ in range(3):
        bpy.context.view_layer.update()
        bpy.ops.ed.undo_push()
    scene.velora.use_preview = True
    bpy.ops.ed.undo_push()
    kit.go(2)
    bpy.ops.ed.undo()
    assert bpy.data.objects["Scatter"].modifiers.keys() == ["Scatter"]
    bpy.ops.ed.redo()
    counts = set()
    for _ in range(3):
        assert scattering.drawn(frame=25)[0, 2, 3] == pytest.approx(-9.81 / 2, abs=0.02)
        counts.add((len(bpy.data.node_groups), len(bpy.data.objects), len(bpy.data.meshes)))
        bpy.ops.ed.undo_push()
        bpy.ops.ed.undo_push()
        bpy.ops.ed.undo()
    assert len(counts) == 1
