"""A custom shape: a gutter that makes its triangles only where they are asked for."""

import math
from typing import Unpack

from velora_core import Box3, Collider, ColliderOptions, RigidBody, SphereCollider, World
from velora_core.extend import ColliderPose, TriangleVisitor, register_triangle_shape


class Gutter(Collider):
    """The lower half of a pipe along z."""

    shape = "gutter"
    strips = 33

    def __init__(self, radius: float, length: float, **options: Unpack[ColliderOptions]) -> None:
        super().__init__(**options)
        self.radius, self.length = radius, length

    def bounds_at(self, pose: ColliderPose) -> Box3:
        r, end = self.radius, self.length / 2
        return Box3((-r, -r, -end), (r, 0, end)).transformed(pose.position, pose.rotation)

    def for_each_triangle(self, pose: ColliderPose, region: Box3, visit: TriangleVisitor) -> None:
        for strip in range(self.strips):
            a, b, c, d = corners = [
                pose.to_world((-self.radius * math.cos(angle), -self.radius * math.sin(angle), z))
                for angle in (math.pi * strip / self.strips, math.pi * (strip + 1) / self.strips)
                for z in (-self.length / 2, self.length / 2)
            ]
            if region.intersects(Box3.from_points(corners)):
                visit(a, b, c)
                visit(c, b, d)


register_triangle_shape(Gutter, Gutter.for_each_triangle)

world = World()
world.add(Gutter(radius=2, length=10, position=(0, 2, 0)))
ball = world.add(RigidBody(position=(0.5, 1, 0), collider=SphereCollider(0.25), drag=3))

while not ball.is_sleeping:
    world.step(1 / 60)

hit = world.raycast_first((0, 5, 3), (0, -1, 0))
assert hit is not None
print(f"The ball rests at y = {ball.position.y:.2f}; a ray gives {hit.point.y + 0.25:.2f}")
