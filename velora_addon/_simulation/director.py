"""Tells a world, before each step, all that the artist has asked for at that time."""

import math
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from .._model.description import Description, at_step
from .builder import BuiltWorld, layer_options
from .fleet import Fleet
from .guide import Guide
from .joints import JointGuide
from .loads import Loads
from .resizing import Resizer


class Director:
    def __init__(
        self, built: BuiltWorld, description: Description, jump_speed: float = math.inf
    ) -> None:
        """`jump_speed` is for the guide."""
        world, pairs = built.world, built.pairs()
        self._world, self._rigids = world, [rigid for _, rigid in pairs]
        self._clock, self._direction = description.environment.clock, description.direction
        cues = self._direction.cues
        self.guide = Guide(pairs, self._clock, jump_speed, cues)
        self.fleet = Fleet(world, description, pairs)
        self._joints = JointGuide(built.connections.joints, world.meters_per_unit)
        self._skins = built.skins
        is_loaded = self._direction.fields or any(c.follow is not None for c in cues.values())
        self._loads = Loads(world, pairs, self._direction) if is_loaded else None
        self._resizer = Resizer(pairs)
        self._keyed = [
            (rigid, name, values)
            for body, rigid in pairs
            if (own := cues.get(body.patch_of or body.key))
            for name, values in own.keyed.items()
        ]
        self._layered = [
            (body.physics, rigid, own.keyed_layers)
            for body, rigid in pairs
            if (own := cues.get(body.patch_of or body.key)) and own.keyed_layers
        ]
        self._is_keyed = bool(self._keyed) or self._direction.gravity is not None
        # Those that started asleep and have not been hit. A new gravity is no hit.
        self._dormant = np.array([body.physics.start_asleep for body, _ in pairs], dtype=bool)
        self._last_seconds = self._clock.step_seconds

    def seconds(self, step: int) -> float:
        """How long a step of the timeline is."""
        keyed = self._direction.seconds
        return self._clock.step_seconds if keyed is None else float(at_step(keyed, step))

    def lead(self, step: int, row: int, seconds: float | None = None) -> None:
        """Call before each step. `row` is the step of the animation, which may have looped."""
        seconds = seconds or self._clock.step_seconds
        self._resizer.lead(row)
        self.guide.lead(step, row, self._last_seconds)
        self._last_seconds = seconds
        self.fleet.lead(row, seconds)
        if self._is_keyed:
            self._play_keys(row)
        if self._loads:
            self._loads.apply(row, seconds)
        self._joints.lead(row)
        for skin in self._skins:
            skin.lead(step, row)
        self._play_layers(row)  # last, since a body that changes its shape gets new colliders

    def _play_layers(self, row: int) -> None:
        for physics, rigid, columns in self._layered:
            now: dict[str, Any] = {
                name: tuple(np.flatnonzero(at_step(flags, row)).tolist())
                for name, flags in columns.items()
            }
            options = layer_options(replace(physics, **now))
            for collider, name in product(rigid.colliders, options):
                if set(getattr(collider, name)) != set(options[name]):
                    setattr(collider, name, options[name])

    def _play_keys(self, row: int) -> None:
        world, has_changed = self._world, False
        asleep = world.sleeping()[: len(self._rigids)]
        self._dormant &= asleep
        if self._direction.gravity is not None:
            gravity = tuple(at_step(self._direction.gravity, row).tolist())
            if gravity != tuple(world.gravity):
                world.gravity, has_changed = gravity, True
        for rigid, name, values in self._keyed:
            if (value := float(at_step(values, row))) != getattr(rigid, name):
                setattr(rigid, name, value)
                has_changed = True
        if has_changed:
            for index in np.flatnonzero(asleep & ~self._dormant):
                self._rigids[index].wake_up()
            for index in np.flatnonzero(self._dormant & ~world.sleeping()[: len(asleep)]):
                self._rigids[index].sleep()
