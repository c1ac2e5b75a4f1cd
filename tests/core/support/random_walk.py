"""A seeded random walk that checks every step against the world's queries."""

import math

import numpy as np

from velora_core import CharacterController

from .scenes import steps


def wander(world, spots, seconds, seed):
    """Start afresh every 15 s, above one of `spots`. Returns the share of time on the ground."""
    rng = np.random.default_rng(seed)
    up = np.eye(3)["xyz".index(world.up)]
    lowest = (spots @ up).min() - 5
    player = world.add(CharacterController(step_height=0.3, slope_limit=45))
    grounded, respawn_at, unsupported = [], 0, 0

    def go(duration):
        nonlocal unsupported
        for _ in steps(world, duration):
            was, now = player.interpolated(0), player.position
            axis = up * (player.current_height / 2 - 0.3)
            place = f"at {was} after {world.time:.3f} s"
            assert not world.overlap_capsule(now - axis, now + axis, 0.2999, ignore=player), place
            if was != now:
                crossed = world.raycast_first(was, now - was, now.distance_to(was), ignore=player)
                assert not crossed, place
            grounded.append(player.is_grounded)
            hanging = not grounded[-1] and now.distance_to(was) < 0.05 * world.fixed_step
            unsupported = unsupported + world.fixed_step if hanging else 0
            assert unsupported < 1, f"hangs {place}"

    def gets_away():
        start = player.position
        for heading in range(12):
            player.set_intent_from_yaw(1, 0, heading * 5 * math.pi / 6)
            player.jump()
            go(0.5)
            if player.position.distance_to(start) > 0.3:
                return True
        return False

    while world.time < seconds:
        if world.time >= respawn_at or player.position @ up < lowest:
            player.crouch(False)
            player.teleport(_clear_place(world, player, spots, up, rng))
            respawn_at = world.time + 15
        start = player.position
        effort = rng.choice([0, 0.2, 1, 1, 1, 1])
        player.set_intent_from_yaw(effort, 0, rng.uniform(0, 7), rng.random() < 0.3)
        player.crouch(rng.random() < 0.1)
        if rng.random() < 0.25:
            player.jump()
        go(rng.uniform(0.2, 1.5))
        if effort == 1 and player.position.distance_to(start) < 0.1:
            assert gets_away(), f"stuck at {start} after {world.time:.3f} s"
    return np.mean(grounded)


def _clear_place(world, player, spots, up, rng):
    while True:
        place = spots[rng.integers(len(spots))] + rng.normal(size=3) + up * 2
        if not world.overlap_capsule(place - up * 1.2, place + up * 1.2, 0.7, ignore=player):
            below = world.raycast_first(place, -up, 6, ignore=player)
            if below:
                return place
