"""Art direction as plain data: force fields, keyed settings and the activation of bodies.

Like `Body.path`, each array has a row for each step, or a single one if nothing changes.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from .spatial import Array, Triple

# The values of `BodyDirection.states`.
FREE, ANIMATED, FROZEN = range(3)


@dataclass(frozen=True, eq=False)
class Field:
    """One of Blender's force fields.

    `values` is indexed by the property names of `bpy.types.FieldSettings`. It also has "weight",
    which multiplies the falloff.
    """

    kind: str
    shape: str
    falloff_type: str
    z_direction: str
    seed: int
    path: Array  # its pose at each step, relative to `carrier` if that is set
    values: Mapping[str, Array]
    key: int = 0  # the session_uid of the field's object, whose own body is not affected
    name: str = ""  # the name of the field's object
    carrier: int | None = None  # the key of the dynamic body that it moves with
    always_wakes: bool = False
    absorbers: tuple["Absorber", ...] = ()
    sites: "Sites | None" = None


@dataclass(frozen=True, eq=False)
class Sites:
    """What a field of the Surface or Every Point shape acts from: see the engine's `FieldSites`."""

    points: Array
    indices: Array | None = None
    axes: Array | None = None
    weight: float = 1.0  # how many vertices each point stands for


@dataclass(frozen=True, eq=False)
class Absorber:
    """A mesh that weakens a field for the bodies behind it."""

    points: Array
    triangles: Array
    path: Array
    transmission: float  # the fraction of the field's strength that passes through


@dataclass(frozen=True)
class TriggerAction:
    """The settings of the engine's class of this name, with keys for the bodies."""

    targets: tuple[int, ...] = ()
    playback: str = "forward"
    is_checkpoint: bool = False
    respawns: bool = False
    launch_velocity: Triple = (0.0, 0.0, 0.0)
    is_collectible: bool = False
    requires: int | None = None
    reacts_to_bodies: bool = False
    weakening: float = 0.0


@dataclass(frozen=True, eq=False)
class BodyDirection:
    """The keyed settings and the activation settings of one body."""

    # The animated scalar fields of `Physics`, by name.
    keyed: Mapping[str, Array] = field(default_factory=dict)
    # The animated collision layer masks, by name. Each row has a flag for each layer.
    keyed_layers: Mapping[str, Array] = field(default_factory=dict)
    surface_velocity: Array | None = None  # only if it is animated
    states: Array | None = None  # FREE, ANIMATED or FROZEN
    follow: Array | None = None
    field_weight: Array | None = None
    return_step: int | None = None
    return_steps: int = 1
    trigger: int | None = None  # the key of the trigger that it waits for
    # Whether another body, and not this one, must enter the trigger.
    waits_for_other_body: bool = False
    action: TriggerAction | None = None
    # If a trigger plays its animation: the first and the last step of that.
    played_steps: tuple[int, int] | None = None

    @property
    def is_plain(self) -> bool:
        optional = (
            self.surface_velocity,
            self.states,
            self.follow,
            self.field_weight,
            self.return_step,
            self.action,
            self.played_steps,
        )
        return not (self.keyed or self.keyed_layers or self.trigger) and all(
            each is None for each in optional
        )


@dataclass(frozen=True, eq=False)
class Direction:
    fields: tuple[Field, ...] = ()
    field_scale: Array = field(default_factory=lambda: np.ones(1))
    bodies: Mapping[int, BodyDirection] = field(default_factory=dict)  # by the body's key
    gravity: Array | None = None  # only if it is animated
    seconds: Array | None = None  # the length of each step, if the speed is animated
