"""The one driver that builds and steps a world, for the timeline, play mode, Settle and export."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from .._model.description import Description, at_step
from .._model.problems import Problem
from .building.colliders import Up
from .building.reuse import BuildCache
from .building.world import build_world
from .keys import Keys
from .systems.attributes import AttributeSystem
from .systems.base import SCENE, BlenderOnlySystem, Context, LevelSystem, StepTime, System
from .systems.buoyancy import BuoyancySystem
from .systems.characters import CharacterSystem
from .systems.deforming import DeformingSystem
from .systems.emitters import EmitterSystem
from .systems.foils import FoilSystem
from .systems.forces import ForceSystem
from .systems.keyed_scale import KeyedScaleSystem
from .systems.keyed_settings import (
    KeyedColliderSystem,
    KeyedJointSystem,
    KeyedSettingSystem,
    KeyedSpeedSystem,
)
from .systems.kinematic import ActivationSystem, AnimatedBodySystem
from .systems.lifespans import LifespanSystem
from .systems.triggers import TriggerSystem
from .systems.vehicles import VehicleSystem

# The systems, in the order in which they are set up and run. Changing the order changes the results
# of stored scenes.
SYSTEMS: tuple[type[System], ...] = (
    LifespanSystem,
    KeyedScaleSystem,  # after that, as turning a collider on resets its size
    AnimatedBodySystem,
    ActivationSystem,
    BuoyancySystem,
    FoilSystem,  # a keel needs the water that the buoyancy system made
    VehicleSystem,
    CharacterSystem,
    TriggerSystem,
    KeyedSettingSystem,
    ForceSystem,
    AttributeSystem,
    KeyedJointSystem,
    KeyedSpeedSystem,
    DeformingSystem,
    KeyedColliderSystem,  # late, since a body that changes its shape gets new colliders
    EmitterSystem,  # last, since a birth needs room among all the rest
)
LEVEL_SYSTEMS = tuple(kind for kind in SYSTEMS if issubclass(kind, LevelSystem))

_System = TypeVar("_System", bound=System)


class Simulation:
    """A world at the first frame of a description, and the systems that act on it."""

    def __init__(
        self,
        description: Description,
        systems: Iterable[type[System]] = SYSTEMS,
        up: Up = "z",
        is_game: bool = False,
        loops: bool = False,
        earlier: BuildCache | None = None,
    ) -> None:
        """`up` names the description's vertical axis. See `Keys` for `is_game` and `loops`."""
        self.description, self.clock = description, description.environment.clock
        self.built = built = build_world(description, up, earlier)
        self.world, self.bodies = built.world, built.bodies
        self.keys = Keys(description, built.world, is_game, loops)
        context = Context(description, built, built.pairs(), self.keys)
        self.systems = [kind(context) for kind in systems]
        self.pairs = context.pairs
        # The problems found while building the world. The description has those found while
        # reading.
        self.problems = [*built.problems, *context.problems]
        self._steps_taken = 0

    def system(self, kind: type[_System]) -> _System:
        return next(each for each in self.systems if isinstance(each, kind))

    def resume(self, earlier: "Simulation", step: int) -> None:
        """Call once the world has the state that another simulation's had at a step."""
        self._steps_taken = step
        self.system(ActivationSystem).resume(earlier.system(ActivationSystem), step)

    def seconds(self, step: int) -> float:
        """Return the length of a timeline step in seconds, which varies if Speed is keyed."""
        keyed = self.description.direction.seconds
        return self.clock.step_seconds if keyed is None else float(at_step(keyed, step))

    def step(
        self, row: int, seconds: float | None = None, control: Callable[[], object] | None = None
    ) -> None:
        """Take one step, by default of the clock's length, from a row of the sampled animation.

        Only what a level cannot hold follows `row`: the rest follows the world's clock. `control`
        is called after the systems and before the world's step.
        """
        seconds = seconds or self.clock.step_seconds
        time = StepTime(self._steps_taken, row, seconds)
        for system in self.systems:
            system.pre_step(time)
        if control:
            control()
        self.world.step_once(seconds)
        self._steps_taken += 1
        for system in self.systems:
            system.post_step()


def level_omissions(description: Description) -> list[Problem]:
    """Return a problem for each system that the description uses and that a level cannot hold."""
    found = []
    for kind in SYSTEMS:
        if issubclass(kind, BlenderOnlySystem) and (users := set(kind.users(description))):
            cause = f"A level cannot hold {kind.feature}."
            fix = "Script it in the game, or bake the shot and export the animation."
            found.append(Problem("WARNING", tuple(sorted(users - {SCENE})), cause, fix))
    return found
