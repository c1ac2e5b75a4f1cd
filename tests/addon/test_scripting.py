"""`velora_addon.scripting`."""

import re

import bpy
import numpy as np
import pytest

import velora_core as core
from velora_addon import scripting
from velora_addon._simulation.setups import SETUPS
from velora_core import backends, conformance, extend

from .support import kit


@pytest.fixture(autouse=True)
def no_setups():
    yield
    SETUPS.clear()


class Thruster:
    def fixed_update(self, body, dt, world):
        body.apply_force((2 * body.mass, 0, 0))


def thrust(world):
    scripting.body_of(world, "Box").add_behavior(Thruster())


def test_a_behaviour_acts_in_the_preview_and_the_bake_until_it_is_removed(scene):
    scene.frame_end = 25
    cube = kit.box()
    assert kit.position(cube, 25)[0] == 0
    scripting.add_setup(thrust)
    scripting.add_setup(thrust)
    assert kit.position(cube)[0] == pytest.approx(1, abs=0.003)
    bpy.ops.velora.bake()
    scripting.remove_setup(thrust)
    assert kit.position(cube, 25)[0] == pytest.approx(1, abs=0.003)
    bpy.ops.velora.clear_bake()
    assert kit.position(cube, 25)[0] == 0


@pytest.mark.parametrize(
    ("hook", "cause"),
    [
        (lambda world: 1 / (12 - world.step_count), "ZeroDivisionError"),
        (lambda world: world.remove(world.bodies[0]), "was removed"),
    ],
)
def test_a_failing_script_is_a_problem_and_stops_the_bake(scene, hook, cause):
    class Plugin:
        def after_step(self, world, dt):
            hook(world)

    kit.box()
    scripting.add_setup(lambda world: world.use(Plugin()))
    kit.go(10)
    assert cause in scene.velora.problems[0].cause
    with pytest.raises(RuntimeError, match=cause):
        bpy.ops.velora.bake()


class Meddler:
    def fixed_update(self, body, dt, world):
        body.apply_force("up")


class Remover:
    def after_step(self, world, dt):
        world.remove(world.bodies[0])


def misnames(world):
    scripting.body_of(world, "Nobody")


def removes(world):
    world.remove(world.bodies[0])


def removes_later(world):
    world.use(Remover())


def meddles(world):
    world.bodies[0].add_behavior(Meddler())


@pytest.mark.parametrize(
    ("setup", "culprit", "offset", "cause"),
    [
        (misnames, misnames, 1, "is no body"),
        (meddles, Meddler.fixed_update, 1, "force must be"),
        (removes, removes, 0, '"Box" was removed'),
        (removes_later, removes_later, 0, '"Box" was removed'),
    ],
)
def test_the_problem_of_a_failing_script_points_into_it(scene, setup, culprit, offset, cause):
    kit.box()
    scripting.add_setup(setup)
    (problem,) = scene.velora.problems
    assert cause in problem.cause
    assert problem.fix.endswith(f"{__file__}, line {culprit.__code__.co_firstlineno + offset}.")


def test_a_script_may_add_a_body_that_overlaps_one_of_the_scene(scene):
    scene.use_gravity = False
    cube = kit.box()
    scripting.add_setup(lambda world: world.add(core.BoxCollider(4, 4, 1, position=(0, 0, -0.8))))
    # An overlap oozes apart at 0.2 m/s for this size, so 0.2 m takes 24 frames.
    assert kit.position(cube, 48)[2] == pytest.approx(0.2, abs=1e-3)
    assert not scene.velora.problems


def test_the_world_at_a_frame_answers_queries_and_is_the_callers_own(scene):
    cube = kit.box(location=(0, 0, 10))
    assert scripting.world_at(scene, 1).step_count == 0
    world = scene.velora.scripting.world_at(scene, 25)
    hit = world.raycast_first((0, 0, 0), (0, 0, 1))
    assert hit.body is scripting.body_of(world, cube)
    hit.body.position = (9, 9, 9)
    assert hit.distance == pytest.approx(kit.position(cube, 25)[2] - 0.5, abs=1e-5)
    with pytest.raises(LookupError, match='"Nobody" is no body'):
        scripting.body_of(world, "Nobody")


def test_the_world_at_a_frame_is_what_a_stretched_timeline_shows(scene):
    cube = kit.box(location=(0, 0, 10))
    scene.render.frame_map_new = 200
    body = scripting.body_of(scripting.world_at(scene, 25), cube)
    assert body.position.z == pytest.approx(kit.position(cube, 25)[2], abs=1e-5)


def test_an_objects_geometry_has_its_children_modifiers_text_and_scale():
    root = kit.empty("Root", (5, 0, 0))
    root.rotation_euler, root.scale = (1, 2, 3), (2, 2, 2)
    assert scripting.geometry_of_object(root) is None
    cube = kit.box("Cube", (3, 0, 0), type="NONE")
    cube.parent, cube.scale = root, (1, -1, 1)
    cube.modifiers.new("Array", "ARRAY")
    positions, indices = scripting.geometry_of_object(root)
    a, b, c = positions[indices.T]
    assert (a * np.cross(b, c)).sum() / 6 == pytest.approx(16, rel=1e-5)
    assert positions.mean(axis=0) == pytest.approx((7, 0, 0), abs=1e-5)
    assert core.MeshCollider(*scripting.triangles_of(cube.data)).triangle_count == 12
    text = kit.add("Text", bpy.data.curves.new("Text", "FONT"), type="NONE")
    text.data.body = "I"
    assert len(scripting.geometry_of_object(text).indices) == 2


def test_an_object_follows_a_body_of_a_scripts_own_world():
    cube = kit.box(type="NONE")
    cube.parent, cube.scale = kit.empty("Parent", (1, 2, 3)), (2, 3, 4)
    body = core.RigidBody(position=(4, 5, 6), rotation=(0, 0, 0.6, 0.8))
    scripting.sync_object(cube, body)
    assert kit.matrix(cube) @ (1, 0, 0, 1) == pytest.approx((*body.point_to_world((2, 0, 0)), 1))
    assert cube.scale[:] == (2, 3, 4)


def test_a_drawing_holds_what_it_is_given():
    world, drawing = core.World(up="z"), scripting.Drawing()
    world.add(core.BoxCollider(2, 2, 2))
    assert drawing.ray(world, (0, 0, 5), (0, 0, -2), 10).distance == pytest.approx(4)
    assert drawing.segments[:2, :, 2].tolist() == [[5, 1], [1, -5]]
    drawing.clear()
    drawing.line((0, 0, 0), [(1, 0, 0), (0, 1, 0)], (1, 0, 0))
    assert drawing.segments.tolist() == [[[0, 0, 0], [1, 0, 0]], [[0, 0, 0], [0, 1, 0]]]
    assert drawing.colors.tolist() == [[1, 0, 0, 1]] * 2
    drawing.clear()
    drawing.collider(core.PlaneCollider(axis="z", position=(0, 0, 2)))
    assert drawing.segments.min(axis=(0, 1)).tolist() == [-10, -10, 2]
    assert drawing.segments.max(axis=(0, 1)).tolist() == [10, 10, 2]
    with pytest.raises(ValueError, match="end must be three finite numbers"):
        drawing.line((0, 0, 0), (1, 2))
    with pytest.raises(ValueError, match="color must be"):
        drawing.point((0, 0, 0), (1, 1))


@pytest.mark.parametrize("module", [scripting, backends, conformance, extend])
def test_a_public_module_shows_only_what_it_lists(module):
    assert {name for name in vars(module) if not name.startswith("_")} == set(module.__all__)


def test_the_manuals_examples_run():
    kit.floor()
    kit.box("Crate", (0, 0, 3))
    text = (kit.ROOT / "docs" / "reference" / "scripting.md").read_text(encoding="utf-8")
    examples, names = re.findall(r"```python\n(.*?)```", text, re.DOTALL), {}
    assert examples
    for example in examples:
        exec(example, names)
