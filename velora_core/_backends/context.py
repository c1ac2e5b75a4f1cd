"""The context of a world with a backend. It refuses whatever that backend cannot simulate."""

from collections.abc import Sequence

from .._world.backend_protocol import Backend
from .._world.body import RigidBody
from .._world.collider import Collider
from .._world.context import WorldContext
from .._world.event_dispatcher import WORLD_EVENTS
from .._world.event_signals import Signal
from .._world.handle import handle_of
from .._world.joint import Joint
from .._world.world import World
from ..kernel.bindings.simulation import Simulation
from . import features
from .checked_backend import CheckedBackend
from .registry import claim, find_backend
from .simulation import BackendSimulation
from .specs import body_spec


def context_for(world: World, given: Backend | str) -> WorldContext:
    backend = find_backend(given)
    return WorldContext(world, Simulation()) if backend is None else BackendContext(world, backend)


class BackendContext(WorldContext):
    simulation: BackendSimulation

    def __init__(self, world: World, backend: Backend) -> None:
        self._checked = CheckedBackend(backend)
        super().__init__(world, BackendSimulation(self._checked, self))
        self.backend, self.backend_name = backend, self._checked.name
        # `on_move` and "joint_break" still work. Connecting to any other event is refused.
        for kind in WORLD_EVENTS.values():
            self.events.signals[kind] = Signal(lambda: self.require_feature("events", "world.on"))
        self.validate_world()
        if world.solver != "soft":
            self.require_feature("solver", "The world")
        claim(backend)

    def require_feature(self, feature: str, user: object) -> None:
        self._checked.require([feature], user)

    def validate_world(self) -> None:
        self._checked.require(features.world_needs(self.world), "The world")

    def _validate(self, body: RigidBody, colliders: Sequence[Collider], user: object) -> None:
        self._checked.require(features.listener_needs(body, colliders), user)
        spec = body_spec(body, colliders, self.world)
        self._checked.require(features.body_needs(body, spec), user)

    def validate_body(self, body: RigidBody) -> None:
        self._validate(body, body.colliders, body)

    def validate_loose_collider(self, collider: Collider) -> None:
        self._validate(RigidBody(static=True), [collider], collider)

    def validate_listeners(self, body: RigidBody) -> None:
        self._checked.require(features.listener_needs(body, body.colliders), _as_added(body))

    def validate_joint(self, joint: Joint) -> None:
        self._checked.require(features.joint_needs(joint), joint)

    def validate_load_reading(self, joint: Joint) -> None:
        self._checked.require(features.load_needs(joint), joint)

    def body_changed(self, body: RigidBody, colliders: Sequence[Collider]) -> None:
        self.simulation.require_idle()
        self._validate(body, colliders, _as_added(body))
        self.simulation.mark_dirty(body)

    def joint_changed(self, joint: Joint) -> None:
        self.simulation.require_idle()
        self.validate_joint(joint)
        self.simulation.joints.dirty[joint] = None

    def fetch_joint_load(self, joint: Joint) -> None:
        self.simulation.joints.fetch_load(joint)


def _as_added(body: RigidBody) -> object:
    """What to name in a message: the body, or the loose collider that a hidden body carries."""
    return body.colliders[0] if handle_of(body).is_hidden else body
