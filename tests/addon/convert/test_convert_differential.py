"""Random scenes over Blender's rigid body settings, simulated by Blender and then by Velora.

Each has a body in flight, one on a slope and one on a constraint, among force fields. At every
frame of the first half second, each body must be within 2 cm plus 6% of the distance that it has
covered in Blender, and within 3 degrees plus 10% of its turn.

Left out is what docs/details/converting.md lists as different: margins, bounces, noise, and
the inertia of objects that are scaled up. VELORA_EXAMPLES multiplies the seeds.
"""

import math
import os
import random

import bmesh
import bpy
import numpy as np
import pytest
from mathutils import Matrix

from velora_addon._model import spatial

from ..support import kit
from ..support.bullet import assign, constraint, field, rigid

SEEDS = range(16 * int(os.environ.get("VELORA_EXAMPLES", "1")))
SECONDS = 0.5
DISTANCE_TOLERANCE, DISTANCE_SHARE = 0.02, 0.06
ANGLE_TOLERANCE, ANGLE_SHARE = math.radians(3), 0.1
SHAPES = ("BOX", "SPHERE", "CAPSULE", "CYLINDER", "CONE", "CONVEX_HULL", "MESH")
FIELDS = ("FORCE", "WIND", "VORTEX", "DRAG", "HARMONIC", "MAGNET", "LENNARDJ")
WEIGHTS = ("all", "gravity", "force", "wind", "vortex", "drag", "harmonic", "magnetic")
CONSTRAINTS = ("FIXED", "POINT", "HINGE", "SLIDER", "PISTON", "GENERIC", "GENERIC_SPRING", "MOTOR")


class Dice(random.Random):
    def chance(self, share):
        return self.random() < share

    def vector(self, reach):
        return np.array([self.uniform(-reach, reach) for _ in range(3)])

    def flags(self, share):
        return [self.chance(share) for _ in range(3)]


def collections(*numbers):
    return [number in numbers for number in range(20)]


def make_body(dice, name, mesh, location, collection, **settings):
    common = {
        "mass": dice.uniform(0.5, 5),
        "linear_damping": dice.choice((0, 0.04, 0.5, 0.9)),
        "angular_damping": dice.choice((0, 0.1, 0.8)),
        "collision_collections": collections(collection),
    }
    return rigid(kit.add(name, mesh, location, "NONE"), **common | settings)


def add_flier(dice, frames, is_thrown):
    """It touches nothing, so any shape, origin and scale will do."""
    shape = dice.choice(SHAPES)
    mesh = kit.box_mesh(0.5, dice.vector(0.15) * (shape in ("CONVEX_HULL", "MESH")))
    body = make_body(dice, "Flier", mesh, dice.vector(2), 1, collision_shape=shape)
    body.rotation_mode = dice.choice(("XYZ", "ZXY"))
    body.rotation_euler, body.scale = dice.vector(3), [dice.uniform(0.5, 2)] * 3
    if dice.chance(0.3):
        body.parent = assign(kit.empty("Parent", dice.vector(1)), rotation_euler=dice.vector(3))
    if is_thrown:
        throw(dice, body, frames)
    else:
        body.lock_location = dice.flags(0.3)
        body.rigid_body.use_deactivation = dice.chance(0.5)
        body.rigid_body.use_start_deactivated = dice.chance(0.5)
    if dice.chance(0.2):
        kit.key(body, "rigid_body.mass", {frames[2]: 1, frames[6]: 4})
    if dice.chance(0.2):
        # Both, since Blender gives a key on the first to the second as well.
        for name in ("linear_damping", "angular_damping"):
            kit.key(body, f"rigid_body.{name}", {frames[2]: 0, frames[6]: 0.95})
    return body


def throw(dice, body, frames):
    start, turn = np.array(body.location), np.array(body.rotation_euler)
    first, last = frames[dice.randint(0, 2)], frames[dice.randint(3, 5)]
    for frame, share in ((first, 0), (last, last - first)):
        body.location, body.rotation_euler = start + share * dice.vector(0.1), turn
        body.rotation_euler.z += share * dice.uniform(-0.1, 0.1)
        for path in ("location", "rotation_euler"):
            body.keyframe_insert(path, frame=frame)
    switches = {frames[0]: True, last + dice.randint(0, 1): False}
    if is_caught := dice.chance(0.3):
        switches |= {frames[8]: True, frames[10]: False}
    kit.key(body, "rigid_body.kinematic", switches)
    if not is_caught and dice.chance(0.4):
        kit.key(body, "rigid_body.enabled", {frames[0]: True, frames[7]: False, frames[9]: True})


def add_slider(dice, frames):
    """A slab that slides, or a ball that rolls, on a slope that may not hold it."""
    slope = Matrix.Translation((0, 0, -4)) @ Matrix.Rotation(dice.uniform(0.1, 0.6), 4, "Y")
    is_ball = dice.chance(0.3)
    ball = kit.made(bmesh.ops.create_uvsphere, u_segments=16, v_segments=8, radius=0.25)
    mesh = ball if is_ball else kit.box_mesh((1.5, 1.5, 0.5))
    shape = "SPHERE" if is_ball else dice.choice(("BOX", "CONVEX_HULL"))
    body = make_body(dice, "Slider", mesh, (0, 0, 0), 2, collision_shape=shape)
    body.matrix_world = slope @ Matrix.Translation((0, 0, 0.25))
    body.rigid_body.friction = dice.uniform(0, 1)
    body.lock_rotation = [dice.chance(0.2)] * 3
    if not is_ball and shape == "CONVEX_HULL" and dice.chance(0.5):
        assign(body.modifiers.new("Array", "ARRAY"), relative_offset_displace=(0, 0, -1))

    ground = kit.add("Slope", kit.box_mesh((30, 30, 1)), type="NONE")
    ground.matrix_world = slope @ Matrix.Translation((0, 0, -0.5))
    rigid(
        ground,
        dice.choice(("PASSIVE", "ACTIVE")),
        enabled=False,
        kinematic=dice.chance(0.3),
        collision_shape="BOX",
        friction=dice.uniform(0, 1),
        collision_collections=collections(*dice.choice(((2,), (2, 7), (2, 19), (7,)))),
    )
    # A slab keeps its contact points in Blender, and they keep the friction that they began with.
    if is_ball and dice.chance(0.5):
        kit.key(ground, "rigid_body.friction", {frames[3]: 1, frames[6]: 0})
    return body


def add_jointed(dice, frames):
    arm = spatial.normalized(dice.vector(1)) * dice.uniform(0.5, 1)
    mesh = kit.box_mesh(1.2 + dice.vector(0.4))
    body = make_body(dice, "Jointed", mesh, arm, 3, collision_shape=dice.choice(SHAPES))
    # A margin would add to the inertia.
    assign(body.rigid_body, use_margin=True, collision_margin=0)
    body.rotation_euler, body.scale = dice.vector(3), 1 - abs(dice.vector(0.7)) * dice.chance(0.5)
    mesh = kit.box_mesh(0.2) if dice.chance(0.7) else bpy.data.meshes.new("Nothing")
    anchor = kit.add("Anchor", mesh, (0, 0, 3), "NONE")
    rigid(anchor, "PASSIVE", collision_shape="BOX", collision_collections=collections(4))

    kind = dice.choice(CONSTRAINTS)
    # Blender pushes a free Object 1 without the lever arm to Object 2.
    is_one_way = kind in ("GENERIC_SPRING", "MOTOR")
    ends = (anchor, body) if is_one_way or dice.chance(0.7) else (body, anchor)
    joint = assign(constraint(kind, *ends), rotation_euler=dice.vector(3))
    settings = joint.rigid_body_constraint
    settings.disable_collisions, settings.enabled = dice.chance(0.5), dice.chance(0.9)
    if kind == "MOTOR":
        joint.location = arm
        settings.use_motor_lin, settings.use_motor_ang = dice.chance(0.7), dice.chance(0.7)
        for way in ("lin", "ang"):
            setattr(settings, f"motor_{way}_target_velocity", dice.uniform(-2, 2))
            setattr(settings, f"motor_{way}_max_impulse", dice.choice((0.1, 1, 100)))
    else:
        set_limits(dice, settings)
    if dice.chance(0.2):
        assign(settings, use_breaking=True, breaking_threshold=dice.choice((1e-4, 100)))
    elif dice.chance(0.2):
        kit.key(joint, "rigid_body_constraint.enabled", {frames[0]: True, frames[6]: False})
    return body


def set_limits(dice, settings):
    """A generic constraint turns about one axis, since the engines measure several differently."""
    is_generic, turning = settings.type.startswith("GENERIC"), dice.choice("xz")
    is_sliding = dice.chance(0.5)
    for way, axis in ((way, axis) for way in ("lin", "ang") for axis in "xyz"):
        limits = dice.choice(((0, 0), (-0.1, 0.2), (0.3, -0.3), None))
        if way == "ang" and dice.chance(0.4):
            limits = np.radians(dice.choice(((0, 360), (-180, 180), (340, 370), (-400, 400))))
        if is_generic and (is_sliding if way == "ang" else not is_sliding):
            limits = (0, 0)
        if is_generic and way == "ang" and axis != turning:
            limits = (0, 0)
        setattr(settings, f"use_limit_{way}_{axis}", limits is not None)
        for end, value in zip(("lower", "upper"), () if limits is None else limits, strict=False):
            setattr(settings, f"limit_{way}_{axis}_{end}", value)
        if way == "lin" and dice.chance(0.5):
            setattr(settings, f"use_spring_{axis}", True)
            setattr(settings, f"spring_stiffness_{axis}", dice.choice((5, 60, 300)))
            setattr(settings, f"spring_damping_{axis}", dice.uniform(0, 0.9))
    settings.spring_type = dice.choice(("SPRING1", "SPRING2"))


def add_field(dice):
    kind = dice.choice(FIELDS)
    obj = field(kind, dice.vector(3), dice.vector(3), flow=dice.choice((0, 1)))
    obj.scale = [dice.choice((1, 1, 2, -1)) for _ in range(3)]
    obj.hide_viewport = dice.chance(0.1)
    strength = {"DRAG": 0.05, "MAGNET": 2, "VORTEX": 3, "HARMONIC": 20}.get(kind, 60)
    assign(
        obj.field,
        strength=strength * dice.uniform(0 if kind in ("DRAG", "HARMONIC") else -1, 1),
        quadratic_drag=dice.uniform(0, 0.3 if kind == "HARMONIC" else 3),
        rest_length=dice.choice((0, 1)),
        shape=dice.choice(("POINT", "PLANE", "PLANE" if kind == "VORTEX" else "LINE")),
        falloff_type=dice.choice(("SPHERE", "TUBE", "CONE")),
        falloff_power=dice.choice((0, 0, 1, 2)),
        z_direction=dice.choice(("BOTH", "BOTH", "POSITIVE", "NEGATIVE")),
        use_min_distance=dice.chance(0.3),
        distance_min=1,
        use_max_distance=dice.chance(0.3),
        distance_max=6,
        apply_to_location=dice.chance(0.9),
    )


def build(scene, seed):
    """Returns the bodies and the frames to compare."""
    dice = Dice(seed)
    scene.render.fps, start = dice.choice((24, 25, 30, 60)), dice.choice((1, 1, 1, 4))
    speed = dice.choice((1, 1, 0.5))
    frames = range(start, start + round(SECONDS * scene.render.fps / speed) + 1)
    scene.frame_start, scene.frame_end = dice.choice((1, start, start + 2)), frames[-1]
    scene.gravity, scene.use_gravity = (*dice.vector(1)[:2], -9.81), dice.chance(0.9)
    scene.unit_settings.scale_length = dice.choice((1, 1, 0.5))
    # Blender adds up a field's forces on a held body, and applies them all at its release.
    field_count = dice.choice((0, 0, 1, 2))
    flier = add_flier(dice, frames, is_thrown=not field_count)
    bodies = [flier, add_slider(dice, frames), add_jointed(dice, frames)]
    for _ in range(field_count):
        add_field(dice)
    world = assign(
        scene.rigidbody_world,
        time_scale=speed,
        substeps_per_frame=dice.choice((10, 20)),
        solver_iterations=dice.choice((10, 50)),
        use_split_impulse=dice.chance(0.3),
    )
    world.point_cache.frame_start = start
    for name in WEIGHTS:
        setattr(world.effector_weights, name, dice.choice((1, 1, 1, 0.5)))
    if dice.chance(0.2):
        kit.key(scene, "rigidbody_world.effector_weights.gravity", {frames[1]: 0.7, frames[5]: 1})
    if dice.chance(0.1):
        world.collection.objects.unlink(bodies[0])
    return bodies, frames


def poses(bodies, frames):
    return spatial.pose_of(kit.matrices(frames, [body.name for body in bodies]))


def separation(first, second):
    """The distances and the angles between poses."""
    turns = spatial.multiply(first[..., 3:], spatial.inverse(second[..., 3:]))
    offsets = first[..., :3] - second[..., :3], spatial.rotation_vector(turns)
    return np.stack([np.linalg.norm(each, axis=-1) for each in offsets], axis=-1)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_scene_moves_as_in_blender(scene, seed):
    bodies, frames = build(scene, seed)
    theirs = poses(bodies, frames)
    bpy.ops.velora.convert_rigid_bodies()
    ours = poses(bodies, frames)
    assert not [each for each in scene.velora.problems if each.severity != "NOTICE"]
    covered = np.cumsum(separation(theirs[1:], theirs[:-1]), axis=0)
    allowed = (DISTANCE_TOLERANCE, ANGLE_TOLERANCE) + covered * (DISTANCE_SHARE, ANGLE_SHARE)
    shares = (separation(theirs[1:], ours[1:]) / allowed).max(axis=(0, 2))
    worst = {body.name: round(float(share), 2) for body, share in zip(bodies, shares, strict=True)}
    assert shares.max() <= 1, worst
