"""Instances that their nodes move, add and remove, and objects that appear and vanish."""

import bpy
import numpy as np
import pytest

from ..support import kit
from ..support.pouring import Cloner, causes, places, shown


@pytest.fixture(autouse=True)
def short_scene(scene):
    scene.frame_end = 48


@pytest.fixture(params=["live", "baked"])
def finish(request):
    return bpy.ops.velora.bake if request.param == "baked" else lambda: None


def test_instances_follow_their_nodes_until_release_and_leave_with_that_speed(scene, finish):
    scene.frame_end = 84
    kit.floor()
    tree = Cloner()
    height = tree.math("MULTIPLY_ADD", tree.frame, 0.1, 2)
    tree.make(tree.cubes(tree.row(4, 1, height), 0.3), use_release=True, release_frame=20)
    finish()
    for frame in (1, 10, 19.5):
        assert places(frame, "Cloner")[:, 2] == pytest.approx([2 + 0.1 * frame] * 4, abs=1e-5)
    assert places(32, "Cloner")[:, 2] == pytest.approx([4 + 1.2 - 9.81 / 8] * 4, abs=0.002)
    assert places(84, "Cloner")[:, 2] == pytest.approx([0.15] * 4, abs=0.002)
    assert not causes()


@pytest.mark.parametrize("first", [0, 10])
def test_later_instances_fall(scene, finish, first):
    scene.frame_end = 60
    kit.floor()
    tree = Cloner()
    tree.make(
        tree.cubes(
            tree.row(tree.math("MINIMUM", tree.math("SUBTRACT", tree.frame, first), 24), 0.5, 2),
            0.1,
        )
    )
    finish()
    ages = np.arange(10)[::-1] / 24
    assert places(first + 10, "Cloner")[:, 2] == pytest.approx(2 - 9.81 / 2 * ages**2, abs=0.002)
    assert places(60, "Cloner")[:, 2] == pytest.approx([0.05] * 24, abs=0.002)
    assert not causes()


@pytest.mark.parametrize("first_id", [0, 2_000_000_000])
def test_instances_are_matched_by_id_as_others_leave(finish, first_id):
    """Number n arrives at frame n and leaves at n + 6, so its index changes at every frame."""
    tree = Cloner()
    obj = tree.make(
        tree.cubes(
            tree.add(
                "GeometryNodeDeleteGeometry",
                {
                    0: tree.geometry,
                    1: tree.math(
                        "GREATER_THAN",
                        tree.math(
                            "ABSOLUTE", tree.math("SUBTRACT", tree.frame, tree.by_index(2.9, 1))
                        ),
                        3,
                    ),
                },
            )
        )
    )
    obj.data.from_pydata([(n, 0, 0) for n in range(30)], [], [])
    obj.data.attributes.new("id", "INT", "POINT").data.foreach_set(
        "value", first_id + np.arange(30)
    )
    finish()
    for frame in (20, 9):
        numbers = np.arange(frame - 5, frame + 1)
        expected = np.stack(
            [numbers, 0 * numbers, -9.81 / 2 * ((frame - numbers) / 24) ** 2], axis=1
        )
        assert places(frame, "Cloner") == pytest.approx(expected, abs=0.001)
    assert places(9.5, "Cloner")[:, 0] == pytest.approx(numbers)


def test_an_instance_that_leaves_stops_colliding_and_starts_afresh_when_it_returns(finish):
    kit.floor()
    tree = Cloner()
    count = tree.math(
        "GREATER_THAN", tree.math("ABSOLUTE", tree.math("SUBTRACT", tree.frame, 30)), 9.5
    )
    tree.make(tree.cubes(tree.row(count, 1, 1), 0.5))
    load = kit.box("Load", (0, 0, 1.4), 0.2)
    finish()
    assert kit.position(load, 20)[2] == pytest.approx(0.6, abs=0.002)
    assert kit.position(load, 39)[2] == pytest.approx(0.1, abs=0.002)
    assert places(46, "Cloner")[0, 2] == pytest.approx(1 - 9.81 / 32, abs=0.002)


def test_instances_with_one_id_stay_apart():
    tree = Cloner()
    points = tree.add(
        "GeometryNodeSetID",
        {0: tree.row(3, 1, tree.ramp((1, 2), (0, 1))), "ID": tree.math("ADD", 7, 0)},
    )
    tree.make(tree.cubes(points))
    assert places(25, "Cloner") == pytest.approx(
        np.array([(x, 0, -4.905) for x in range(3)]), abs=0.002
    )


def test_changing_instances_keep_their_shear_and_mirroring(scene):
    scene.use_gravity = False
    tree = Cloner()
    cubes = tree.cubes(tree.row(2, 3, 0), Rotation=(0.3, 0.5, 1), Scale=tree.ramp((1, 20), (1, 2)))
    obj = tree.make(cubes, type="NONE")
    obj.scale, obj.rotation_euler = (1, -2, 0.5), (1, 0.2, 0)
    expected = shown(13, "Cloner")
    obj.velora.type, obj.velora.initial_velocity = "DYNAMIC", (0, 0, 2)
    expected[:, 2, 3] += 1
    assert shown(13, "Cloner") == pytest.approx(expected, abs=1e-4)


def test_animated_instances_push_bodies():
    tree = Cloner()
    tree.make(
        tree.cubes(tree.row(1, 1, tree.ramp((5, 45), (0, 1))), 1),
        type="KINEMATIC",
        instances="SEPARATE",
    )
    assert kit.position(kit.box("Load", (0, 0, 0.6), 0.2), 35)[2] == pytest.approx(1.35, abs=0.002)


def test_a_mesh_that_changes_is_reported():
    tree = Cloner()
    shape = tree.add("GeometryNodeMeshCube", {"Size": tree.ramp((1, 9), (1, 2))})
    tree.make(tree.add("GeometryNodeInstanceOnPoints", {0: tree.row(2, 5, 0), "Instance": shape}))
    assert "change their meshes" in causes()


def is_drawn(obj, frame):
    kit.go(frame)
    assert obj.hide_render == obj.hide_viewport
    return any(
        each.object.original == obj
        for each in bpy.context.evaluated_depsgraph_get().object_instances
    )


def test_an_object_appears_and_starts_to_fall(finish):
    late = kit.box("Late", (0, 0, 5), use_appear=True, appear_frame=25)
    early = kit.box("Early", (0, 0, 6), 0.2)
    finish()
    assert [is_drawn(late, frame) for frame in (1, 24, 25)] == [False, False, True]
    assert kit.position(early)[2] == pytest.approx(6 - 4.905, abs=0.002)
    assert kit.position(late, 37)[2] == pytest.approx(5 - 9.81 / 8, abs=0.002)
    assert not bpy.context.scene.velora.is_bake_stale


@pytest.mark.parametrize("kind", ["static", "dynamic", "deforming"])
def test_what_lies_on_an_object_falls_when_that_vanishes(finish, kind):
    shelf = kit.box(
        "Shelf", type="DYNAMIC" if kind == "dynamic" else "STATIC", lock_location=(True,) * 3
    )
    shelf.velora.use_vanish, shelf.velora.vanish_frame = True, 25
    if kind == "deforming":
        kit.key(shelf, "scale", {1: (1, 1, 1), 25: (1, 1, 1), 48: (2, 1, 1)})
    load = kit.box("Load", (0, 0, 0.6), 0.2)
    finish()
    assert [is_drawn(shelf, frame) for frame in (24, 25)] == [True, False]
    assert kit.position(load, 37)[2] == pytest.approx(0.6 - 9.81 / 8, abs=0.002)


def test_a_joint_lets_go_when_its_base_vanishes():
    hook = kit.box("Hook", (0, 0, 2), use_vanish=True, vanish_frame=13, lock_location=(True,) * 3)
    joint = kit.empty("Joint", (0, 0, 2)).velora.joint
    joint.type, joint.body, joint.base = "BALL", kit.box("Load"), hook
    assert kit.position(joint.body, 25)[2] == pytest.approx(-9.81 / 8, abs=0.003)


def test_children_come_and_go_with_it_and_nothing_is_left_behind(tmp_path):
    parent, child, hidden = kit.box("Parent"), kit.box("Child", type="NONE"), kit.empty()
    child.parent = hidden.parent = parent
    hidden.hide_render = True
    parent.velora.use_appear, parent.velora.appear_frame = True, 10
    kit.save(tmp_path / "shot.blend")
    assert not is_drawn(child, 5)
    parent.velora.use_appear = False
    assert is_drawn(child, 5)
    assert (len(child.animation_data.drivers), hidden.hide_render) == (0, True)
    with kit.addon_absent():
        child = kit.reopen(tmp_path / "shot.blend").objects["Child"]
        assert [is_drawn(child, frame) for frame in (9, 10)] == [False, True]


def test_instances_from_a_simulation_zone_fall_from_their_births(scene):
    tree = Cloner()
    first, last = (tree.node(f"GeometryNodeSimulation{end}") for end in ("Input", "Output"))
    first.pair_with_output(last)
    point = tree.add("GeometryNodePoints", {"Position": tree.vector(tree.frame, 0, 20)})
    point = tree.add("GeometryNodeSetID", {0: point, "ID": tree.frame})
    joined = tree.add("GeometryNodeJoinGeometry", {0: [first.outputs["Geometry"], point]})
    tree.group.links.new(joined, last.inputs["Geometry"])
    keyed = tree.make(tree.cubes(last.outputs["Geometry"]))
    kit.key(keyed, "color", {1: (0, 0, 0, 1), 30: (1, 1, 1, 1)})
    kit.go(1)
    assert keyed.color[0] == 0
    for frame in range(2, 14):
        x, _, z = places(frame, "Cloner").T
        assert sorted(x.round()) == list(range(1, frame + 1))
        assert z == pytest.approx(20 - 9.81 / 2 * ((frame - x) / 24) ** 2, abs=0.002)
