"""A plugin: air drag on every body, growing with the square of its speed."""

import math

from velora_core import Plugin, RigidBody, SphereCollider, World


class AirDrag(Plugin):
    def __init__(self, coefficient: float) -> None:
        self.coefficient = coefficient

    def apply_forces(self, world: World, dt: float) -> None:
        for body in world.bodies:
            if not body.is_sleeping:
                velocity = body.velocity
                body.apply_force(velocity * (-self.coefficient * velocity.length()))


world = World(gravity=9.8)
air = world.use(AirDrag(0.25))
diver = world.add(RigidBody(position=(0, 4000, 0), collider=SphereCollider(), mass=80))

while world.time < 40:
    world.step(1 / 60)

terminal = math.sqrt(diver.mass * 9.8 / air.coefficient)
print(f"The diver falls at {-diver.velocity.y:.2f} m/s; sqrt(m g / c) is {terminal:.2f} m/s")
