"""`TriggerAction`: what a trigger does when it is entered, with no listener."""

from .._base import checks as check
from .._base.setting import Setting
from .._base.vectors import ZERO, VecLike
from .._world.body import RigidBody
from .._world.event_signals import Signal
from .._world.handle import handle_of
from .._world.kernel_behavior import TRIGGER_ACTION, StatefulBehavior, Synced
from ..kernel.bindings import behaviors as kernel
from .checks import one_of

_check_body = one_of(RigidBody, str, type(None))


class TriggerAction(StatefulBehavior):
    """A behaviour for a body with a trigger collider. It fires when a character enters that.

    It can play the paused `Keyframes` of the body `target`, set the character's checkpoint, respawn
    it, launch it, and be collected. With `requires` it is off until an action of that body has
    fired. `on_fire` gives the body that entered. Glued bodies lose the share `weakening` of their
    strength while they are inside.
    """

    _kind = TRIGGER_ACTION
    _links = ("target", "requires")

    playback = Synced(lambda value, what: check.instance(value, what, str))
    is_checkpoint = Synced(check.flag)
    respawns = Synced(check.flag)
    launch_velocity = Synced(check.vector)
    is_collectible = Synced(check.flag)
    reacts_to_bodies = Synced(check.flag)
    weakening = Synced(lambda value, what: check.number(value, what, 0, 1))
    target: Setting[RigidBody | str | None] = Setting(_check_body, "_refresh")
    requires: Setting[RigidBody | str | None] = Setting(_check_body, "_refresh")

    def __init__(
        self,
        *,
        target: RigidBody | str | None = None,
        playback: str = "forward",
        is_checkpoint: bool = False,
        respawns: bool = False,
        launch_velocity: VecLike = ZERO,
        is_collectible: bool = False,
        requires: RigidBody | str | None = None,
        reacts_to_bodies: bool = False,
        weakening: float = 0.0,
    ) -> None:
        super().__init__()
        self.target, self.playback, self.requires = target, playback, requires
        self.is_checkpoint, self.respawns = is_checkpoint, respawns
        self.launch_velocity, self.is_collectible = launch_velocity, is_collectible
        self.reacts_to_bodies, self.weakening = reacts_to_bodies, weakening
        self.on_fire = Signal[RigidBody]()
        self._binding()

    @property
    def count(self) -> int:
        """How many times it has fired."""
        return int(kernel.state(*self._binding())[0])

    def _fired(self, body: RigidBody, visitor: RigidBody) -> None:
        if self.is_collectible:
            for collider in body.colliders:
                collider.enabled = False
        if context := handle_of(body).context:
            context.events.post(self.on_fire, visitor)
