"""Concave bodies that work against each other on the Auto shape: gears, bearings and chains."""

import math

import bmesh
import bpy
import numpy as np
import pytest

import velora_core
from benchmarks import mechanisms, props
from benchmarks.decomposition import offsets
from velora_addon._export.axes import to_y_up
from velora_addon._reading.reader import read_timeline
from velora_addon._simulation.building.world import build_world

from ..support import bullet, kit
from ..support.jointed import joint
from .test_concave import mesh_of, shapes


def add(name, prop, location=(0, 0, 0), type="DYNAMIC", **settings):
    return kit.add(name, mesh_of(prop), location, type, density=7800, **settings)


def turns(names, last):
    """The radians that each object turns about z by the last frame, whole turns included."""
    matrices = kit.matrices(range(1, last + 1), names)
    angles = np.unwrap(np.arctan2(matrices[..., 1, 0], matrices[..., 0, 0]), axis=0)
    return angles[-1] - angles[0]


def gear_pair(driver, follower, distance, turn):
    first, second = add("Driver", driver), add("Follower", follower, (distance, 0, 0))
    second.rotation_euler.z = turn
    joint("HINGE", first, angular_z={"use_drive": True, "target_velocity": 2})
    joint("HINGE", second, location=second.location)
    return first, second


@pytest.mark.parametrize(
    ("teeth", "module", "options"),
    [(24, 0.02, {}), (24, 0.0005, {}), (24, 1, {}), (120, 0.02, {}), (24, 0.02, {"bore": 0.05})],
)
def test_gears_turn_in_the_ratio_of_their_teeth(scene, teeth, module, options):
    gears = mechanisms.gear(12, module), mechanisms.gear(teeth, module, **options)
    gear_pair(*gears, module * (12 + teeth) / 2, math.pi + math.pi / teeth)
    assert turns(["Driver", "Follower"], 49) == pytest.approx((4, -4 * 12 / teeth), rel=0.03)
    assert not scene.velora.problems


def test_bevelled_gears_with_an_uneven_scale_mesh():
    gears = mechanisms.gear(12, 0.02), mechanisms.gear(24, 0.02)
    for gear in gear_pair(*gears, 0.72, math.pi + math.pi / 24):
        gear.scale = (2, 2, 0.7)
        gear.modifiers.new("Weld", "WELD").merge_threshold = 1e-6
        gear.modifiers.new("Bevel", "BEVEL").width = 0.002
    assert turns(["Driver", "Follower"], 25) == pytest.approx((2, -1), rel=0.03)


def test_a_pinion_turns_an_internal_gear_the_same_way():
    gear_pair(mechanisms.gear(12, 0.02), mechanisms.internal_gear(36, 0.02), -0.24, 0)
    assert turns(["Driver", "Follower"], 37) == pytest.approx((3, 1), rel=0.03)


def test_a_pinion_moves_a_rack_at_its_pitch_speed():
    pinion = add("Pinion", mechanisms.gear(12, 0.02))
    rack = add("Rack", mechanisms.rack(20, 0.02), (0, -0.12, 0))
    joint("HINGE", pinion, angular_z={"use_drive": True, "target_velocity": 2})
    joint("SLIDER", rack, location=rack.location)
    assert kit.position(rack, 25)[0] == pytest.approx(2 * 0.12, rel=0.03)


def test_a_converted_ring_turns_on_a_shaft_with_3_mm_of_clearance(scene):
    scene.gravity = (0, -9.81, 0)
    exact = {"collision_shape": "MESH", "friction": 0, "use_margin": True, "collision_margin": 0}
    shaft = add("Shaft", props.lathe([(0, -1), (0.397, -1), (0.397, 1), (0, 1)], 32))
    section = [(0.4, -0.14), (0.8, -0.14), (0.8, 0.14), (0.4, 0.14), (0.4, -0.14)]
    ring = add("Ring", props.lathe(section, 32))
    bullet.rigid(shaft, "PASSIVE", **exact)
    bullet.rigid(ring, **exact)
    motor = {"use_motor_ang": True, "motor_ang_target_velocity": 1, "disable_collisions": False}
    bullet.constraint("MOTOR", shaft, ring, **motor).rotation_euler.y = math.pi / 2
    bpy.ops.velora.convert_rigid_bodies()
    assert abs(turns(["Ring"], 49)[0]) == pytest.approx(2, rel=0.15)
    assert np.linalg.norm(kit.position(ring)[:2]) < 0.004


def test_a_wheel_spins_on_a_thin_rod(scene):
    scene.gravity = (0, -9.81, 0)
    rod = props.lathe([(0, -1), (0.0196, -1), (0.0196, 1), (0, 1)], 32)
    add("Rod", rod, type="STATIC", friction=0)
    section = [(0.02, -0.05), (0.5, -0.05), (0.5, 0.05), (0.02, 0.05), (0.02, -0.05)]
    wheel = add("Wheel", props.lathe(section, 32), friction=0, initial_spin=(0, 0, 5))
    assert turns(["Wheel"], 25) == pytest.approx([5], rel=0.02)
    assert np.linalg.norm(kit.position(wheel)) < 0.0005


def chain(count, radius, load, tilt, stretch=0.0):
    """The centres of linked rings by frame, as a function of the frames.

    The first is static, the last weighs `load` of the others, and they start `tilt` below level.
    """
    mesh, names = mesh_of(mechanisms.link(radius, stretch)), []
    step = (1.475 * radius + stretch) * np.array([math.cos(tilt), 0, -math.sin(tilt)])
    for row in range(count):
        link = kit.add("Link", mesh, row * step, "DYNAMIC" if row else "STATIC", density=7800)
        link.rotation_euler = ((row + 1) % 2 * math.pi / 2, tilt, 0)
        names.append(link.name)
    link.velora.density *= load
    return lambda frames: kit.matrices(frames, names)[..., :3, 3]


@pytest.mark.parametrize("stretch", [0, 0.06])
@pytest.mark.parametrize("load", [1, 100])
def test_a_chain_hangs_still(load, stretch):
    centers = chain(12, 0.05, load, math.pi / 2, stretch)(range(48, 73))
    assert np.linalg.norm(np.diff(centers, axis=0), axis=2).max() < 1e-4
    assert centers[-1, -1, 2] / 11 == pytest.approx(-0.075 - stretch, abs=0.0025)


@pytest.mark.parametrize(("count", "radius", "load"), [(16, 0.01, 100), (6, 0.05, 100)])
def test_a_loaded_chain_swings_down_and_stays_linked(count, radius, load):
    centers = chain(count, radius, load, 0)(range(1, 19))
    assert centers[:, -1, 2].min() < -count * radius
    assert np.linalg.norm(np.diff(centers, axis=1), axis=2).max() < 2 * radius


@pytest.mark.parametrize("up", ["z", "y"])
@pytest.mark.parametrize("scale", [(1, 1, 1), (3, 3, 3), (1.6, 1, 1)])
def test_a_scaled_ring_keeps_its_surface_in_world_json(scene, scale, up):
    points, triangles = mechanisms.link(1)
    add("Ring", (points, triangles)).scale = scale
    description, points = read_timeline(scene), points * scale
    if up == "y":
        description, points = to_y_up(description), points[:, [0, 2, 1]] * (1, 1, -1)
    body = velora_core.world_from_json(build_world(description, up).world.to_json()).bodies[0]
    assert any(isinstance(each, velora_core.CapsuleCollider) for each in body.colliders)
    outside = offsets((points, triangles), [each.copy() for each in body.colliders], 0.1)
    wire = 0.5 * max(scale)
    assert outside.max() < 0.02 * wire
    assert np.percentile(outside, 2) > -0.1 * wire


def test_ornament_costs_no_parts():
    shape = bmesh.new()
    shape.from_mesh(kit.box_mesh())
    panels = list(shape.faces)
    bmesh.ops.inset_individual(shape, faces=panels, thickness=0.1)
    bmesh.ops.inset_individual(shape, faces=panels, depth=-0.04)
    shape.to_mesh(crate := bpy.data.meshes.new("Crate"))
    kit.add("Crate", crate)
    angles, radii = mechanisms.around(240), np.tile([1, 0.992], 120)
    rim = np.stack([radii * np.cos(angles), radii * np.sin(angles)], axis=1)
    add("Coin", mechanisms.loft([np.insert(rim, 2, z, axis=1) for z in (0, 0.15)], False))
    kit.add("Suzanne", kit.made(bmesh.ops.create_monkey))
    found = shapes()
    assert (found["Crate"].kind, found["Coin"].kind) == ("CONVEX", "CYLINDER")
    assert len(found["Suzanne"].parts) <= 24
