"""The shots in examples/shots end as they should."""

import runpy

import numpy as np
import pytest

from ..support import kit


def run(scene, script, prefix):
    """The bodies' matrices at the first frame and at the last."""
    runpy.run_path(str(kit.ROOT / "examples" / "shots" / f"{script}.py"))
    assert not scene.velora.problems
    names = [obj.name for obj in scene.objects if obj.name.startswith(prefix)]
    return kit.matrices([1, scene.frame_end], names)


def test_the_wall_comes_down(scene):
    start, end = run(scene, "wall", "Brick")[..., 2, 3]
    assert end.min() > 0.07
    assert end.mean() < start.mean() / 3
    assert len(scene.objects["Impacts"].data.vertices) > 50


def test_the_sweets_end_in_the_bowl(scene):
    end = run(scene, "sweets", "Sweet")[1, :, :3, 3]
    is_inside = np.linalg.norm(end - (0, 0, 0.075), axis=1) < 0.075 - 0.004
    assert is_inside.mean() > 0.95
    assert end[:, 2].min() > 0.004


def test_the_crates_stay_afloat_and_the_boat_sails(scene):
    end = run(scene, "crates", ("Boat", "Crate"))[1]
    assert np.abs(end[:, 2, 3]).max() < 1.2
    boat = scene.objects["Boat"]
    assert kit.position(boat)[0] - boat.location.x > 8
    assert kit.matrix(boat)[2, 2] > 0.85


def test_the_car_jumps_scatters_the_boxes_and_stops(scene):
    start, end = run(scene, "driving", "Box")[..., :3, 3]
    assert (np.linalg.norm(end - start, axis=1) > 1).mean() > 0.5
    way = kit.matrices(range(1, scene.frame_end + 1, 4), ["Car"])[:, 0]
    assert way[:, 2, 3].max() > 1.8
    assert way[-1, 2, 2] / scene.objects["Car"].scale.z > 0.95
    assert np.linalg.norm(way[-1, :3, 3] - way[-2, :3, 3]) < 0.01


def test_every_domino_falls(scene):
    start, end = run(scene, "dominoes", "Domino")
    assert start[:, 2, 2] == pytest.approx([0.048] * 100)
    assert (end[:, 2, 2] / 0.048 < 0.5).all()
    assert end[:, 2, 3].min() > 0.0035
    assert len(scene.timeline_markers) > 10
