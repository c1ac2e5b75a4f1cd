"""Makes tracks of the keyframes on the settings of bodies, of joints and of the scene."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from velora_core import Collider, RigidBody

from ..._model import spatial
from ..._model.description import Body, Description, at_step
from ..._model.direction import BodyDirection
from ..._model.spatial import Array
from ..building.colliders import in_collider_axes, layer_options
from ..building.joints import changing_options
from .base import SCENE, BlenderOnlySystem, Context, LevelSystem, StepTime


class KeyedSettingSystem(LevelSystem):
    """The keyed gravity, and keyed scalar settings of bodies such as friction and mass."""

    def __init__(self, context: Context) -> None:
        if (gravity := context.description.direction.gravity) is not None:
            context.world.gravity = gravity[0]
            context.keys.add_track(context.world, "gravity", gravity)
        for body, rigid, direction in _directed(context):
            for name, values in direction.keyed.items():
                setattr(rigid, name, float(values[0]))
                context.keys.add_track(rigid, name, values)
            if direction.keyed and body.type == "dynamic" and body.physics.start_asleep:
                rigid.sleep()


class KeyedSpeedSystem(BlenderOnlySystem):
    """The driver gives each step its length."""

    feature = "keys on Speed, and has that of the first frame"

    def __init__(self, context: Context) -> None: ...

    @staticmethod
    def users(description: Description) -> Iterator[str]:
        if (seconds := description.direction.seconds) is not None and np.ptp(seconds):
            yield SCENE


class KeyedColliderSystem(LevelSystem):
    """Keyed collision layers and surface velocities, which are set on each collider."""

    def __init__(self, context: Context) -> None:
        self._keys = context.keys
        self._keyed = [
            (body, rigid, direction)
            for body, rigid, direction in _directed(context)
            if direction.keyed_layers or direction.surface_velocity is not None
        ]
        self._known: dict[RigidBody, tuple[Collider, ...]] = {}
        self._key_new_colliders()

    def pre_step(self, time: StepTime) -> None:
        self._key_new_colliders(time.row)

    def _key_new_colliders(self, row: int = 0) -> None:
        for body, rigid, direction in self._keyed:
            if self._known.get(rigid) != rigid.colliders:
                self._known[rigid] = rigid.colliders
                for collider in rigid.colliders:
                    for name, (steps, values) in _collider_keys(body, direction, collider).items():
                        setattr(collider, name, values[np.searchsorted(steps, row, "right") - 1])
                        self._keys.add_track(collider, name, values, steps)


def _collider_keys(
    body: Body, direction: BodyDirection, collider: Collider
) -> dict[str, tuple[Array, list[Any]]]:
    """Return, for each keyed setting, the steps at which it changes and its value from each."""
    found: dict[str, tuple[Array, list[Any]]] = {}
    if columns := direction.keyed_layers:
        steps = _changes(*columns.values())
        options = []
        for step in steps:
            now: dict[str, Any] = {
                name: tuple(np.flatnonzero(at_step(flags, step)).tolist())
                for name, flags in columns.items()
            }
            options.append(layer_options(replace(body.physics, **now)))
        found |= {name: (steps, [each[name] for each in options]) for name in options[0]}
    if (velocities := direction.surface_velocity) is not None:
        if body.patch_of:  # a patch starts with the world's axes
            velocities = spatial.rotate(body.path[0, 3:], velocities)
        steps = _changes(velocities)
        turned = [in_collider_axes(row, collider.rotation) for row in velocities[steps].tolist()]
        found["surface_velocity"] = steps, turned
    return found


def _changes(*samples: Array) -> Array:
    steps = (np.flatnonzero((rows[1:] != rows[:-1]).any(axis=1)) + 1 for rows in samples)
    return np.asarray(np.unique(np.concatenate([[0], *steps])))


class KeyedJointSystem(LevelSystem):
    def __init__(self, context: Context) -> None:
        meters = context.world.meters_per_unit
        for joint, made in context.built.connections.joints:
            given = joint.settings
            steps = [
                row for row in range(len(given)) if not row or given[row] is not given[row - 1]
            ]
            options = [
                changing_options(joint.kind, given[row], meters) for row in steps if len(steps) > 1
            ]
            for name in dict.fromkeys(name for each in options for name in each):
                values = [getattr(made, name)]
                for each in options[1:]:
                    values.append(each.get(name, values[-1]))
                context.keys.add_track(made, name, values, steps)


def _directed(context: Context) -> Iterator[tuple[Body, RigidBody, BodyDirection]]:
    """Yield each body that has keyed or activation settings, with those settings.

    A patch of a deforming collider has the settings of the body that it is a part of.
    """
    directions = context.description.direction.bodies
    for body, rigid in context.pairs if directions else ():
        if own := directions.get(body.patch_of or body.key):
            yield body, rigid, own
