"""The interface that every kind of output has."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import NamedTuple

import bpy

from .._channels import rest
from .._keyframes.actions import BakeWriter
from .._keyframes.keys import BodyKeys
from .._model.description import Clock
from .._model.instance_keys import InstanceFrame, Tracks
from .._model.spatial import Array
from .._simulation.posing.preview_solver import PoseSample

Objects = Mapping[int, bpy.types.Object]  # by session_uid


class Poses(NamedTuple):
    """The simulated poses at one time, as the two neighbouring steps and a weight between them."""

    first: PoseSample
    second: PoseSample
    weight: float  # 0 at the first, and 1 at the second
    step: float  # the time in steps since the first frame
    instances: Iterable[InstanceFrame]  # one for each instance group


@dataclass(frozen=True)
class BakeSamples:
    """A finished simulation or a recorded run, sampled for a bake."""

    clock: Clock
    steps: Sequence[int]  # the steps that were sampled
    poses_at: Callable[[int], Array]  # the movers' world poses at one of the steps
    body_keys: list[tuple[bpy.types.Object, BodyKeys]]
    instance_tracks: Mapping[int, Tracks]  # by the instancer's key
    instance_keys_per_frame: float


class PendingKeys(NamedTuple):
    """Keys that have been computed and checked, and are not in the scene yet."""

    value_count: int  # the number of F-curve keyframes among them
    write: Callable[[BakeWriter], None] | None = None  # called once the earlier bake is removed
    body_keys: Sequence[tuple[bpy.types.Object, BodyKeys]] = ()


class Output(ABC):
    """Shows a simulation on one kind of Blender data, using the functions in `_channels`."""

    keys: list[int]  # the session_uids of the objects that it changes

    def attach(self, objects: Objects, is_new: bool) -> bool:
        """Add any missing constraints or modifiers that display poses. Main thread only.

        `is_new` says that nothing of this simulation has been shown yet. Returns whether the
        current pose must be written again.
        """
        return False

    def attach_for_play(self, objects: Objects, cleanup: ExitStack) -> None:
        """Like `attach`, but also overrides a bake. Clean-up for after play goes on `cleanup`."""
        self.attach(objects, is_new=True)

    @abstractmethod
    def write(self, objects: Objects, poses: Poses) -> None:
        """Show poses. Safe on a render's thread."""

    def write_start(self, objects: Objects, poses: Poses) -> None:
        """Show the first frame, at which objects are as the user left them."""
        rest.hide_poses(objects[key] for key in self.keys if key in objects)

    def keep_step(self) -> None:  # noqa: B027
        """Called after each step of a recorded run, for what `bake` needs beside the poses."""

    def forget(self) -> None:  # noqa: B027
        """Discard any record of what was last written, so that the next `write` writes everything.

        Call it when something else may have changed the written data.
        """

    @abstractmethod
    def bake(self, scene: bpy.types.Scene, samples: BakeSamples) -> PendingKeys:
        """Compute the keys without changing the scene. Raise `RefusedError` if they do not fit."""
