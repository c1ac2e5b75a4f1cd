"""Scenes that are degenerate, extreme or too large end in finite poses or a named problem."""

import bpy
import numpy as np
import pytest

from velora_core import World

from ..support import kit, scattering

TRIANGLE = [(0, 1, 2)]
DEGENERATE = {
    "point": ([(0, 0, 0)], []),
    "collapsed": ([(1, 1, 1)] * 3, TRIANGLE),
    "line": ([(0, 0, 0), (1, 1, 1), (2, 2, 2)], TRIANGLE),
    "sliver": ([(0, 0, 0), (1, 0, 0), (0.5, 1e-9, 0)], TRIANGLE),
    "doubled": ([(0, 0, 0), (1, 0, 0), (0, 1, 0)] * 2, [(0, 1, 2), (5, 4, 3)]),
    "speck": (np.eye(4, 3) * 1e-20, [(0, 1, 2), (0, 1, 3), (1, 2, 3), (0, 2, 3)]),
    "vast": (np.eye(4, 3) * 1e30, [(0, 1, 2), (0, 1, 3), (1, 2, 3), (0, 2, 3)]),
    "no number": ([(0, 0, 0), (1, 0, 0), (0, np.nan, 0)], TRIANGLE),
}


def errors(scene):
    return " ".join(str(each) for each in scene.velora.problems if each.severity == "ERROR")


@pytest.mark.parametrize("type", ["DYNAMIC", "STATIC"])
@pytest.mark.parametrize("name", DEGENERATE)
def test_a_degenerate_mesh_of_any_shape_is_simulated_or_named(scene, name, type):
    points, faces = DEGENERATE[name]
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(np.array(points).tolist(), [], faces)
    for row, shape in enumerate(kit.floor().velora.bl_rna.properties["shape"].enum_items.keys()):
        kit.add(shape, mesh, (3 * row - 18, 0, 0.3), type, shape=shape)
        kit.box("Load", (3 * row - 18, 0, 1))
    # Above any endless plane.
    kit.box("Shelf", (0, -10, 9.5), type="STATIC")
    crate = kit.box("Crate", (0, -10, 10.6))
    assert np.isfinite(kit.matrices([12])).all()
    assert all(each.objects for each in scene.velora.problems if each.severity == "ERROR")
    assert kit.position(crate)[2] == pytest.approx(10.5, abs=1e-3)


def test_a_thousand_bodies_in_one_spot_are_named(scene):
    scene.render.fps = 120
    kit.floor()
    mesh = kit.box_mesh()
    for _ in range(1000):
        kit.add("Twin", mesh, (0, 0, 1))
    assert np.isfinite(kit.matrices([2])).all()
    (problem,) = scene.velora.problems
    assert (len(problem.objects), "one spot" in problem.cause) == (1000, True)


def test_bodies_that_only_share_an_origin_are_no_throng(scene):
    for place in scattering.lattice((5, 5, 5), 1.0):
        kit.add("Apart", kit.box_mesh(center=place))
    assert not scene.velora.problems


def test_a_million_metres_a_second_do_not_pass_the_floor():
    kit.floor()
    bullet = kit.ball(location=(0, 0, 50), initial_velocity=(0, 0, -1e6))
    assert 0.49 < kit.position(bullet, 10)[2] < 50


def test_a_crate_lands_100_km_away(scene):
    kit.floor().location = (1e5, -1e5, 0)
    crate = kit.box("Crate", (1e5, -1e5, 1))
    assert kit.position(crate, 30) == pytest.approx((1e5, -1e5, 0.5), abs=1e-3)
    assert not errors(scene)


def test_a_scene_of_too_many_steps_is_refused(scene):
    crate = kit.box()
    scene.frame_end = 200_002
    assert "200,002 frames take 1,000,005 steps" in errors(scene)
    with pytest.raises(RuntimeError, match="too long"):
        bpy.ops.velora.bake()
    scene.frame_end = 200_001
    assert kit.position(crate, 25)[2] == pytest.approx(-9.81 / 2, abs=0.02)


@pytest.mark.parametrize(
    "make", [kit.box, lambda: scattering.scatter([(0, 0, 0)], scattering.prop())]
)
def test_the_preview_stops_at_the_memory_limit(scene, monkeypatch, make):
    monkeypatch.setenv("VELORA_MEMORY_GB", "2e-6")
    make()
    assert np.isfinite(kit.matrices([250])).all()
    assert "its poses reached the limit of 2e-06 GB" in errors(scene)


@pytest.mark.parametrize(
    ("limit", "is_keyed", "cause"),
    [
        ("1e-4", True, "The animation of the objects would take"),
        ("1e-6", False, "The poses of the bake would take"),
        ("1e-5", False, "its poses reached the limit"),
        ("1e-4", False, "The keys of the bake would take"),
        ("lots", False, "not a positive number"),
    ],
)
def test_a_bake_past_the_memory_limit_leaves_the_earlier_one(
    scene, monkeypatch, limit, is_keyed, cause
):
    body = kit.tumbler()
    if is_keyed:
        kit.key(kit.floor("KINEMATIC"), "location", {1: (0, 0, 0), 9: (1, 0, 0)})
    bpy.ops.velora.bake()
    before = kit.position(body, 40)
    monkeypatch.setenv("VELORA_MEMORY_GB", limit)
    with pytest.raises(RuntimeError, match=cause):
        bpy.ops.velora.bake()
    assert scene.velora.is_baked
    assert (kit.position(body, 40) == before).all()


@pytest.mark.parametrize("call", ["add", "step_once"])
def test_an_engine_out_of_memory_is_reported_and_loses_nothing(scene, monkeypatch, tmp_path, call):
    def fail(*_):
        raise MemoryError

    body = kit.tumbler()
    rest = kit.channels(body)
    bpy.ops.velora.bake()
    before = kit.position(body, 40)
    monkeypatch.setattr(World, call, fail)
    with pytest.raises(RuntimeError, match="out of memory"):
        bpy.ops.velora.bake()
    kit.save(tmp_path / "shot.blend")
    scene = kit.reopen(tmp_path / "shot.blend")
    body = scene.objects["Tumbler"]
    assert (kit.position(body, 40) == before).all()
    bpy.ops.velora.clear_bake()
    assert "out of memory" in errors(scene)
    kit.go(1)
    assert kit.channels(body) == rest
    monkeypatch.undo()
    bpy.ops.velora.refresh()
    assert kit.position(body, 40) == pytest.approx(before, abs=1e-5)
