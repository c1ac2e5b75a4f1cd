"""Queries and events: pick a crate with a ray, shoot it off a shelf, and count what falls."""

from velora_core import BoxCollider, CollisionEvent, RigidBody, SphereCollider, Vec3, World

world = World()
world.add(BoxCollider(6, 0.2, 0.6, position=(0, 1, -8), owner="shelf"))
pit = world.add(BoxCollider(200, 1, 200, position=(0, -3, 0), trigger=True))
crates = world.add_instances(
    [(x, 1.35, -8) for x in range(-2, 3)],
    collider=BoxCollider(0.5, 0.5, 0.5, owner="crate"),
    mass=2,
)
fallen: list[RigidBody] = []


def swallow(event: CollisionEvent) -> None:
    if event.other_body is not None:
        world.remove(event.other_body)
        if event.owner == "crate":
            fallen.append(event.other_body)


pit.signals.on_trigger_enter.connect(swallow)

eye, shots = Vec3(0, 1.4, 0), 0
for crate in crates[::2]:
    aim = (crate.position - eye).normalized()
    if (hit := world.raycast_first(eye, aim)) and hit.owner == "crate":
        world.add(RigidBody(position=eye, velocity=aim * 80, collider=SphereCollider(0.05), mass=1))
        shots += 1
    for _ in range(120):
        world.step(1 / 60)

print(f"The pit took {len(fallen)} crates from {shots} shots")
