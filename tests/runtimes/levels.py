"""Worlds that between them use everything that a level can hold."""

import numpy as np
from core.support import car_and_boat, linkages, scenes
from core.support.large_scene import crowded_world

import velora_core as velora


def fields():
    world = scenes.world_with(scenes.floor())
    for index in range(12):
        world.add(
            scenes.crate(2 * (index % 4), 2 + index // 4 * 2, index % 3, mass=5, id=f"c{index}")
        )
    for kind in ("force", "wind", "vortex", "turbulence", "drag", "harmonic", "magnetic"):
        options = {"strength": 4, "flow": 0.3, "noise": 0.5, "size": 2, "linear_drag": 0.2}
        world.add(velora.ForceField(kind, position=(1, 2, 3), falloff_power=0.7, **options))
    wall = velora.Absorber(*scenes.box_mesh(1, 6, 6), transmission=0.3)
    path = velora.Keyframes([0, 2], [(-5, 1, 0), (-3, 4, 1)])
    gust = world.add(velora.ForceField("force", strength=30, absorbers=[wall], keyframes=path))
    world.add(velora.ForceField("force", strength=-9, body=world.bodies[0]))
    for shape in ("surface", "points"):
        sites = velora.FieldSites(*scenes.box_mesh(1, 2, 3))
        world.add(velora.ForceField("force", strength=-2, shape=shape, sites=sites))
    world.add(velora.Track(gust, "strength", [0, 1, 2], [0, 40, 5], loop=True))
    world.add(velora.Track(world, "gravity", [0, 3], [(0, -9.8, 0), (2, -4, 0)]))
    world.add(velora.Track(world.bodies[1], "friction", [0, 2], [1, 0]))
    world.add(velora.Track(world.bodies[2], "mass", [0, 2], [1, 50]))
    return world


def platforms():
    world = scenes.world_with(scenes.floor())
    turns = [(0, 0, 0, 1), (0, 0.6, 0, 0.8), (0, 1, 0, 0)]

    def keyed(body, x):
        places = [(x, 1, 0), (x, 3, 2), (x, 1, 0)]
        world.add(body).add_behavior(velora.Keyframes([0, 1, 2], places, turns, loop=True))
        return body

    keyed(
        velora.RigidBody(
            collider=velora.BoxCollider(4, 0.2, 4), kinematic=True, position=(0, 1, 0)
        ),
        0,
    )
    world.add(scenes.crate(1, 1.7, 0))
    player = world.add(velora.CharacterController(position=(-1, 2.1, 0)))
    player.set_intent(0.3, 0.1)
    keyed(scenes.crate(6, 1), 6).add_behavior(velora.Activation(release_time=0.7, return_time=2))
    keyed(scenes.ball(9, 1), 9).add_behavior(velora.Follow(0.3))
    volume = velora.BoxCollider(3, 1, 3, trigger=True)
    gate = world.add(velora.RigidBody(collider=volume, static=True, position=(15, 2, 0)))
    world.add(scenes.ball(15, 5))
    waiting = world.add(scenes.crate(20, 4))
    waiting.add_behavior(velora.Activation(wait_for=gate, waits_for_other=True, velocity=(1, 2, 0)))
    return world


def game():
    """A character takes a key, is hit, crosses ice, opens a door, is launched and respawns."""

    def trigger(x, id=None, **settings):
        zone = velora.BoxCollider(0.5, 2, 6, trigger=True)
        body = world.add(velora.RigidBody(collider=zone, static=True, position=(x, 1, 0), id=id))
        body.add_behavior(velora.TriggerAction(**settings))

    world = scenes.world_with(velora.PlaneCollider(friction=0.2))
    door = world.add(scenes.crate(4.5, kinematic=True))
    door.add_behavior(velora.Keyframes([0, 0.2], [(4.5, 0.5, 0), (4.5, 3, 0)], is_paused=True))
    trigger(0.6, "key", is_collectible=True, is_checkpoint=True)
    trigger(3, target=door, playback="toggle", requires="key")
    trigger(5, launch_velocity=(4, 3, 0), reacts_to_bodies=True)
    trigger(8, respawns=True)
    world.add(scenes.ball(1.2, 0.5, -3, mass=40, velocity=(0, 0, 5)))
    world.add(velora.CharacterController(position=(0, 0.9, 0), push_strength=500)).set_intent(1, 0)
    return world


def car_on_hills():
    z, x = np.mgrid[:60, :60] * 2.0
    world = scenes.world_with(velora.HeightfieldCollider(0.2 * np.sin(x / 7) * np.cos(z / 9), 2.0))
    wheels = [
        velora.Wheel((side, -0.2, end), 0.32, 0.35, 30_000, 2400, is_steered=end > 0)
        for end in (1.3, -1.3)
        for side in (0.8, -0.8)
    ]
    shape = velora.BoxCollider(1.75, 0.7, 4.1)
    chassis = world.add(velora.RigidBody(collider=shape, mass=1200, position=(0, 1.2, 0), id="car"))
    vehicle = velora.Vehicle(wheels, driver=velora.Driver(throttle=1))
    chassis.add_behavior(vehicle)
    world.add(velora.Track(vehicle, "driver.steering", [0, 1, 2], [0, 0.6, -0.6]))
    world.add(scenes.crate(0, 1, 6, mass=20))
    return world


def boat():
    world = velora.World()
    sea = velora.Water(velora.Waves([(0.2, 14, 0.6), (0.1, 8, -0.5)]))
    car_and_boat.boat(world, wind=(5, 0, 1), water=sea)
    world.add(scenes.crate(8, 1, density=400)).add_behavior(velora.Buoyancy(sea))
    return world


def breaking():
    world = scenes.world_with(scenes.floor())
    bricks = linkages.add_wall(world, 8, 6, 3e5)
    linkages.add_block(world, (3, 3, 3), 2e5, 0.2, (2, 1, 0))
    world.add(scenes.ball(0, 0.8, 1, radius=0.2, mass=100, velocity=(0, 0, -8)))
    bricks[-1].glue_scale = 0
    zone = velora.BoxCollider(0.1, 1, 1, trigger=True)
    body = velora.RigidBody(
        position=(-1, 0.5, 0), velocity=(0.3, 0, 0), collider=zone, kinematic=True
    )
    world.add(body).add_behavior(velora.TriggerAction(weakening=0.999))
    return world


LEVELS = {
    "breaking": breaking,
    "crowd": crowded_world,
    "xpbd crowd": lambda: crowded_world(solver="xpbd"),
    "every shape": scenes.busy_world,
    "joints": linkages.workshop,
    "fields": fields,
    "platforms": platforms,
    "game": game,
    "car": car_on_hills,
    "boat": boat,
}
