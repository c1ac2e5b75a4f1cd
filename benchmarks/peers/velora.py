"""Velora at its defaults: 120 Hz with 4 substeps. Rolling resistance is 0, as the peers have none.

Pair friction is a geometric mean and pair restitution the larger, so values pass unchanged.
"""

from __future__ import annotations

import velora_core as velora

from .model import Array, Box, Boxes, Capsule, Cylinder, Hull, Mesh, Scene, Shape, Sphere


def _colliders(shape: Shape) -> list[velora.Collider]:
    match shape:
        case Box((x, y, z)):
            return [velora.BoxCollider(2 * x, 2 * y, 2 * z)]
        case Sphere(radius):
            return [velora.SphereCollider(radius)]
        case Capsule(radius, half_length):
            return [velora.CapsuleCollider(radius, 2 * (half_length + radius), axis="z")]
        case Cylinder(radius, half_length):
            return [velora.CylinderCollider(radius, 2 * half_length, axis="y")]
        case Boxes(parts):
            return [
                velora.BoxCollider(2 * box.half[0], 2 * box.half[1], 2 * box.half[2], position=at)
                for box, at in parts
            ]
        case Hull(points):
            return [velora.ConvexCollider(points)]
        case Mesh(vertices, triangles):
            return [velora.MeshCollider(vertices, triangles)]


class Simulation:
    version = f"Velora {velora.__version__}"
    rate = 120
    solver = "soft"

    def __init__(self, scene: Scene, threads: int) -> None:
        self.world = world = velora.World(
            scene.gravity,
            "z",
            scene.damping,
            fixed_step=1 / self.rate,
            threads=threads,
            solver=self.solver,
        )
        colliders = {shape: _colliders(shape) for shape in {body.shape for body in scene.bodies}}
        for body in scene.bodies:
            world.add(
                velora.RigidBody(
                    position=body.position,
                    rotation=body.rotation,
                    velocity=body.velocity,
                    collider=[each.copy() for each in colliders[body.shape]],
                    mass=body.mass or None,
                    static=not body.mass,
                    angular_drag=scene.damping,
                    can_sleep=scene.may_sleep,
                    friction=scene.friction,
                    restitution=scene.restitution,
                    rolling_resistance=0,
                )
            )
        bodies = world.bodies
        for joint in scene.joints:
            world.add(velora.ConeTwistJoint(bodies[joint.a], bodies[joint.b], anchor=joint.pivot))

    def advance(self, seconds: float) -> None:
        for _ in range(round(seconds * self.rate)):
            self.world.step_once()

    def positions(self) -> Array:
        return self.world.poses()[:, :3]
