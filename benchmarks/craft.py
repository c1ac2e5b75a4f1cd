"""Floating crates and cars against real time. Run it as `python -m benchmarks.craft`."""

import math
import time
from collections.abc import Callable

import numpy as np

import velora_core as velora

SECONDS = 10
Scene = tuple[velora.World, Callable[[], None]]


def crates(count: int = 100) -> Scene:
    """Dropped on four waves, close enough to bump. None ever sleeps."""
    world, random = velora.World(), np.random.default_rng(1)
    waves = [(0.4, 30, 0.0), (0.2, 14, 0.6), (0.1, 8, -0.5), (0.05, 5, 1.4)]
    sea = velora.Water(velora.Waves(waves))
    for index in range(count):
        crate = velora.RigidBody(
            collider=velora.BoxCollider(1, 1, 1),
            density=random.uniform(150, 800),
            position=(1.8 * (index % 10), 1, 1.8 * (index // 10)),
            rotation=random.normal(size=4),
        )
        world.add(crate).add_behavior(velora.Buoyancy(sea))
    return world, lambda: None


def cars(count: int = 20) -> Scene:
    """Weaving over hills, steered afresh at every step."""
    world = velora.World()
    z, x = np.mgrid[:200, :200] * 2.0
    world.add(velora.HeightfieldCollider(0.5 * np.sin(x / 7) * np.cos(z / 9), 2.0))
    steered = []
    for index in range(count):
        wheels = [
            velora.Wheel((side, -0.2, end), 0.32, 0.35, 30_000, 2400, drive_force=500)
            for end in (1.3, -1.3)
            for side in (0.8, -0.8)
        ]
        shape, place = velora.BoxCollider(1.75, 0.7, 4.1), (8 * index - 80, 1.5, -80)
        chassis = world.add(velora.RigidBody(collider=shape, mass=1200, position=place))
        chassis.add_behavior(velora.Vehicle(wheels))
        steered += wheels[:2]

    def steer() -> None:
        for wheel in steered:
            wheel.steer_angle = 0.08 * math.cos(world.time)

    return world, steer


def parked(count: int = 20) -> Scene:
    """The same cars, asleep with their brakes on."""
    world, _ = cars(count)
    for chassis in world.bodies:
        (car,) = (each for each in chassis.behaviors if isinstance(each, velora.Vehicle))
        for wheel in car.wheels:
            wheel.drive_force, wheel.brake_force = 0, 3000
    while not world.sleeping().all() and world.time < 60:
        world.step_once()
    return world, lambda: None


def step_seconds(world: velora.World, control: Callable[[], None]) -> float:
    """Of the processor's time, for a whole step with all its Python."""
    sleeping = world.sleeping().sum()
    steps, start = round(SECONDS / world.fixed_step), time.process_time()
    for _ in range(steps):
        control()
        world.step_once()
    assert world.sleeping().sum() == sleeping
    assert np.abs(world.poses()[:, 1]).max() < 3
    return (time.process_time() - start) / steps


if __name__ == "__main__":
    for make, count in (
        (crates, 1),
        (crates, 100),
        (cars, 1),
        (cars, 20),
        (parked, 1),
        (parked, 20),
    ):
        taken = step_seconds(*make(count))
        print(
            f"{count:3} {make.__name__:6} {taken * 1e3:6.3f} ms a step at 120 Hz, "
            f"{1 / 120 / taken:6.1f} times real time"
        )
