"""A scene as plain data, in Blender's units and axes. Nothing here refers to a Blender object."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

from velora_core import MassProperties

from .behaviors import Behaviors
from .cables import Cable, Segment
from .direction import Direction
from .emitters import Emitter
from .fracture import Fracture
from .joints import Joint
from .physics import Physics
from .problems import Problem
from .ragdoll import Ragdoll
from .spatial import IDENTITY, Array, Triple, to_matrix

BodyType = Literal["dynamic", "kinematic", "static"]


@dataclass(frozen=True)
class Clock:
    """Converts between frames and fixed steps.

    Every whole frame falls exactly on a step, so the pose at a frame is never interpolated.
    """

    first_frame: float
    frame_count: int
    steps_per_frame: int
    step_seconds: float

    @classmethod
    def covering(cls, first: float, last: float, frame_seconds: float, rate: float) -> "Clock":
        # Subtracting 0.01 before rounding up gives 29.97 fps the same four steps per frame as 30
        # fps.
        steps = max(1, math.ceil(frame_seconds * rate - 0.01))
        return cls(first, max(0, math.ceil(last - first - 1e-6)), steps, frame_seconds / steps)

    @property
    def last_step(self) -> int:
        """The step one frame past the end, since motion blur on the last frame samples ahead."""
        return (self.frame_count + 1) * self.steps_per_frame

    def step_at(self, frame: float) -> float:
        return min(max((frame - self.first_frame) * self.steps_per_frame, 0.0), self.last_step)

    def frame_at(self, step: float) -> float:
        return self.first_frame + step / self.steps_per_frame

    def step_frames(self, with_animation: bool = True) -> list[float]:
        """Return the frame of every step, or only of the first if `with_animation` is false."""
        return [self.frame_at(step) for step in range(self.last_step + 1 if with_animation else 1)]


@dataclass(frozen=True, eq=False)
class Shape:
    """A collision shape in the body's frame, with the object's scale applied.

    A primitive has a size, centre and rotation; the axis of a round one and the normal of a plane
    are the local z axis. A convex hull has points, and a mesh has triangles as well. A convex
    decomposition has `parts`, and all their vertices in `points`. A heightfield is placed like a
    primitive. A compound has `pieces`, and `points` that bound them. The kind "NONE" has no
    collider.
    """

    kind: str
    size: Array = field(default_factory=lambda: np.zeros(3))
    center: Array = field(default_factory=lambda: np.zeros(3))
    rotation: Array = field(default_factory=IDENTITY.copy)
    points: Array = field(default_factory=lambda: np.empty((0, 3)))
    triangles: Array = field(default_factory=lambda: np.empty((0, 3), dtype=np.int32))
    parts: tuple[Array, ...] = ()  # the vertices of each convex part
    # The capsules that a decomposed tube has as well: the ends of each one's axis, and its radius.
    capsules: Array = field(default_factory=lambda: np.empty((0, 2, 3)))
    capsule_radii: Array = field(default_factory=lambda: np.empty(0))
    # Mass properties of the mesh that was decomposed into `parts`, at a density of 1.
    solid: MassProperties | None = None
    heights: Array = field(default_factory=lambda: np.empty((0, 0)))  # rows run along -y
    pieces: tuple[tuple["Shape", Array], ...] = ()  # a compound's child shapes and their poses
    # The shape that this is a scaled copy of. The reference keeps it in the weak shape cache for
    # the next read of the scene.
    original: "Shape | None" = None
    # Only in a level: the shape is built and saved as `original` transformed by this 3 x 3 matrix.
    linear_map: Array | None = None

    @property
    def is_round(self) -> bool:
        return self.kind in ("SPHERE", "CAPSULE", "CYLINDER", "CONE")

    @cached_property
    def reach(self) -> float:
        """The radius of a bounding sphere centred on the body's origin."""
        if len(self.points):
            return float(np.sqrt((self.points**2).sum(axis=1).max()))
        return float(np.linalg.norm(self.center) + np.linalg.norm(self.size) / 2)

    @cached_property
    def thickness(self) -> float:
        """The approximate smallest width, but at least 1/100 of the largest, for flat shapes."""
        widths = self.size
        if len(self.points):
            offsets = self.points - self.points.mean(axis=0)
            widths = np.ptp(offsets @ np.linalg.eigh(offsets.T @ offsets)[1], axis=0)
        return float(max(widths.min(), widths.max() / 100))


@dataclass(frozen=True, eq=False)
class Surface:
    """A deforming triangle mesh. The last row of each sampled array applies to all later times."""

    points: Array  # the vertex positions at each frame, without the object's scale
    triangles: Array
    stretches: Array  # the object's 3 x 3 scale and shear matrix at each step
    steps_per_frame: int

    @property
    def last_step(self) -> int:
        return max((len(self.points) - 1) * self.steps_per_frame, len(self.stretches) - 1)

    @cached_property
    def edges(self) -> Array:
        sides = np.stack([self.triangles, np.roll(self.triangles, 1, axis=1)], axis=2)
        return np.asarray(np.unique(np.sort(sides.reshape(-1, 2)), axis=0))

    def at(self, step: int, vertices: Array | slice = slice(None)) -> Array:
        """Return vertex positions in the body's frame at a step, interpolated between frames."""
        frame, rest = divmod(step, self.steps_per_frame)
        first, second = (at_step(self.points, row)[vertices] for row in (frame, frame + 1))
        points = first + (second - first) * (rest / self.steps_per_frame)
        return np.asarray(points @ at_step(self.stretches, step).T)

    def in_world(self, path: Array, step: int, vertices: Array | slice = slice(None)) -> Array:
        """Return world-space vertex positions at a step, for a body whose poses are `path`."""
        pose = at_step(path, step)
        return np.asarray(pose[:3] + self.at(step, vertices) @ to_matrix(pose[3:]).T)


@dataclass(frozen=True, eq=False)
class Instance:
    """Identifies the instance that a body was made from, and the object that instances it."""

    owner: int  # the instancer's session_uid
    name: str  # the instancer's name
    index: int
    stretch: Array  # its scale and shear. A piece has a fourth column, for its centroid's offset
    # Before this frame the instance keeps the transform that its Geometry Nodes give it.
    first_frame: float = -math.inf
    # Set if the instances change with time. It is then found by its `id` attribute, and by how many
    # instances before it have the same. It is shown with the scale that its nodes give it.
    id: tuple[int, int] | None = None


@dataclass(frozen=True)
class Piece:
    """Marks a body as a piece of a fractured object. It has an `Instance` too."""

    is_exposed: bool  # whether it has a part of the object's surface, and so can touch others
    mass_share: float | None  # its fraction of the object's Mass, if that is set
    field_weight: float  # see `Pieces.field_weights`


@dataclass(frozen=True, eq=False)
class OwnerTransform:
    """The world transform of an object that shows instances or pieces, by step as `Body.path`."""

    path: Array
    stretch: Array  # the 3 x 3 scale and shear


@dataclass(frozen=True, eq=False)
class ParentSpace:
    """The data needed to convert a world pose into an object's own transform channels.

    Like `Body.path`, the arrays have a row for each step, or a single one if nothing changes.
    """

    rotation_mode: str
    parent: Array  # the 3 x 3 matrix from the space of the object's channels to the world
    deltas: Array  # the user's own values of the channels that a bake keys, as a pose
    stretch: Array  # the 3 x 3 scale and shear in its world matrix
    is_absolute: bool  # whether the preview replaces the world matrix instead of offsetting it
    # Whether a constraint, a driver or a bake may move the object away from its path.
    follows_bodies: bool
    needs_target: bool  # whether a bake must key a constraint target instead of the deltas
    carrier: int | None = None  # the key of the nearest ancestor that is simulated too
    # The poses of the object itself, if they differ from `Body.path`. That is so for a ragdoll
    # part, whose path comes from a bone.
    layout: Array | None = None


@dataclass(frozen=True, eq=False)
class Body:
    key: int  # identifies the object for as long as the file is open
    name: str
    type: BodyType
    shape: Shape
    physics: Physics
    path: Array  # the world pose at each step, from the user's transform and animation
    release_step: int = 0  # a dynamic body follows its path until this step
    parent_space: ParentSpace | None = None
    surface: Surface | None = None  # a deforming mesh that replaces `shape` during the simulation
    instance: Instance | None = None
    patch_of: int | None = None  # for a patch of a deforming collider, the key of the whole body
    # If the scale is animated: for each step, the 3 x 3 matrix to apply to `shape`.
    scaling: Array | None = None
    is_mirrored: bool = False  # its axes are then opposite to its object's
    piece: Piece | None = None
    segment: Segment | None = None
    # The step of each row of `path` and `scaling`, if they do not have a row for every step.
    path_steps: Array | None = None
    # It collides from the first of these steps until the second.
    appear_step: int = 0
    vanish_step: int | None = None
    # The settings that an instance's attributes override: for each, the steps at which it changes
    # and its values. The names are those of `Physics`, and "follow".
    overrides: Mapping[str, tuple[Array, Array]] = field(default_factory=dict)

    def with_physics(self, physics: Physics) -> "Body":
        """As `dataclasses.replace`, which is ten times as slow."""
        body = object.__new__(Body)
        vars(body).update(vars(self).items(), physics=physics)
        return body

    @property
    def row_steps(self) -> Array:
        return np.arange(len(self.path)) if self.path_steps is None else self.path_steps

    def is_present(self, step: int) -> bool:
        return self.appear_step <= step and (self.vanish_step is None or step < self.vanish_step)

    @property
    def comes_or_goes(self) -> bool:
        return self.appear_step > 0 or self.vanish_step is not None

    @property
    def layout(self) -> Array:
        """The poses that the body's object has without the simulation, one per step."""
        return (
            self.path
            if self.parent_space is None or self.parent_space.layout is None
            else self.parent_space.layout
        )

    @property
    def is_mover(self) -> bool:
        """Whether this is a mover: a dynamic body that is not an instance."""
        return self.type == "dynamic" and self.instance is None

    @property
    def owner(self) -> int:
        """The key of the object that holds this body's settings."""
        return self.instance.owner if self.instance else self.patch_of or self.key

    @property
    def subject(self) -> str:
        """The name of the object under which this body's problems are reported."""
        return self.instance.name if self.instance else self.name

    @property
    def has_object(self) -> bool:
        """False for instances, deforming patches and the parts of a copied ragdoll armature."""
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
    # Only in a level: the keyword arguments of each character's `CharacterController`, by key.
    characters: Mapping[int, dict[str, Any]] = field(default_factory=dict)
    is_game: bool = False  # it is for play mode or a level, in which triggers play animations
    played_vehicle: int | None = None  # the key of the chassis whose keyed controls are ignored
    fractures: list[Fracture] = field(default_factory=list)
    emitters: list[Emitter] = field(default_factory=list)
    cables: list[Cable] = field(default_factory=list)
    owner_transforms: Mapping[int, OwnerTransform] = field(default_factory=dict)  # by their key

    @property
    def steps_per_instance_key(self) -> int:
        return 1 if self.with_instance_subframes else self.environment.clock.steps_per_frame


def at_step(samples: Array, step: int) -> Array:
    """Return a sampled array's row for a step, or its last row for any step past its end."""
    return np.asarray(samples[min(step, len(samples) - 1)])
