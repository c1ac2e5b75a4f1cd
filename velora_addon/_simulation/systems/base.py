"""The interface between the driver and its systems."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import velora_core as core

from ..._model.description import Body, Description
from ..._model.problems import Problem
from ..building.world import BuiltWorld
from ..keys import Keys

# A part of world JSON, as plain data.
Record = dict[str, Any]
# Stands for the scene itself among the names of objects.
SCENE = ""


class StepTime(NamedTuple):
    """The step that is about to be taken."""

    step: int  # the number of steps taken so far
    row: int  # index into the sampled animation; unlike `step`, it wraps when play mode loops
    seconds: float  # the length of this step


@dataclass
class Context:
    """What the systems of one simulation share."""

    description: Description
    built: BuiltWorld
    pairs: list[tuple[Body, core.RigidBody]]  # in the world's order
    keys: Keys
    problems: list[Problem] = field(default_factory=list)
    waters: list[core.Water] = field(default_factory=list)
    # Each is called with every body that an emitter adds to the world.
    birth_listeners: list[Callable[[Body, core.RigidBody], None]] = field(default_factory=list)

    @property
    def world(self) -> core.World:
        return self.built.world

    def dynamic_bodies(self) -> dict[int, tuple[Body, core.RigidBody]]:
        """Return the dynamic bodies by key, without the wheels' placeholder bodies."""
        wheels = self.description.behaviors.wheel_keys
        return {
            body.key: (body, rigid)
            for body, rigid in self.pairs
            if body.type == "dynamic" and body.key not in wheels
        }

    def report_refusal(self, name: str, error: core.VeloraError) -> None:
        cause = f"The engine refused its settings: {str(error).rstrip('.')}."
        self.problems.append(Problem("ERROR", (name,), cause, "Check its size and its settings."))


class System(ABC):
    """One feature of a simulation. Its constructor adds what it needs to the world.

    Subclass `LevelSystem` or `BlenderOnlySystem`, so that the export knows what to do with it.
    """

    @abstractmethod
    def __init__(self, context: Context) -> None: ...

    def pre_step(self, time: StepTime) -> None:  # noqa: B027
        """Called before each step of the world."""

    def post_step(self) -> None:  # noqa: B027
        """Called after each step of the world."""

    def problems(self) -> list[Problem]:
        """What has gone wrong in the steps so far."""
        return []


class LevelSystem(System):
    """A system that world JSON can hold. The engine saves what it has added to the world."""

    def to_level(self, level: Record, bodies: list[tuple[Body, Record]]) -> None:
        """Add what the engine does not save to a level. `bodies` are in the level's order."""


class BlenderOnlySystem(System):
    """A system that world JSON cannot hold. The export reports every object that uses it."""

    feature: ClassVar[str]  # completes "A level cannot hold ..."

    @staticmethod
    @abstractmethod
    def users(description: Description) -> Iterable[str]:
        """The names of the objects that use it, and `SCENE` if the scene's own settings do."""
