"""The interface that every kind of output has."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import NamedTuple

import bpy

from .._baking.actions import BakeWriter
from .._baking.keys import BodyKeys
from .._channels import rest
from .._model.description import Clock
from .._model.spatial import Array
from .._simulation.posing.preview_solver import PoseSample

Objects = Mapping[int, bpy.types.Object]  # by session_uid


class Poses(NamedTuple):
    """What a simulation shows at one time, which lies between two of its steps."""

    first: PoseSample
    second: PoseSample
    weight: float  # 0 at the first, and 1 at the second
    step: float  # counted from the start
    instances: Iterable[Array]  # the world poses of each instance group


@dataclass(frozen=True)
class Take:
    """A finished simulation or a recorded run, sampled for a bake."""

    clock: Clock
    steps: Sequence[int]  # those that were sampled
    poses_at: Callable[[int], Array]  # the movers' world poses at one of the steps
    body_keys: list[tuple[bpy.types.Object, BodyKeys]]
    instance_poses: Mapping[int, Array]  # by the instancer's key: by sample, then by instance
    instance_keys_per_frame: float


class PendingKeys(NamedTuple):
    """Keys that have been computed and checked, and are not in the scene yet."""

    value_count: int  # of keyframes in F-curves
    write: Callable[[BakeWriter], None]


class Output(ABC):
    """One kind of data on which a simulation is shown. `_channels` has the Blender side of it."""

    keys: list[int]  # of the objects that it changes

    def attach(self, objects: Objects, is_new: bool) -> bool:
        """Add what showing a pose takes, where it is missing. Main thread only.

        `is_new` says that nothing of this simulation has been shown yet. Returns whether the
        present pose must be written again.
        """
        return False

    def attach_for_play(self, objects: Objects, restorers: ExitStack) -> None:
        """As `attach`, but also over a bake. What must be undone after play goes on the stack."""
        self.attach(objects, is_new=True)

    @abstractmethod
    def write(self, objects: Objects, poses: Poses) -> None:
        """Show poses. Safe on a render's thread."""

    def write_start(self, objects: Objects, poses: Poses) -> None:
        """Show the first frame, at which objects are as the user left them."""
        rest.hide_poses(objects[key] for key in self.keys if key in objects)

    def forget(self) -> None:  # noqa: B027
        """Something else may have changed what was written, so the next write is in full."""

    @abstractmethod
    def bake(self, scene: bpy.types.Scene, take: Take) -> PendingKeys:
        """Leaves the scene as it was, and raises a `RefusedError` if the keys cannot be stored."""
