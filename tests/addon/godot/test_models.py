"""Models arrive where Blender shows them and move with their bodies, however they were built."""

import math

import bmesh
import bpy
import numpy as np
import pytest

from ..authoring.test_ragdolls import make
from ..simulation.test_vehicles import car
from ..support import fracturing as fr
from ..support import jointed, kit, playing, scattering
from ..support.levels import awkward_box, hidden_parents
from .project import needs_godot

pytestmark = needs_godot

NAMES = [
    "Wall-col",
    "Rock-colonly",
    "Front_wheel.001",
    "Cart-vehicle",
    "Secret-noimp",
    "Cash$rigid",
    "門 é",
    'a/b:c "d" %e @f',
    "a_b_c _d_ _e _f",
    "World",
    "Keyframes",
    "..",
]


def awkward():
    kit.floor()
    awkward_box()
    stretched = kit.empty("Stretched", (8, 0, 2))
    stretched.scale = (1, 3, 0.5)
    sheared = kit.box("Sheared", type="STATIC")
    sheared.parent, sheared.rotation_euler = stretched, (0.5, 0.2, 0.7)
    mirrored = kit.add("Mirrored", kit.box_mesh((1, 2, 1), (1, 0, 0)), (-5, 0, 1), "STATIC")
    mirrored.scale.x = -1.5
    mirrored.modifiers.new("Bevel", "BEVEL")
    arm = kit.empty("Arm", (0, 10, 1))
    kit.key(arm, "rotation_euler", {1: (0, 0, 0), 49: (0, 0, math.pi / 2)})
    kit.box("Carried", (3, 0, 0), type="NONE").parent = arm
    kit.box("Riding", (0, 0, 1), 0.4, "NONE").parent = kit.box("Sled", (0, -8, 4))
    kit.box("Zone", (5, 5, 1), type="TRIGGER")["room"] = "hall"
    wind = kit.empty("Wind", (0, 20, 5))
    kit.key(wind, "location", {1: (0, 20, 5), 49: (2, 20, 5)})
    kit.box("Cloud", (0, 0, 1), type="NONE", is_solid=False).parent = wind
    kit.empty("Spawn", (4, 8, 1.5))["enemy"] = "goblin"
    hero = playing.hero((-3, -3, 0))
    hero.rotation_euler.z, hero.scale = 1, (1.1, 1.1, 1.1)


def instances():
    kit.floor()
    places = scattering.lattice((3, 2, 1), 1.0, (0, 0, 2))
    scattering.scatter(places, scattering.prop(), "Rocks", scale=(1, 2))


def names():
    kit.floor()
    for row, name in enumerate(NAMES):
        body = kit.box(name, (0.5, 2 * row - 12, 3), (1, 0.2, 0.2), angular_drag=5)
        kit.box(f"Part of {name}", (0, 0, 0), 0.1, "NONE").parent = body
        jointed.joint("BALL", body, None, (0, 2 * row - 12, 3), f"Pin of {name}")


def centimeters():
    scene = bpy.context.scene
    scene.unit_settings.scale_length, scene.gravity = 0.01, (0, 0, -981)
    kit.box("Floor", (0, 0, -50), (4000, 4000, 100), "STATIC")
    cone = kit.made(bmesh.ops.create_cone, segments=5, radius1=50, radius2=30, depth=80, cap_ends=1)
    kit.add("Bucket", cone, (300, 0, 200), shape="CONVEX")
    arm = jointed.weight("Arm", (-250, 0, 300), 10, (80, 20, 20))
    spring = {"use_drive": True, "drive": "SPRING", "stiffness": 300, "damping": 40}
    jointed.joint("HINGE", arm, None, (-300, 0, 300), angular_z=spring).rotation_euler.x = 1.57
    lift = kit.box("Lift", (600, 0, 100), 100, "KINEMATIC")
    kit.key(lift, "location", {1: (600, 0, 100), 97: (600, 0, 500)})
    kit.empty("Hero").velora.type = "CHARACTER"


def tiny():
    kit.floor()
    for n in range(6):
        kit.box(f"Die {n}", (0.05 * n, 0, 0.3 + 0.4 * n), 0.016).rotation_euler = (n, 2 * n, 0)
    kit.floor().location = (50, 0, 4)
    kit.ball("Bullet", (51, 1, 7), 0.02, initial_velocity=(0, 0, -60))


def ragdoll():
    kit.floor()
    make(jointed.figure(with_skin=True))


def vehicle():
    bpy.context.view_layer.objects.active = car()


def fractured():
    fr.struck_wall()
    bpy.data.objects["Ball"].velora.density = 500
    fr.fracture(fr.block(1, (6, 0, 3)))


LEVELS = (awkward, instances, names, centimeters, tiny, ragdoll, vehicle, fractured, hidden_parents)


def bounds(name):
    points = kit.world_points(bpy.data.objects[name])
    return np.array([points.min(axis=0), points.max(axis=0)])


@pytest.mark.parametrize("name", ["Awkward", "Sheared", "Mirrored", "Carried", "Hero"])
def test_a_model_starts_where_blender_shows_it(project, name):
    awkward()
    kit.go(1)
    (box,) = project.play(awkward, "Jolt Physics", 0).boxes(name)
    assert box == pytest.approx(bounds(name), abs=1e-3)


def test_children_and_parents_move_their_models(project, engine):
    run = project.play(awkward, engine, 3)
    assert run.at("Carried") == pytest.approx((0, 13, 1), abs=1e-3)
    assert run.boxes("Sled")[:, 1, 2].max() == pytest.approx(1.7, abs=0.03)
    assert run.boxes("Awkward")[0, 0, 2] == pytest.approx(0, abs=0.03)


def test_what_is_not_solid_plays_its_animation_too(project):
    (box,) = project.play(awkward, "Jolt Physics", 3).boxes("Wind")
    assert box.mean(axis=0) == pytest.approx((2, 20, 6), abs=1e-3)


def test_markers_and_triggers_keep_their_properties(project):
    run = project.play(awkward, "Jolt Physics", 0)
    spawn, zone = run.nodes["Spawn"], run.nodes["Zone"]
    assert (spawn["class"], spawn["extras"]["enemy"]) == ("Marker3D", "goblin")
    assert run.at("Spawn") == pytest.approx((4, 8, 1.5))
    assert (zone["class"], zone["extras"]["room"], zone["boxes"]) == ("Area3D", "hall", [])


def test_each_instance_falls_with_its_own_mesh(project, engine):
    run = project.play(instances, engine, 3)
    for id in (f"Rocks[{n}]" for n in range(6)):
        (box,) = run.boxes(id)
        assert box.mean(axis=0) == pytest.approx(run.at(id), abs=1e-3)
        assert box[0, 2] == pytest.approx(0, abs=0.03)


def test_a_fractured_object_is_one_body_that_stays_glued_to_the_ground(project, engine):
    run = project.play(fractured, engine, 3)
    assert {id for id, node in run.nodes.items() if node["shapes"]} == {
        "Floor",
        "Ball",
        "Wall",
        "Block",
    }
    assert np.abs(run.path("Wall") - (0, 5, 1)).max() < 0.05
    assert run.at("Ball")[1] < 5
    assert len(run.boxes("Wall")) >= 40
    boxes = run.boxes("Block")
    corners = np.array([boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)])
    assert corners == pytest.approx(np.array([(5.5, -0.5, 0), (6.5, 0.5, 1)]), abs=0.03)


def test_the_children_of_a_hidden_body_follow_it(project, engine):
    run = project.play(hidden_parents, engine, 3)
    (box,) = run.boxes("Hull")
    assert box == pytest.approx(np.array([(3.8, -0.2, 0.3), (4.2, 0.2, 0.7)]), abs=0.03)
    assert [len(run.boxes(id)) for id in ("Coin", "Zone")] == [1, 1]


def test_any_name_stays_text(project, engine):
    run = project.play(names, engine, 4)
    for row, name in enumerate(NAMES):
        node = run.nodes[name]
        assert (node["class"], node["shapes"], len(node["boxes"])) == ("RigidBody3D", 1, 2), name
        assert run.at(name) == pytest.approx((0, 2 * row - 12, 2.5), abs=0.05), name
    # Godot allows no dots, and a few other marks, in a name.
    assert [run.nodes[name]["name"] for name in NAMES[:7]] == [
        name.replace(".", "_") for name in NAMES[:7]
    ]


def test_another_unit_becomes_meters(project, engine):
    run, wanted = (
        project.play(centimeters, engine, 3, [("W", 0, 9)]),
        project.in_velora(centimeters, 3),
    )
    for name in ("Bucket", "Arm", "Lift"):
        assert run.at(name) == pytest.approx(wanted.at(name), abs=0.03)
    assert np.ptp(run.boxes("Bucket")[0, :, 2]) == pytest.approx(0.8, abs=0.01)
    assert math.dist(run.at("Hero", 3), run.at("Hero", 2)) == pytest.approx(4, abs=0.01)


def test_small_and_fast_bodies_do_not_pass_through_a_plane(project, engine):
    """Godot lets bodies sink by up to 2 cm."""
    run = project.play(tiny, engine, 4)
    assert run.at("Bullet")[2] == pytest.approx(4.02, abs=0.021)
    assert [run.at(f"Die {n}")[2] for n in range(6)] == pytest.approx([0.008] * 6, abs=0.021)


def test_a_ragdoll_falls_in_one_piece_and_moves_its_bones(project, engine):
    run = project.play(ragdoll, engine, 5)
    parts = [id for id, node in run.nodes.items() if node["class"] == "RigidBody3D"]
    ends = np.array([run.at(id) for id in parts])
    assert len(parts) > 10
    assert -0.02 < ends[:, 2].min() < ends[:, 2].max() < 0.7
    assert np.linalg.norm(np.ptp(ends, axis=0)) < 2
    head = next(id for id in parts if "Head" in id)
    gaps = np.linalg.norm(run.path("Bone Head") - run.path(head), axis=1)
    assert gaps[-1] == pytest.approx(gaps[2], abs=0.01)


def test_a_vehicle_rests_as_modelled_and_is_driven_by_the_keys(project, engine):
    run = project.play(vehicle, engine, 2)
    vehicle()
    wheels = [obj.name for obj in bpy.data.objects if obj.velora.role == "WHEEL"]
    for name in wheels:
        assert run.boxes(name)[0] == pytest.approx(bounds(name), abs=0.03)
    run = project.play(vehicle, engine, 4, [("W", 0, 4), ("A", 2, 4)])
    assert run.at("Car", 2) == pytest.approx((0, -8, 0.7), abs=0.4)
    assert run.at("Car")[0] > 2
