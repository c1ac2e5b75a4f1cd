"""Floors, shapes and measurements for the engine's tests. Y is up."""

import itertools
import math

import numpy as np

from velora_core import (
    BoxCollider,
    CapsuleCollider,
    ConeCollider,
    ConvexCollider,
    CylinderCollider,
    HeightfieldCollider,
    MeshCollider,
    PlaneCollider,
    Quat,
    RigidBody,
    SphereCollider,
    World,
)

G = 9.81
FLOORS = ("plane", "box", "mesh", "heightfield")
SHAPES = ("box", "plate", "sphere", "capsule", "cylinder", "cone", "hull", "compound")


def grid(cells, size, height=lambda x, z: 0 * x):
    line = np.linspace(-size / 2, size / 2, cells + 1)
    x, z = np.meshgrid(line, line, indexing="ij")
    corner = np.arange(x.size).reshape(x.shape)[:-1, :-1].reshape(-1, 1)
    quad = np.array([0, 1, cells + 2, 0, cells + 2, cells + 1])
    return np.stack([x, height(x, z), z], -1).reshape(-1, 3), (corner + quad).reshape(-1, 3)


def box_mesh(width, height, depth):
    """A box's triangles, wound outwards. The first two are its top."""
    corners = np.array(list(itertools.product((-0.5, 0.5), repeat=3))) * (width, height, depth)
    quads = [(2, 3, 7, 6), (0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (0, 2, 6, 4), (1, 5, 7, 3)]
    return corners, np.array([t for a, b, c, d in quads for t in ((a, b, c), (a, c, d))])


def floor(kind="box", slope=0.0, size=40.0, **options):
    """A floor whose surface passes through the origin, and falls towards +x by `slope` radians."""
    tilt = Quat.from_axis_angle((0, 0, 1), -slope)
    if kind == "plane":
        return PlaneCollider(rotation=tilt, **options)
    if kind == "mesh":
        return MeshCollider(*grid(100, size), rotation=tilt, **options)
    if kind == "heightfield":
        return HeightfieldCollider(np.zeros((101, 101)), size / 100, rotation=tilt, **options)
    return BoxCollider(size, 2, size, position=tilt.rotate((0, -1, 0)), rotation=tilt, **options)


def world_with(*items, hz=120, gravity=G, **settings):
    world = World(gravity, fixed_step=1 / hz, **settings)
    for item in items:
        world.add(item)
    return world


def crate(x=0.0, y=0.5, z=0.0, **options):
    return RigidBody(position=(x, y, z), collider=BoxCollider(1, 1, 1), **{"mass": 10, **options})


def ball(x=0.0, y=0.5, z=0.0, radius=0.5, **options):
    return RigidBody(position=(x, y, z), collider=SphereCollider(radius), **{"mass": 1, **options})


def shape(name, size=1.0, seed=0):
    """A collider that fits in a cube of about `size`."""
    rng = np.random.default_rng(seed)
    return {
        "box": lambda: BoxCollider(*rng.uniform(0.4, 0.8, 3) * size),
        "plate": lambda: BoxCollider(0.8 * size, 0.04 * size, 0.6 * size),
        "sphere": lambda: SphereCollider(0.3 * size),
        "capsule": lambda: CapsuleCollider(0.2 * size, size),
        "cylinder": lambda: CylinderCollider(0.3 * size, 0.6 * size),
        "cone": lambda: ConeCollider(0.35 * size, 0.7 * size),
        "hull": lambda: ConvexCollider(rng.uniform(-0.4, 0.4, (24, 3)) * size),
        "compound": lambda: [
            BoxCollider(0.8 * size, 0.15 * size, 0.4 * size),
            SphereCollider(0.15 * size, position=(0.3 * size, 0.2 * size, 0)),
        ],
    }[name]()


def any_rotation(rng):
    return rng.normal(size=4)


def steps(world, seconds):
    """Step through `seconds`, pausing after each step."""
    for _ in range(round(seconds / world.fixed_step)):
        world.step_once()
        yield world.time


def run(world, seconds):
    for _ in steps(world, seconds):
        pass


def run_until_asleep(world, seconds):
    """Returns whether every body fell asleep within that time."""
    return any(world.sleeping().all() for _ in steps(world, seconds))


def path(world, body, seconds):
    return np.array([body.position for _ in steps(world, seconds)])


def energy(world):
    return sum(
        body.kinetic_energy - body.mass * world.gravity.dot(body.center_of_mass)
        for body in world.bodies
        if body.type == "dynamic"
    )


def _reach(collider, direction):
    across, along = math.hypot(direction.x, direction.z), direction.y
    match collider.shape:
        case "box":
            return np.abs(direction) @ (collider.width, collider.height, collider.depth) / 2
        case "sphere":
            return collider.radius
        case "capsule":
            return collider.radius + abs(along) * (collider.height / 2 - collider.radius)
        case "cylinder":
            return collider.radius * across + abs(along) * collider.height / 2
        case "cone":
            return max(
                along * collider.height / 2, collider.radius * across - along * collider.height / 2
            )
        case "convex":
            return (collider.vertices @ direction).max()


def lowest(body):
    """The height of the body's lowest point, worked out apart from the engine."""
    return min(
        (body.position + body.rotation.rotate(part.position)).y
        - _reach(part, (body.rotation * part.rotation).inverse().rotate((0, -1, 0)))
        for part in body.colliders
    )


def tilt_degrees(body):
    """How far the body is tilted from lying on a face."""
    return math.degrees(math.acos(min(1, max(map(abs, body.rotation.inverse().rotate((0, 1, 0)))))))


def busy_world(count=60, seed=1):
    """Every shape, falling into a bowl with a paddle turning in it."""
    rng = np.random.default_rng(seed)
    world = world_with(MeshCollider(*grid(24, 8, lambda x, z: 0.15 * (x * x + z * z))), drag=0.05)
    paddle = BoxCollider(1.5, 0.4, 0.1)
    world.add(
        RigidBody(position=(0, 0.3, 0), collider=paddle, kinematic=True, angular_velocity=(0, 1, 0))
    )
    for i in range(count):
        world.add(
            RigidBody(
                position=(i % 4 - 1.5, 1.5 + i // 16, i // 4 % 4 - 1.5),
                rotation=any_rotation(rng),
                collider=shape(SHAPES[i % len(SHAPES)], 0.6, i),
                restitution=0.5 * (i % 3 == 0),
                density=20000 if i % 17 == 0 else 500,
            )
        )
    return world


def loop(segments, radius):
    """A ring of long flat strips around the z axis."""
    angles = np.arange(segments) * 2 * np.pi / segments
    rim = radius * np.stack([np.cos(angles), np.sin(angles)], -1)
    corners = [(x, y, z) for z in (-radius, radius) for x, y in rim]
    pairs = [(i, (i + 1) % segments) for i in range(segments)]
    strips = [(i, j, i + segments, j, j + segments, i + segments) for i, j in pairs]
    return MeshCollider(corners, np.ravel(strips), friction=0)
