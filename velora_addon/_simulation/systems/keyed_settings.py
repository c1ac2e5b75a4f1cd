"""Plays the keyframes on the settings of bodies, of joints and of the scene."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from velora_core import RigidBody

from ..._model import spatial
from ..._model.description import Body, Description, at_step
from ..._model.direction import BodyDirection
from ..._model.spatial import Array
from ..building.colliders import in_collider_axes, layer_options
from ..building.joints import changing_options
from .base import SCENE, BlenderOnlySystem, Context, StepTime


class KeyedSettingSystem(BlenderOnlySystem):
    """Applies the keyed gravity, and keyed scalar settings of bodies such as friction and mass."""

    feature = "keys on settings, on gravity or on Speed, and has the values of the first frame"

    def __init__(self, context: Context) -> None:
        self._world, self._gravity = context.world, context.description.direction.gravity
        self._rigids = [rigid for _, rigid in context.pairs]
        self._keyed = [
            (rigid, name, values)
            for _, rigid, direction in _directed(context)
            for name, values in direction.keyed.items()
        ]
        # A mask of the bodies that started asleep and have not been hit. A changed setting does not
        # wake them.
        self._dormant = np.array([body.physics.start_asleep for body, _ in context.pairs], bool)

    @staticmethod
    def users(description: Description) -> Iterator[str]:
        direction = description.direction
        if _varies(direction.gravity, direction.seconds):
            yield SCENE
        for body in description.bodies:
            if (own := direction.bodies.get(body.key)) and _varies(*own.keyed.values()):
                yield body.subject

    def pre_step(self, time: StepTime) -> None:
        if not self._keyed and self._gravity is None:
            return
        world, has_changed = self._world, False
        asleep = world.sleeping()[: len(self._rigids)]
        self._dormant &= asleep
        if self._gravity is not None:
            gravity = tuple(at_step(self._gravity, time.row).tolist())
            if gravity != tuple(world.gravity):
                world.gravity, has_changed = gravity, True
        for rigid, name, values in self._keyed:
            if (value := float(at_step(values, time.row))) != getattr(rigid, name):
                setattr(rigid, name, value)
                has_changed = True
        if has_changed:
            for index in np.flatnonzero(asleep & ~self._dormant):
                self._rigids[index].wake_up()
            for index in np.flatnonzero(self._dormant & ~world.sleeping()[: len(asleep)]):
                self._rigids[index].sleep()


class KeyedLayerSystem(BlenderOnlySystem):
    feature = "keys on collision layers, and has the layers of the first frame"

    def __init__(self, context: Context) -> None:
        self._keyed = [
            (body.physics, rigid, direction.keyed_layers)
            for body, rigid, direction in _directed(context)
            if direction.keyed_layers
        ]

    @staticmethod
    def users(description: Description) -> Iterator[str]:
        for body in description.bodies:
            own = description.direction.bodies.get(body.key)
            if own and _varies(*own.keyed_layers.values()):
                yield body.subject

    def pre_step(self, time: StepTime) -> None:
        for physics, rigid, columns in self._keyed:
            now: dict[str, Any] = {
                name: tuple(np.flatnonzero(at_step(flags, time.row)).tolist())
                for name, flags in columns.items()
            }
            options = layer_options(replace(physics, **now))
            for collider, name in product(rigid.colliders, options):
                if set(getattr(collider, name)) != set(options[name]):
                    setattr(collider, name, options[name])


class KeyedConveyorSystem(BlenderOnlySystem):
    feature = "keys on Surface Velocity, and has the velocity of the first frame"

    def __init__(self, context: Context) -> None:
        self._keyed = []
        for body, rigid, direction in _directed(context):
            if (velocities := direction.surface_velocity) is not None:
                if body.patch_of:  # a patch starts with the world's axes
                    velocities = spatial.rotate(body.path[0, 3:], velocities)
                self._keyed.append((rigid, velocities))

    @staticmethod
    def users(description: Description) -> Iterator[str]:
        for body in description.bodies:
            own = description.direction.bodies.get(body.key)
            if own and _varies(own.surface_velocity):
                yield body.subject

    def pre_step(self, time: StepTime) -> None:
        for rigid, velocities in self._keyed:
            for collider in rigid.colliders:
                wanted = in_collider_axes(at_step(velocities, time.row).tolist(), collider.rotation)
                if collider.surface_velocity != wanted:
                    collider.surface_velocity = wanted


class KeyedJointSystem(BlenderOnlySystem):
    feature = "keys on a joint's settings, and has the values of the first frame"

    def __init__(self, context: Context) -> None:
        self._meters, joints = context.world.meters_per_unit, context.built.connections.joints
        self._keyed = [(joint, made) for joint, made in joints if len(joint.settings) > 1]
        self._applied = {joint: joint.settings[0] for joint, _ in self._keyed}

    @staticmethod
    def users(description: Description) -> Iterator[str]:
        return (joint.name for joint in description.joints if len(joint.settings) > 1)

    def pre_step(self, time: StepTime) -> None:
        for joint, made in self._keyed:
            settings = joint.settings[min(time.row, len(joint.settings) - 1)]
            if settings is not self._applied[joint] and not made.broken:
                self._applied[joint] = settings
                for name, value in changing_options(joint.kind, settings, self._meters).items():
                    setattr(made, name, value)


def _directed(context: Context) -> Iterator[tuple[Body, RigidBody, BodyDirection]]:
    """Yield each body that has keyed or activation settings, with those settings.

    A patch of a deforming collider has the settings of the body that it is a part of.
    """
    directions = context.description.direction.bodies
    for body, rigid in context.pairs if directions else ():
        if own := directions.get(body.patch_of or body.key):
            yield body, rigid, own


def _varies(*samples: Array | None) -> bool:
    return any(each is not None and (each != each[0]).any() for each in samples)
