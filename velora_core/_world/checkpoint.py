"""A running world's state, to restore in another world that was built the same way."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..kernel.bindings import behaviors
from .joint import Joint
from .kernel_behavior import KernelBehavior, binding_of
from .solver_state import restore_solver_state, save_solver_state
from .track import apply_key
from .world import World, context_of


def _kernel_behaviors(world: World) -> list[Any]:
    found = (each for body in world.bodies for each in body.behaviors)
    return [each for each in found if isinstance(each, KernelBehavior)]


class Checkpoint:
    """Unlike world JSON it holds no settings, so the other world's later keyframes may differ.

    It covers bodies, joints, fields, keyframes and activations. `first_joints` are all the joints
    that the world had before its first step.
    """

    def __init__(self, world: World, first_joints: Sequence[Joint]) -> None:
        simulation, bodies = context_of(world).simulation, world.bodies
        simulation.flush_edits()
        self._clock, self._types = simulation.clock(), [body.type for body in bodies]
        self._motion = np.hstack([world.poses(), world.velocities()])
        self._sleeping = world.sleeping().copy()
        self._is_broken = [joint.broken for joint in first_joints]
        self._solver = save_solver_state(context_of(world))
        self._states = [behaviors.state(*binding_of(each)) for each in _kernel_behaviors(world)]

    @property
    def nbytes(self) -> int:
        return sum(each.nbytes for each in (self._motion, self._sleeping, *self._solver.values()))

    def restore(self, world: World) -> None:
        """`world` must not have been stepped. Raises ValueError if it has other parts."""
        simulation, bodies = context_of(world).simulation, world.bodies
        simulation.set_clock(self._clock)
        for joint, is_broken in zip(world.joints, self._is_broken, strict=True):
            if is_broken:
                world.remove(joint)
        for track in world.tracks:
            key = int(np.searchsorted(track.times, self._clock["time"])) - 1
            apply_key(track, max(key, 0), 0.0)
        for body, kind, row in zip(bodies, self._types, self._motion.tolist(), strict=True):
            body.type = kind
            if kind != "static":
                body.set_pose(row[:3], row[3:7])
                body.velocity, body.angular_velocity = row[7:10], row[10:]
        for body, is_asleep in zip(bodies, self._sleeping.tolist(), strict=True):
            if body.type == "dynamic":
                body.sleep() if is_asleep else body.wake_up()
        for behavior, state in zip(_kernel_behaviors(world), self._states, strict=True):
            behaviors.set_state(*binding_of(behavior), state)
        restore_solver_state(context_of(world), self._solver)
