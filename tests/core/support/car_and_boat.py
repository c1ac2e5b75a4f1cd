"""The reference car and the reference boat, Y-up and facing +z."""

import math

from velora_core import (
    BoxCollider,
    Buoyancy,
    ConvexCollider,
    Foil,
    MassProperties,
    PlaneCollider,
    Polar,
    Quat,
    RigidBody,
    Vehicle,
    Water,
    Wheel,
    Wind,
    World,
)

G = 9.81


def run(world, seconds):
    for _ in range(round(seconds / world.fixed_step)):
        world.step_once()


def road(rate=120, slope=0.0):
    """A slope that falls towards +z."""
    world = World(gravity=G, fixed_step=1 / rate)
    world.add(PlaneCollider(rotation=Quat.from_axis_angle((1, 0, 0), slope)))
    return world


def car(world, scale=1.0, turn=Quat(), at=(0, 0, 0), **wheel):  # noqa: B008
    """The reference car. A smaller one is a scale model, which sags in proportion."""
    mass = 1200 * scale**3
    springs = 30_000 * scale**2, 2400 * scale**2.5
    wheels = [
        Wheel((x * scale, -0.2 * scale, z * scale), 0.32 * scale, 0.35 * scale, *springs, **wheel)
        for z in (1.3, -1.3)
        for x in (0.8, -0.8)
    ]
    shape = BoxCollider(1.75 * scale, 0.7 * scale, 4.1 * scale)
    place = turn.rotate((0, 0.772 * scale, 0)) + at
    body = world.add(RigidBody(position=place, rotation=turn, collider=shape, mass=mass))
    return body, body.add_behavior(Vehicle(wheels))


def control(vehicle, **values):
    for wheel in vehicle.wheels:
        for name, value in values.items():
            setattr(wheel, name, value)


def boat(world, wind=(0, 0, 0), heel=0.0, water=None):
    """8.5 m and 4.5 t, of which 1.8 t is ballast. Returns it, its sails and its rudder."""
    deck = [
        (x * side, 0.8, z)
        for x, z in ((0, 4.25), (1.1, 2), (1.4, 0), (1.1, -4.25))
        for side in (1, -1)
    ]
    hull = ConvexCollider(deck + [(0.6 * x, -0.6, 0.8 * z) for x, _, z in deck])
    ballast = BoxCollider(0.3, 0.4, 1.5).mass_properties(mass=1800).placed((0, -1.7, -0.4))
    weight = MassProperties.combine([hull.mass_properties(mass=2700), ballast])
    turn = Quat.from_axis_angle((0, 0, 1), heel)
    body = world.add(RigidBody(collider=hull, mass_properties=weight, rotation=turn))
    water, air = water or Water(density=1029), Wind(wind)
    body.add_behavior(Buoyancy(water, linear_drag=0.06))
    sails = [
        body.add_behavior(Foil(air, area, (0, 4, z - 1), Polar.sail(), pivot=(0, 4, z)))
        for area, z in ((14, 2.5), (16, 0))
    ]
    body.add_behavior(Foil(water, 2, (0, -1.2, 0), Polar.symmetric()))
    return body, sails, body.add_behavior(Foil(water, 0.65, (0, -0.9, -3.8), Polar.symmetric()))


def tilt(body):
    return math.degrees(body.vector_to_world((0, 1, 0)).angle_to((0, 1, 0)))
