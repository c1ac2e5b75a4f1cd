"""A scene as plain data, in Blender's units and axes. Nothing here refers to a Blender object."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

from velora_core import MassProperties

from .behaviors import Behaviors
from .direction import Direction
from .joints import Joint
from .physics import Physics
from .problems import Problem
from .ragdoll import Ragdoll
from .spatial import IDENTITY, Array, Triple, to_matrix

BodyType = Literal["dynamic", "kinematic", "static"]


@dataclass(frozen=True)
class Clock:
    """Frames and fixed steps. A whole frame is always a whole step, so keys are never blended."""

    first_frame: float
    frame_count: int
    steps_per_frame: int
    step_seconds: float

    @classmethod
    def covering(cls, first: float, last: float, frame_seconds: float, rate: float) -> "Clock":
        # The allowance keeps 29.97 fps at the four steps of 30 fps.
        steps = max(1, math.ceil(frame_seconds * rate - 0.01))
        return cls(first, max(0, math.ceil(last - first - 1e-6)), steps, frame_seconds / steps)

    @property
    def last_step(self) -> int:
        """One frame past the end, because motion blur on the last frame looks ahead."""
        return (self.frame_count + 1) * self.steps_per_frame

    def step_at(self, frame: float) -> float:
        return min(max((frame - self.first_frame) * self.steps_per_frame, 0.0), self.last_step)

    def frame_at(self, step: float) -> float:
        return self.first_frame + step / self.steps_per_frame

    def step_frames(self, with_animation: bool = True) -> list[float]:
        """The frame of each step, or without animation of the first alone."""
        return [self.frame_at(step) for step in range(self.last_step + 1 if with_animation else 1)]


@dataclass(frozen=True, eq=False)
class Shape:
    """What collides, in the body's frame and with the object's scale applied.

    A primitive has a size, centre and rotation; round ones and planes point along their own z.
    A hull has points, and a mesh has triangles as well. Convex parts have all their points.
    A heightfield is placed like a primitive. A compound has pieces, and points that bound them.
    The kind "NONE" has no collider.
    """

    kind: str
    size: Array = field(default_factory=lambda: np.zeros(3))
    center: Array = field(default_factory=lambda: np.zeros(3))
    rotation: Array = field(default_factory=IDENTITY.copy)
    points: Array = field(default_factory=lambda: np.empty((0, 3)))
    triangles: Array = field(default_factory=lambda: np.empty((0, 3), dtype=np.int32))
    parts: tuple[Array, ...] = ()  # the corners of each convex part
    solid: MassProperties | None = None  # of the mesh that has parts, at a density of 1
    heights: Array = field(default_factory=lambda: np.empty((0, 0)))  # rows run along -y
    pieces: tuple[tuple["Shape", Array], ...] = ()  # each with its pose
    original: "Shape | None" = None  # what it is a scaled copy of, kept for the next reading
    linear_map: Array | None = None  # in a level: it is built and saved as `original` times this

    @property
    def is_round(self) -> bool:
        return self.kind in ("SPHERE", "CAPSULE", "CYLINDER", "CONE")

    @cached_property
    def reach(self) -> float:
        """No part of the shape is further than this from the body's origin."""
        if len(self.points):
            return float(np.sqrt((self.points**2).sum(axis=1).max()))
        return float(np.linalg.norm(self.center) + np.linalg.norm(self.size) / 2)

    @cached_property
    def thickness(self) -> float:
        """About its least width. A sheet counts as a hundredth as thick as it is long."""
        widths = self.size
        if len(self.points):
            offsets = self.points - self.points.mean(axis=0)
            widths = np.ptp(offsets @ np.linalg.eigh(offsets.T @ offsets)[1], axis=0)
        return float(max(widths.min(), widths.max() / 100))


@dataclass(frozen=True, eq=False)
class Surface:
    """Triangles that change their shape. In both series the last row holds from then on."""

    points: Array  # by frame, before the object's scale
    triangles: Array
    stretches: Array  # by step
    steps_per_frame: int

    @property
    def last_step(self) -> int:
        return max((len(self.points) - 1) * self.steps_per_frame, len(self.stretches) - 1)

    @cached_property
    def edges(self) -> Array:
        sides = np.stack([self.triangles, np.roll(self.triangles, 1, axis=1)], axis=2)
        return np.asarray(np.unique(np.sort(sides.reshape(-1, 2)), axis=0))

    def at(self, step: int, vertices: Array | slice = slice(None)) -> Array:
        """In the body's frame."""
        frame, rest = divmod(step, self.steps_per_frame)
        first, second = (at_step(self.points, row)[vertices] for row in (frame, frame + 1))
        points = first + (second - first) * (rest / self.steps_per_frame)
        return np.asarray(points @ at_step(self.stretches, step).T)

    def in_world(self, path: Array, step: int, vertices: Array | slice = slice(None)) -> Array:
        """On a body with this path."""
        pose = at_step(path, step)
        return np.asarray(pose[:3] + self.at(step, vertices) @ to_matrix(pose[3:]).T)


@dataclass(frozen=True, eq=False)
class Instance:
    """Where a body that is one of an object's instances comes from."""

    owner: int  # the object's key
    name: str  # the object's
    index: int
    stretch: Array
    first_frame: float = -math.inf  # before it, the instance is shown as its nodes make it


@dataclass(frozen=True, eq=False)
class ParentSpace:
    """What it takes to show a world pose on an object.

    Like `Body.path`, the arrays have a row for each step, or a single one if nothing changes.
    """

    rotation_mode: str
    parent: Array  # the 3 x 3 matrix from the space of the object's channels to the world
    deltas: Array  # the user's own values of the channels that a bake keys, as a pose
    stretch: Array  # the 3 x 3 scale and shear in its world matrix
    is_absolute: bool  # whether the preview replaces its world matrix, and does not add to it
    follows_bodies: bool  # whether a constraint, a driver or a bake may take it off its path
    needs_target: bool  # whether keys on its own channels cannot show a pose
    carrier: int | None = None  # the key of the nearest ancestor that is simulated too
    layout: Array | None = None  # where the object itself is, if a bone gives the body its path


@dataclass(frozen=True, eq=False)
class Body:
    key: int  # identifies the object for as long as the file is open
    name: str
    type: BodyType
    shape: Shape
    physics: Physics
    path: Array  # the poses that the user gave it, by step
    release_step: int = 0  # a dynamic body follows its path until this step
    parent_space: ParentSpace | None = None
    surface: Surface | None = None  # collides instead of the shape, once time runs
    instance: Instance | None = None
    patch_of: int | None = None  # the key of the body whose surface it is a part of
    scaling: Array | None = None  # if its scale is keyed: by step, a 3 x 3 matrix for its shape

    @property
    def layout(self) -> Array:
        """The poses that its object has without the simulation, by step."""
        return (
            self.path
            if self.parent_space is None or self.parent_space.layout is None
            else self.parent_space.layout
        )

    @property
    def is_mover(self) -> bool:
        """Whether the simulation moves it, and not as one of a swarm of instances."""
        return self.type == "dynamic" and self.instance is None

    @property
    def owner(self) -> int:
        """The key of the object that has its settings."""
        return self.instance.owner if self.instance else self.patch_of or self.key

    @property
    def subject(self) -> str:
        """The object to name in a problem."""
        return self.instance.name if self.instance else self.name

    @property
    def has_object(self) -> bool:
        """False for instances, patches, and the parts that a copied ragdoll borrows."""
        return self.key > 0


@dataclass(frozen=True)
class Environment:
    clock: Clock
    gravity: Triple
    solver_substeps: int
    meters_per_unit: float


@dataclass(frozen=True, eq=False)
class Description:
    environment: Environment
    bodies: list[Body]
    problems: list[Problem]
    joints: list[Joint] = field(default_factory=list)
    ragdolls: list[Ragdoll] = field(default_factory=list)
    direction: Direction = field(default_factory=Direction)
    with_instance_subframes: bool = False
    behaviors: Behaviors = field(default_factory=Behaviors)
    # Only a level has these two. Both go by the body's key.
    characters: Mapping[int, dict[str, Any]] = field(default_factory=dict)  # controller keywords
    frame_paths: Mapping[int, Array] = field(
        default_factory=dict
    )  # animated bodies' poses by frame

    @property
    def steps_per_instance_key(self) -> int:
        return 1 if self.with_instance_subframes else self.environment.clock.steps_per_frame


def at_step(samples: Array, step: int) -> Array:
    """The row of a sampled array for a step. The last one holds from then on."""
    return np.asarray(samples[min(step, len(samples) - 1)])
