"""The lines that the overlays hand to the GPU. tests/addon/window draws them."""

import bpy
import numpy as np
import pytest

from velora_addon._overlays import data_requests, scene_overlays

from ..support import kit
from ..support.scattering import prop, scatter


def drawn(frame, *switches):
    scene = bpy.context.scene
    for name in switches:
        setattr(scene.velora.overlay, f"show_{name}", True)
    kit.go(frame)
    scene.velora.problems  # noqa: B018  (with a window, the timer refreshes the session)
    for _ in range(3):
        found = scene_overlays.drawings_of(scene, lambda: bpy.context.selected_objects)
        data_requests.serve_requests()
    return found


def in_state(drawing, state):
    is_tinted = np.isclose(drawing.colors[:, :3], scene_overlays.STATE_COLORS[state]).all(axis=1)
    return drawing.segments[is_tinted]


def test_instances_and_growing_bodies_are_drawn_as_they_collide(scene):
    scene.frame_end = 25
    kit.box(location=(-5, 0, 0))
    scatter([(0, 0, 0), (3, 0, 0)], prop(kit.box_mesh(1)))
    kit.key(kit.box("Grower", (0, 9, 0), type="STATIC"), "scale", {1: (1, 1, 1), 25: (3, 3, 3)})
    found = drawn(25, "shapes", "centers", "velocities")["shapes"]
    cubes = in_state(found, "MOVING").reshape(3, -1, 3).mean(axis=1)
    assert np.sort(cubes, axis=0) == pytest.approx(
        np.array([(x, 0, -4.905) for x in (-5, 0, 3)]), abs=0.012
    )
    assert np.ptp(in_state(found, "ANIMATED"), axis=(0, 1)) == pytest.approx((3, 3, 3))


@pytest.mark.parametrize("is_baked", [False, True])
def test_shapes_are_where_the_bodies_are_in_the_colour_of_their_state(scene, is_baked):
    scene.frame_end = 60
    kit.floor()
    resting, flying = kit.box("Resting", (3, 0, 0.5)), kit.tumbler(location=(0, 0, 40))
    held = kit.box("Held", (6, 0, 2), use_release=True, release_frame=55)
    zone = kit.box("Zone", (9, 0, 2), type="TRIGGER")
    if is_baked:
        bpy.ops.velora.bake()
    found = drawn(48, "shapes")
    assert len(in_state(found["scenery"], "STATIC")) == 4
    states = {"RESTING": resting, "MOVING": flying, "ANIMATED": held, "TRIGGER": zone}
    for state, obj in states.items():
        edges = in_state(found["scenery" if obj == zone else "shapes"], state)
        gaps = np.linalg.norm(edges.reshape(-1, 1, 3) - kit.world_points(obj), axis=2)
        assert len(edges) == 12
        assert gaps.min(axis=1).max() < 1e-4


def test_the_outline_is_the_collider_and_not_the_mesh():
    kit.box(shape="SPHERE")
    points = drawn(1, "shapes")["shapes"].segments.reshape(-1, 3)
    assert np.linalg.norm(points, axis=1) == pytest.approx(0.5, abs=1e-5)


def test_centres_velocities_and_paths_follow_the_mass_and_not_the_origin(scene):
    scene.frame_end = 25
    cube = kit.add("Cube", kit.box_mesh(1, (2, 0, 0)), initial_velocity=(0, 4, 0))
    kit.box("Other", (0, 0, 50), start_asleep=True)
    cube.select_set(True)
    found = drawn(13, "centers", "velocities", "paths")
    center = (2, 2, -9.81 / 8)
    assert found["centers"].segments[:3].mean(axis=(0, 1)) == pytest.approx(center, abs=0.01)
    start, tip = found["velocities"].segments[0]
    assert 4 * (tip - start) == pytest.approx((0, 4, -4.905), abs=0.05)
    path = found["paths"].segments
    assert len(path) == 24
    assert path[-1, 1] == pytest.approx((2, 4, -4.905), abs=0.012)


def test_a_path_is_drawn_as_far_as_it_has_been_simulated(scene):
    scene.velora.overlay.show_paths = True
    kit.box().select_set(True)
    for frame in (5, 9):
        kit.go(frame)
        found = scene_overlays.drawings_of(scene, lambda: bpy.context.selected_objects)
        assert len(found["paths"].segments) == frame - 1


def test_contacts_are_those_of_the_frame_on_view_also_going_back():
    kit.floor()
    kit.box(location=(0, 0, 2))
    crosses = drawn(40, "contacts")["contacts"].segments[:12]
    corners = sorted(crosses.mean(axis=1)[::3].round(2).tolist())
    assert corners == [[x, y, 0] for x in (-0.5, 0.5) for y in (-0.5, 0.5)]
    assert not len(drawn(5)["contacts"].segments)


def test_a_launch_is_an_arrow_until_the_body_has_left():
    kit.box(location=(1, 0, 0), initial_velocity=(0, 8, 0), initial_spin=(0, 0, 4)).select_set(True)
    lines = drawn(1)["launch"].segments
    assert lines[0].tolist() == [[1, 0, 0], [1, 2, 0]]
    arc = lines[5:28] - (1, 0, 0)
    assert np.cross(arc[:, 0], arc[:, 1])[:, 2].sum() == pytest.approx(0.75, rel=0.01)
    assert not len(drawn(2)["launch"].segments)


def test_overlays_neither_outdate_a_bake_nor_show_one_that_is_outdated(scene):
    scene.frame_end = 10
    cube = kit.box()
    bpy.ops.velora.bake()
    assert "shapes" in drawn(5, "shapes", "contacts")
    assert not scene.velora.is_bake_stale
    cube.location.x = 1
    assert "shapes" not in drawn(5)
