"""What the artist asks of a simulation over time, as plain data.

Like `Body.path`, each array has a row for each step, or a single one if nothing changes.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from .spatial import Array

# The values of `Cues.states`.
FREE, ANIMATED, FROZEN = range(3)


@dataclass(frozen=True, eq=False)
class Field:
    """One of Blender's force fields. `values` go by the names in `bpy.types.FieldSettings`.

    They also have "weight", which multiplies its falloff.
    """

    kind: str
    shape: str
    falloff_type: str
    z_direction: str
    seed: int
    path: Array  # in the frame of its carrier, if it has one
    values: Mapping[str, Array]
    key: int = 0  # of its object, which it does not push
    name: str = ""  # of its object
    carrier: int | None = None  # the key of the dynamic body that it moves with
    always_wakes: bool = False
    absorbers: tuple["Absorber", ...] = ()


@dataclass(frozen=True, eq=False)
class Absorber:
    """A mesh that weakens a field for the bodies behind it."""

    points: Array
    triangles: Array
    path: Array
    transmission: float  # the share of the field that passes


@dataclass(frozen=True, eq=False)
class BodyDirection:
    """The directions for one body."""

    keyed: Mapping[str, Array] = field(default_factory=dict)  # animated numbers of `Physics`
    keyed_layers: Mapping[str, Array] = field(default_factory=dict)  # with a flag for each layer
    states: Array | None = None  # FREE, ANIMATED or FROZEN
    follow: Array | None = None
    field_weight: Array | None = None
    return_step: int | None = None
    return_steps: int = 1
    trigger: int | None = None  # the key of the trigger that it waits for
    is_tripwire: bool = False  # whether another body has to enter that trigger


@dataclass(frozen=True, eq=False)
class Direction:
    fields: tuple[Field, ...] = ()
    field_scale: Array = field(default_factory=lambda: np.ones(1))
    bodies: Mapping[int, BodyDirection] = field(default_factory=dict)  # by the body's key
    gravity: Array | None = None  # only if it is animated
    seconds: Array | None = None  # the length of each step, if the speed is animated
