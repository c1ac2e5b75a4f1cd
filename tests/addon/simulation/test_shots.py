"""The shots in examples/shots end as they should."""

import runpy

import numpy as np
import pytest

from ..support import fracturing, kit, pouring


def make(scene, script):
    runpy.run_path(str(kit.ROOT / "examples" / "shots" / f"{script}.py"))
    assert not scene.velora.problems


def run(scene, script, prefix):
    """The bodies' matrices at the first frame and at the last."""
    make(scene, script)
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


def test_the_pills_fill_the_glass_and_spill(scene):
    make(scene, "pills")
    full, spilt = pouring.places(70), pouring.places(scene.frame_end)
    assert len(full) == len(spilt) == 300
    assert (np.linalg.norm(full[:, :2], axis=1) < 0.04).mean() > 0.95
    assert (spilt[:, 0] > 0.14).sum() > 50  # past the rim
    assert spilt[:, 2].min() > 0.003


def test_the_balls_swell_inside_the_logo(scene):
    make(scene, "logo")
    letters = kit.world_points(scene.objects["Logo"])
    end = pouring.places(scene.frame_end, "Balls")
    assert len(end) > 800
    assert ((letters.min(axis=0) < end) & (end < letters.max(axis=0))).all()


def test_the_crane_lifts_its_crate_and_swings_it_round(scene):
    make(scene, "crane")
    heights = [kit.position(scene.objects["Crate"], frame)[2] for frame in range(90, 171)]
    assert 1.9 < min(heights) < max(heights) < 2.5
    assert kit.position(scene.objects["Crate"])[1] < -2


def shatter(scene, script, name, whole_at):
    """The mesh at the last frame. It must show no crack at the frame `whole_at`."""
    make(scene, script)
    assert fracturing.inner_area(fracturing.shown(scene.objects[name], whole_at)) == 0
    return fracturing.shown(scene.objects[name], scene.frame_end)


def test_the_pillar_breaks_and_leaves_a_stump(scene):
    end = shatter(scene, "pillar", "Pillar", whole_at=3).points
    assert 0.5 < end[:, 2].max() < 2
    assert (np.linalg.norm(end[:, :2], axis=1) > 1).mean() > 0.3
    assert {"Dust", "Grit"} <= set(scene.objects.keys())


def test_the_stone_goes_through_the_window_and_shards_fall(scene):
    end = shatter(scene, "window", "Pane", whole_at=5).points
    assert kit.position(scene.objects["Stone"])[1] < -1
    assert (end[:, 2] < 0.2).mean() > 0.3


def test_the_beam_snaps_under_the_ball(scene):
    end = shatter(scene, "beam", "Beam", whole_at=8).points
    assert kit.position(scene.objects["Ball"])[2] < 0.5
    assert np.median(end[:, 2]) < 0.4


def test_the_building_stands_until_the_charges_bring_it_down(scene):
    end = shatter(scene, "building", "Building", whole_at=7).points
    assert (
        end[:, 2].mean() < 0.75 * fracturing.shown(scene.objects["Building"], 1).points[:, 2].mean()
    )
    assert {"Dust", "Grit"} <= set(scene.objects.keys())
