"""Jointed scenes, and measurements of them that do not rely on the engine's own."""

import math
from itertools import pairwise, product

import numpy as np

from velora_core import (
    BoxCollider,
    CapsuleCollider,
    ConeTwistJoint,
    DistanceJoint,
    GlueJoint,
    HingeJoint,
    JointDrive,
    Quat,
    RigidBody,
    SixDofJoint,
    SliderJoint,
    SphereCollider,
    TargetJoint,
    Vec3,
)

from .scenes import ball, crate, floor, world_with

X, Y, Z = Vec3(1, 0, 0), Vec3(0, 1, 0), Vec3(0, 0, 1)


def bar(start, end, radius=0.03, mass=1.0, trim=0.0, **options):
    """A capsule from one point to another, stopping `trim` short of each."""
    start, end = Vec3(*start), Vec3(*end)
    return RigidBody(
        position=start.lerp(end, 0.5),
        rotation=Quat.from_to(Y, end - start),
        collider=CapsuleCollider(radius, start.distance_to(end) - 2 * trim),
        mass=mass,
        **options,
    )


def add_chain(world, points, radius=0.03, load=0.0, mass=1.0, **options):
    """Links on ball joints, hung from the first point, with perhaps a heavy ball at the last."""
    links = []
    for start, end in pairwise(points):
        link = world.add(bar(start, end, radius, mass, trim=radius / 2, can_sleep=False))
        pair = (links[-1], link) if links else (link,)
        world.add(ConeTwistJoint(*pair, anchor=start, axis=end - start, **options))
        links.append(link)
    if load:
        reach = points[-1] - points[-2]
        weight = ball(*points[-1] + reach, radius=0.9 * reach.length(), mass=load)
        world.add(ConeTwistJoint(links[-1], world.add(weight), anchor=points[-1]))
        links.append(weight)
    return links


def line(count, pitch, angle=0.0, top=(0, 0, 0)):
    """Points going down from `top`, at `angle` from the vertical."""
    return [
        Vec3(math.sin(angle), -math.cos(angle), 0) * (pitch * i) + top for i in range(count + 1)
    ]


def gap(joint):
    a = joint.body_a.point_to_world(joint.frame_a.position)
    b = joint.frame_b.position
    return a.distance_to(b if joint.body_b is None else joint.body_b.point_to_world(b))


def gaps(world):
    return np.array([gap(joint) for joint in world.joints])


def period_of(times, values):
    """The period, from the upward zero crossings."""
    times, values = np.array(times), np.array(values)
    at = np.flatnonzero((values[:-1] < 0) & (values[1:] >= 0))
    crossings = times[at] + (times[at + 1] - times[at]) * values[at] / (values[at] - values[at + 1])
    return np.diff(crossings).mean()


def add_ragdoll(world, height=0.1, velocity=(0, 0, 0)):
    """Eleven parts and 70 kg, standing with its arms out."""

    def limb(start, end, radius, mass):
        at = Vec3(0, height, 0)
        return world.add(bar(at + start, at + end, radius, mass, velocity=velocity))

    def tie(kind, a, b, at, axis, **options):
        anchor = Vec3(0, height, 0) + at
        world.add(kind(a, b, anchor=anchor, axis=axis, collide_connected=False, **options))

    socket = {"swing_limit": (0.9, 0.6), "twist_limits": (-0.4, 0.4), "friction": 0.5}
    hips = limb((0, 0.85, 0), (0, 1.15, 0), 0.13, 14)
    chest = limb((0, 1.15, 0), (0, 1.5, 0), 0.14, 20)
    tie(ConeTwistJoint, hips, chest, (0, 1.15, 0), Y, **socket)
    head = limb((0, 1.52, 0), (0, 1.78, 0), 0.1, 5)
    tie(ConeTwistJoint, chest, head, (0, 1.51, 0), Y, **socket)
    for side in (-1, 1):
        thigh = limb((0.1 * side, 0.88, 0), (0.1 * side, 0.45, 0), 0.07, 8)
        shin = limb((0.1 * side, 0.45, 0), (0.1 * side, 0, 0), 0.05, 4)
        tie(ConeTwistJoint, hips, thigh, (0.1 * side, 0.88, 0), -Y, **socket)
        tie(HingeJoint, thigh, shin, (0.1 * side, 0.45, 0), X, limits=(0, 2.4), friction=0.5)
        arm = limb((0.18 * side, 1.42, 0), (0.48 * side, 1.42, 0), 0.045, 2)
        hand = limb((0.48 * side, 1.42, 0), (0.85 * side, 1.42, 0), 0.04, 1.5)
        tie(ConeTwistJoint, chest, arm, (0.18 * side, 1.42, 0), X * side, **socket)
        tie(HingeJoint, arm, hand, (0.48 * side, 1.42, 0), Y * side, limits=(0, 2.4), friction=0.2)


def add_cantilever(world, counts, strength, size=0.1):
    """A block that is glued to the world at x = 0."""
    pieces = add_block(world, counts, strength, size)
    for (column, *_), piece in pieces.items():
        if column == 0:
            at = piece.position - X * (size / 2)
            world.add(GlueJoint(piece, anchor=at, axis=-X, area=size * size, strength=strength))
    return pieces


def add_wall(world, columns, rows, strength, size=0.2):
    """Glued cubes of 2,400 kg/m3 in the xy plane, also glued to the world at y = 0."""
    glue = {"area": size * size, "strength": strength}
    bricks = {}
    for row in range(rows):
        for column in range(columns):
            at = Vec3(column - (columns - 1) / 2, row + 0.5, 0) * size
            cube = BoxCollider(size, size, size)
            brick = bricks[column, row] = RigidBody(position=at, collider=cube, density=2400)
            world.add(brick)
            under = bricks.get((column, row - 1))
            world.add(GlueJoint(brick, under, anchor=at - Y * (size / 2), axis=-Y, **glue))
            if column:
                beside = bricks[column - 1, row]
                world.add(GlueJoint(brick, beside, anchor=at - X * (size / 2), axis=-X, **glue))
    return list(bricks.values())


def workshop():
    """Every kind of joint, at work."""
    world = world_with(floor())
    add_chain(world, line(5, 0.3, 1.0, (-6, 4, 0)), load=200, swing_limit=0.8)
    add_ragdoll(world, 0.5, (1, 0, 2))
    wheel = world.add(crate(4, 2))
    world.add(HingeJoint(wheel, axis=Z, motor=JointDrive(target_velocity=20, max_force=100)))
    lift = world.add(crate(7, 2))
    spring = JointDrive(0.3, frequency=2, damping_ratio=0.1)
    world.add(SliderJoint(lift, axis=Y, limits=(-math.inf, 0.4), motor=spring, linear_friction=3))
    load = world.add(ball(7, 2, 2))
    world.add(DistanceJoint(lift, load, slack=True, compliance=1e-3, damping=2, name="bungee"))
    held = world.add(crate(10, 2))
    world.add(TargetJoint(held, anchor=(0.5, 0.5, 0), position=(10, 3, 1), max_force=500))
    rider = world.add(RigidBody(position=(10, 3.2, 0), collider=SphereCollider(0.3), mass=2))
    motions = {"linear": ("locked", (-0.1, 0.1), "locked"), "angular": ("locked", "free", "locked")}
    drives = (None, JointDrive(target_velocity=-15, damping=math.inf), None)
    world.add(SixDofJoint(held, rider, angular_drives=drives, break_force=5e4, **motions))
    foot, top = world.add(crate(-3, 0.5, 4)), world.add(crate(-3, 1.5, 4))
    world.add(GlueJoint(foot, top, anchor=(-3, 1, 4), axis=Y, area=1, strength=1e4))
    return world


def add_block(world, counts, strength, size, corner=(0, 0, 0)):
    """Glued cubes of 2,400 kg/m3, by their indices along x, y and z."""
    pieces = {}
    for index in product(*map(range, counts)):
        at = Vec3(*corner) + Vec3(*np.add(index, 0.5)) * size
        cube = RigidBody(position=at, collider=BoxCollider(size, size, size), density=2400)
        pieces[index] = world.add(cube)
        for axis in (X, Y, Z):
            if other := pieces.get(tuple(np.subtract(index, axis))):
                glue = {"anchor": at - axis * (size / 2), "area": size * size, "strength": strength}
                world.add(GlueJoint(other, cube, axis=axis, **glue))
    return pieces
