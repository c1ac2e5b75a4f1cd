"""Bodies whose scale is keyed: until their release, or throughout if they are not dynamic."""

import bmesh
import bpy
import numpy as np
import pytest

from velora_addon._bpy_helpers.nodes import NodeTreeBuilder

from ..support import kit

RELEASE = {"use_release": True, "release_frame": 12}


def pop_in(obj, first=(0, 0, 0), last=(1, 1, 1), frames=(1, 10)):
    kit.key(obj, "scale", dict(zip(frames, (first, last), strict=True)))
    kit.go(1)
    return obj


def heights(obj, frame):
    kit.go(frame)
    points = kit.world_points(obj)[:, 2]
    return points.min(), points.max()


@pytest.fixture(autouse=True)
def floor(scene):
    scene.frame_end = 60
    return kit.floor()


@pytest.mark.parametrize("first", [(0, 0, 0), (0.01,) * 3, (1, 1, 0), (3, 0.2, 2)])
@pytest.mark.parametrize("make", [kit.ball, kit.box])
@pytest.mark.parametrize("is_on_parent", [False, True])
def test_a_body_has_the_size_and_the_mass_of_its_release(scene, first, make, is_on_parent):
    body = make("Body", (0, 0, 2), **RELEASE)
    body.parent = kit.empty()
    pop_in(body.parent if is_on_parent else body, first)
    assert heights(body, 60) == pytest.approx((0, 1), abs=0.003)
    assert not [each for each in scene.velora.problems if "scale is animated" in each.cause]
    scripting = scene.velora.scripting
    mass = scripting.body_of(scripting.world_at(scene, 30), body).mass
    assert mass == pytest.approx(1000 if make is kit.box else 523.6, rel=0.001)
    bpy.ops.velora.bake()
    assert heights(body, 60) == pytest.approx((0, 1), abs=0.003)


def test_a_turned_body_that_appears_in_one_frame_leaves_without_spin():
    body = kit.box("Body", (0, 0, 9), **RELEASE)
    body.rotation_euler = (0.5, 1, 0.2)
    start, end = kit.matrices([12, 24], [pop_in(body, frames=(11, 12)).name])[:, 0, :3, :3]
    assert end == pytest.approx(start, abs=1e-4)


def test_before_its_release_it_collides_at_its_present_size():
    body = kit.box("Body", (0, 0, 3), 2, use_release=True, release_frame=50)
    pop_in(body, (0.25,) * 3, frames=(30, 45))
    passing, landing = kit.box("Passing", (0.8, 0, 5), 0.2), kit.box("Landing", (0, 0, 5), 0.2)
    assert kit.position(passing, 30) == pytest.approx((0.8, 0, 0.1), abs=0.003)
    assert kit.position(landing)[2] == pytest.approx(3.35, abs=0.003)


@pytest.mark.parametrize("first", [(0, 0, 0), (0.5, 0.1, 2)])
def test_a_compound_keeps_its_parts(first):
    body = kit.box("Body", (0, 0, 3), shape="COMPOUND", **RELEASE)
    for x in (-1, 1):
        kit.box("Leg", (x, 0, -1), type="NONE").parent = body
    assert kit.position(pop_in(body, first), 60)[2] == pytest.approx(1.5, abs=0.003)


def test_a_concave_body_grows_unevenly():
    body = kit.add("Monkey", kit.made(bmesh.ops.create_monkey), (0, 0, 2), **RELEASE)
    assert heights(pop_in(body, (0.2, 1, 0.5)), 60)[0] == pytest.approx(0, abs=0.03)


@pytest.mark.parametrize("shape", ["BOX", "CYLINDER", "CONVEX"])
def test_an_animated_primitive_lifts_what_lies_on_it(scene, shape):
    pop_in(kit.box("Jack", size=2, type="KINEMATIC", shape=shape), (1, 1, 0.5), frames=(5, 45))
    load = kit.box("Load", (0, 0, 0.7), 0.4)
    assert kit.position(load, 60) == pytest.approx((0, 0, 1.2), abs=0.02)
    assert not scene.velora.problems


def test_a_body_goes_on_growing_after_its_release():
    body = pop_in(kit.box("Body", (0, 0, 2), **RELEASE), frames=(1, 40))
    assert heights(body, 60) == pytest.approx((0, 1), abs=0.003)
    assert not [each for each in kit.problems_of(body.name) if each.severity != "NOTICE"]


def cloner(is_grown_by_nodes):
    """Three cubes of 0.5 m at a height of 2 m."""
    tree = NodeTreeBuilder("Cloner")
    frame = tree.add("GeometryNodeInputSceneTime", output="Frame")
    ramp = tree.add("ShaderNodeMapRange", dict(enumerate((frame, 1, 11, 0, 1))))
    line = {"Count": 3, "Start Location": (0, 0, 2), "Offset": (2, 0, 0)}
    inputs = {
        "Points": tree.add("GeometryNodeMeshLine", line),
        "Instance": tree.add("GeometryNodeMeshCube", {"Size": (0.5,) * 3}),
        "Scale": ramp if is_grown_by_nodes else (1, 1, 1),
    }
    obj = kit.add("Cloner", bpy.data.meshes.new("Cloner"), **RELEASE)
    group = tree.finish(tree.add("GeometryNodeInstanceOnPoints", inputs))
    obj.modifiers.new("Cloner", "NODES").node_group = group
    return obj if is_grown_by_nodes else pop_in(obj, frames=(1, 11))


def instance_matrices(frame):
    kit.go(frame)
    shown = bpy.context.evaluated_depsgraph_get().object_instances
    return np.array([each.matrix_world.copy() for each in shown if each.is_instance])


@pytest.mark.parametrize("is_grown_by_nodes", [False, True])
@pytest.mark.parametrize("is_baked", [False, True])
def test_instances_are_seen_to_grow_and_land_at_their_full_size(is_grown_by_nodes, is_baked):
    cloner(is_grown_by_nodes)
    if is_baked:
        bpy.ops.velora.bake()
    assert instance_matrices(6)[:, 0, 0] == pytest.approx([0.5] * 3, abs=1e-5)
    landed = instance_matrices(60)
    assert landed[:, 0, 0] == pytest.approx([1] * 3, abs=1e-3)
    assert landed[:, :3, 3] == pytest.approx(np.array([(x, 0, 0.25) for x in (0, 2, 4)]), abs=0.005)


def test_instances_take_their_objects_locks():
    settings = cloner(is_grown_by_nodes=False).velora
    settings.lock_location, settings.initial_velocity = (False, False, True), (1, 0, 0)
    assert instance_matrices(36)[0, :3, 3] == pytest.approx((1, 0, 2), abs=1e-4)
