"""What a world shares with its members: the kernel's simulation, and the registries around it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from .behavior_registry import BehaviorRegistry
from .collision_exclusions import CollisionExclusions
from .event_dispatcher import EventDispatcher
from .hooks import Hooks
from .ids import IdRegistry
from .joint_registry import JointRegistry

if TYPE_CHECKING:
    from ..kernel.bindings.simulation import Simulation
    from .backend_protocol import Backend
    from .body import RigidBody
    from .body_arrays import BodyArrays
    from .character import CharacterController
    from .collider import Collider
    from .joint import Joint
    from .world import World


class WorldContext:
    """The one interface through which members, world JSON and backends reach a world's internals.

    Its methods do nothing for the built-in engine. `BackendContext` overrides them to refuse what
    another engine cannot simulate, so each is called before the change that it concerns is made.
    """

    backend: Backend | None = None
    backend_name: str | None = None

    def __init__(self, world: World, simulation: Simulation) -> None:
        self.world, self.simulation = world, simulation
        self.is_stepping = False
        # Dictionaries keep the order of adding, and remove in constant time.
        self.bodies: dict[RigidBody, None] = {}
        self.loose_colliders: dict[Collider, RigidBody] = {}  # each with its hidden static body
        self.characters: dict[CharacterController, None] = {}
        self.bodies_added = 0  # see `BodyHandle.order`
        self.body_arrays: BodyArrays | None = None  # made on demand, and dropped as `bodies` change
        self.ids = IdRegistry()
        self.hooks = Hooks()
        self.events = EventDispatcher(simulation)
        self.exclusions = CollisionExclusions(simulation)
        self.joints = JointRegistry(self)
        self.behaviors = BehaviorRegistry(self)

    def require_feature(self, feature: str, user: object) -> None:
        """Raises if the backend lacks a feature. The message names `user`."""

    def validate_world(self) -> None: ...

    def validate_body(self, body: RigidBody) -> None: ...

    def validate_loose_collider(self, collider: Collider) -> None: ...

    def validate_listeners(self, body: RigidBody) -> None: ...

    def validate_joint(self, joint: Joint) -> None: ...

    def validate_load_reading(self, joint: Joint) -> None: ...

    def body_changed(self, body: RigidBody, colliders: Sequence[Collider]) -> None:
        """`colliders` are the ones that the body is about to have."""

    def joint_changed(self, joint: Joint) -> None: ...

    def fetch_joint_load(self, joint: Joint) -> None:
        """Brings the kernel's copy of a joint's force and torque up to date."""


class Services:
    """What `World` needs from the packages above this one. `velora_core/__init__.py` sets both."""

    backend_context: Callable[[World, Backend | str], WorldContext]
    world_record: Callable[[WorldContext, bool], dict[str, Any]]


services = Services()
