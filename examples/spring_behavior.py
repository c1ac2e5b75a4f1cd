"""A behaviour: a damped spring holds a block by one corner."""

from dataclasses import dataclass

from velora_core import BoxCollider, RigidBody, Vec3, World


@dataclass
class Spring:
    anchor: Vec3  # in the world
    attachment: Vec3  # in the body's frame
    stiffness: float
    damping: float

    def fixed_update(self, body: RigidBody, dt: float, world: World) -> None:
        end = body.point_to_world(self.attachment)
        pull = (self.anchor - end) * self.stiffness - body.point_velocity(end) * self.damping
        body.apply_force(pull, end)


world = World(gravity=9.8)
block = world.add(RigidBody(position=(0, 4, 0), collider=BoxCollider(), mass=5, angular_drag=2))
spring = block.add_behavior(Spring(Vec3(0, 5, 0), Vec3(0.5, 0.5, 0.5), stiffness=120, damping=12))

while world.time < 30:
    world.step(1 / 60)

stretch = block.point_to_world(spring.attachment).distance_to(spring.anchor)
print(f"The spring is stretched by {stretch:.3f} m; m g / k is {5 * 9.8 / 120:.3f} m")
