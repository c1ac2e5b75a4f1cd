"""A level does in the engine what its scene does in Blender, and marks places for a game."""

import json
import math
from importlib.resources import files

import bpy
import jsonschema
import pytest

from velora_addon._export.level import export_level
from velora_addon._importing.bodies import is_close
from velora_addon._importing.importer import import_level
from velora_core import load_world

from ..support import jointed, kit

FRAMES = (13, 25, 37, 49)


def subject(**settings):
    return kit.box("Subject", (0, 0, 3), **settings)


def sliding(**settings):
    kit.floor()
    return kit.box("Subject", (0, 0, 0.5), initial_velocity=(4, 0, 0), **settings)


def field(kind, **settings):
    bpy.ops.object.effector_add(type=kind, location=(1, -2, 1), rotation=(0.3, 1.2, 0.5))
    for name, value in settings.items():
        setattr(bpy.context.object.field, name, value)
    return bpy.context.object


def blown():
    subject(use_mass=True, mass=1, gravity_scale=0)
    kit.key(field("WIND"), "field.strength", {1: 0, 30: 5})


def stirred():
    subject(use_mass=True, mass=1, gravity_scale=0)
    field("TURBULENCE", strength=20, size=3)
    kit.key(field("VORTEX"), "location", {1: (0, 0, 0), 49: (2, 1, 0)})


def released():
    obj = subject(use_release=True, release_frame=25)
    kit.key(obj, "location", {1: (0, 0, 3), 49: (4, 1, 3)})


def following():
    obj = subject()
    obj.velora.direction.follow_strength = 0.1
    kit.key(obj, "location", {1: (0, 0, 3), 49: (3, 1, 4)})


def waiting():
    cue = kit.box("Cue", type="TRIGGER")
    kit.key(cue, "location", {1: (-5.01, 0, 3), 49: (3, 0, 3)})
    direction = subject().velora.direction
    direction.wake_trigger, direction.wake_when = cue, "TOUCHED"


def with_keyed_friction():
    kit.key(sliding(), "velora.friction", {1: 0.0, 20: 0.4})


def with_keyed_layers():
    on, off = ([layer == number for layer in range(32)] for number in (0, 1))
    kit.key(sliding(), "velora.collides_with", {1: on, 20: off})


def with_keyed_belt():
    sliding()
    kit.key(bpy.data.objects["Floor"], "velora.surface_velocity", {1: (0, 0, 0), 20: (1, 2, 0)})


def with_keyed_joint():
    joint = jointed.joint("HINGE", subject(), name="Hinge")
    kit.key(joint, "velora.joint.enabled", {1: True, 20: False})


def with_keyed_gravity():
    subject()
    kit.key(bpy.context.scene, "gravity", {1: (0, 0, -9.81), 20: (1, 2, 0)})


# Each with what a glTF export says that it cannot hold.
SHOTS = {
    blown: "force fields",
    stirred: "force fields",
    released: "Release At",
    following: "Follow Animation",
    waiting: "Release At or Wait For",
    with_keyed_friction: "keys on settings",
    with_keyed_layers: "keys on settings",
    with_keyed_belt: "keys on settings",
    with_keyed_joint: "keys on settings",
    with_keyed_gravity: "keys on gravity",
}


@pytest.fixture
def exported(scene, tmp_path):
    def export():
        path = tmp_path / "level.json"
        assert not [each for each in export_level(scene, path) if "cannot hold" in each.cause]
        schema = json.loads(files("velora_core").joinpath("world.schema.json").read_text())
        jsonschema.validate(json.loads(path.read_text()), schema)
        return load_world(path)

    return export


def body_of(world, id):
    return next(body for body in world.bodies if body.id == id)


def run_to(world, frame):
    while world.time < (frame - 1) / 24 - 1e-6:
        world.step_once()


@pytest.mark.parametrize("build", SHOTS, ids=lambda build: build.__name__)
def test_a_level_moves_as_the_bake_does(scene, exported, build):
    scene.frame_end = 60
    build()
    world = exported()
    bpy.ops.velora.bake()
    for frame in FRAMES:
        run_to(world, frame)
        x, y, z = kit.position(bpy.data.objects["Subject"], frame)
        assert body_of(world, "Subject").position == pytest.approx((x, z, -y), abs=1e-3)
    assert math.dist((x, y, z), (0, 0, 3)) > 0.5


@pytest.mark.parametrize("build", SHOTS, ids=lambda build: build.__name__)
def test_importing_an_unchanged_level_changes_nothing(scene, exported, tmp_path, build):
    build()
    before = exported().to_json()
    assert not import_level(bpy.context, tmp_path / "level.json").problems
    assert exported().to_json() == before


@pytest.mark.parametrize("build", SHOTS, ids=lambda build: build.__name__)
def test_an_import_into_an_empty_scene_names_what_it_leaves_out(scene, exported, tmp_path, build):
    build()
    exported()
    bpy.data.batch_remove(bpy.data.objects)
    scene.animation_data_clear()
    problems = import_level(bpy.context, tmp_path / "level.json").problems
    assert any("not imported" in problem.cause for problem in problems)


def test_an_import_creates_and_moves_markers(exported, tmp_path):
    kit.floor()
    kit.empty("Spawn", (4, 8, 1.5))["enemy"] = "goblin"
    kit.empty("Exit", (1, 2, 3)).rotation_euler.z = 1
    before = exported().to_json()["markers"]
    bpy.data.objects.remove(bpy.data.objects["Spawn"])
    bpy.data.objects["Exit"].location.x = 9
    result = import_level(bpy.context, tmp_path / "level.json")
    assert (result.created, result.updated, result.problems) == ({"Spawn"}, {"Exit"}, [])
    assert is_close(exported().to_json()["markers"], before)


def test_an_untyped_lift_carries_a_crate_and_loops_over_the_frame_range(scene, exported):
    scene.frame_end = 96
    lift = kit.box("Lift", (0, 0, -0.1), (3, 3, 0.2), type="NONE")
    kit.key(lift, "location", {1: (0, 0, -0.1), 25: (0, 0, 0.9), 49: (0, 0, -0.1)})
    kit.box("Crate", (0, 0, 0.5))
    world = exported()
    for frame, height in ((13, 0.5), (73, 0), (96 + 13, 0.5)):
        run_to(world, frame)
        assert body_of(world, "Crate").position.y == pytest.approx(0.5 + height, abs=1e-3)


def bevelled(zone):
    zone.modifiers.new("Bevel", "BEVEL").width = 0.2


def opened(zone):
    kit.without_top(zone.data)


@pytest.mark.parametrize("shape", ["AUTO", "MESH"])
@pytest.mark.parametrize("change", [bevelled, opened])
def test_a_trigger_is_a_volume_whatever_its_mesh(exported, change, shape):
    change(kit.box("Zone", (0, 0, 2), (6, 6, 4), type="TRIGGER", shape=shape))
    kit.box("Visitor", (0, 0, 2), gravity_scale=0)
    world = exported()
    run_to(world, 2)
    inside = [each for zone in body_of(world, "Zone").colliders for each in world.in_trigger(zone)]
    assert body_of(world, "Visitor").collider in inside


def test_an_empty_is_a_marker_with_its_pose_and_properties(exported):
    kit.floor()
    spawn = kit.empty("Spawn", (4, 8, 1.5))
    spawn.parent, spawn["enemy"] = kit.empty(".Hidden", (1, 0, 0)), "goblin"
    spawn.rotation_euler.z = math.pi / 2
    (marker,) = exported().markers
    assert (marker.id, marker.extras) == ("Spawn", {"enemy": "goblin"})
    assert marker.position == pytest.approx((5, 1.5, -8))
    assert marker.rotation.rotate((1, 0, 0)) == pytest.approx((0, 0, -1), abs=1e-6)


def test_a_level_has_the_players_facing(exported):
    kit.floor()
    hero = kit.box("Hero", (0, 0, 0.9), (0.5, 0.5, 1.8), type="CHARACTER")
    before = exported().characters[0].yaw
    hero.rotation_euler.z = 1
    assert (exported().characters[0].yaw - before) % math.tau == pytest.approx(1)


def test_a_reference_to_an_object_is_its_id_also_after_a_rename(exported):
    door, spawn = kit.box("Door", (5, 0, 1), type="STATIC"), kit.empty("Spawn")
    switch = kit.box("Switch", (3, 0, 1), type="TRIGGER")
    switch["opens"], switch["then"] = door, {"go_to": spawn}
    exported()
    door.name, spawn.name = "Gate", "Start"
    world = exported()
    assert body_of(world, "Switch").extras == {"opens": "Door", "then": {"go_to": "Spawn"}}
    assert (body_of(world, "Door").name, world.markers[0].id) == ("Gate", "Spawn")
