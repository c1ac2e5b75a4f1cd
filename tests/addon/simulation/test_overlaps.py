"""Bodies that start inside something get a notice."""

import bpy
import numpy as np
import pytest

from velora_addon._simulation.monitors.overlaps import OverlapMonitor

from ..support import kit


def notices():
    return [each for each in bpy.context.scene.velora.problems if "Starts inside" in each.cause]


@pytest.mark.parametrize("start_asleep", [False, True])
@pytest.mark.parametrize("shape", ["AUTO", "CONVEX", "SPHERE"])
@pytest.mark.parametrize(("size", "depth"), [(1, "0.20 m"), (0.02, "4 mm"), (20, "4.00 m")])
def test_a_body_in_the_floor_is_named_before_anything_plays(size, depth, shape, start_asleep):
    kit.floor().scale = (5, 5, 5)
    kit.box("Sunk", (0, 0, 0.3 * size), size, shape=shape, start_asleep=start_asleep)
    kit.box("Resting", (2 * size, 0, 0.5 * size), size, shape=shape)
    (notice,) = notices()
    assert (notice.severity, notice.objects) == ("NOTICE", ("Sunk",))
    assert f'{depth} inside "Floor"' in notice.cause


@pytest.mark.parametrize("start_asleep", [False, True])
def test_bodies_in_each_other_are_both_named_in_a_saved_bake(scene, tmp_path, start_asleep):
    scene.frame_end, scene.unit_settings.scale_length = 5, 0.1
    kit.floor()
    for name, x in (("Left", 0), ("Right", 0.9), ("Touching", 1.9)):
        kit.box(name, (x, 0, 0.5), start_asleep=start_asleep)
    bpy.ops.velora.bake()
    kit.save(tmp_path / "shot.blend")
    kit.reopen(tmp_path / "shot.blend")
    (notice,) = notices()
    assert notice.objects == ("Left", "Right")
    assert "another dynamic body" in notice.cause
    assert "10 mm" in notice.cause


def test_a_held_body_is_judged_where_it_is_released():
    kit.floor()
    for name, x, heights in (("Lifted", 0, (0, 2)), ("Lowered", 3, (2, 0.2))):
        held = kit.box(name, use_release=True, release_frame=10)
        kit.key(held, "location", {1: (x, 0, heights[0]), 9: (x, 0, heights[1])})
    kit.go(12)
    (notice,) = notices()
    assert notice.objects == ("Lowered",)
    assert "0.30 m" in notice.cause


def test_what_only_touches_hits_or_cannot_collide_gets_none():
    kit.floor()
    kit.box("Wall", (-5, 0, 0), 2, "STATIC")
    kit.box("By eye", (0, 0, 0.495))
    kit.box("Ghost", (3, 0, 0), layers=[False] * 32)
    kit.box("Zone", (0, 0, 0.5), 2, "TRIGGER")
    kit.box("Shot", (6, 0, 0.2), (0.3, 0.1, 0.1), initial_velocity=(0, 0, -90))
    bpy.data.objects["Shot"].velora.initial_spin = (70, 200, 0)
    kit.box("Pinched", (0, 9, 0.5))
    press = kit.box("Press", type="KINEMATIC")
    kit.key(press, "location", {1: (0, 9, 1.5), 2: (0, 9, 0.5)})
    assert notices() == []


def test_looking_for_overlaps_does_not_change_the_simulation(monkeypatch):
    kit.floor()
    for index in range(4):
        kit.tumbler(location=(0.2 * index, 0, 0.1 * index))
    watched = kit.matrices([2, 40])
    assert len(notices()) == 2
    monkeypatch.setattr(OverlapMonitor, "is_due", lambda *_: False)
    bpy.ops.velora.refresh()
    assert np.array_equal(kit.matrices([2, 40]), watched)
    assert notices() == []
