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

    >>> from velora_core import BoxCollider, CharacterController, Keyframes
    >>> from velora_core import RigidBody, TriggerAction, World
    >>> world = World(floor=0)
    >>> leaf, sensor = BoxCollider(2, 2, 0.2), BoxCollider(trigger=True)
    >>> door = world.add(RigidBody(collider=leaf, position=(0, 1, -8), kinematic=True))
    >>> _ = door.add_behavior(Keyframes([0, 1], [(0, 1, -8), (0, 3, -8)], is_paused=True))
    >>> key = world.add(RigidBody(collider=sensor, position=(0, 1, -2), static=True))
    >>> taken = key.add_behavior(TriggerAction(is_collectible=True, target=door))
    >>> player = world.add(CharacterController(position=(0, 0.9, 0)))
    >>> player.set_intent_from_yaw(forward=1, strafe=0, yaw=0)
    >>> for _ in range(360):
    ...     world.step_once()
    >>> taken.count == 1 and player.position.z < -10
    True

    Settings, with their defaults:

    - `target` (None): A kinematic body, or its id, whose `Keyframes` have `is_paused`. Those wait
      at their first key, and never loop. To play several bodies, add an action for each.
    - `playback` (`"forward"`): `"forward"` plays to the last key, and from the start again if the
      keys end as they began. `"reverse"` plays back to the first, and `"toggle"` the other way from
      last time. `"hold"` plays forward while the trigger is occupied, and back once no trigger
      holds it.
    - `is_checkpoint` (False): Sets the character's `checkpoint` to the floor under the trigger's
      middle, or with no floor to its feet.
    - `respawns` (False): Calls the character's `respawn`.
    - `launch_velocity` (Zero): In the axes of the trigger's body. Whatever enters leaves with it. A
      character keeps its own walking speed too.
    - `weakening` (0): The share of their strength that glued bodies lose while they are inside.
    - `is_collectible` (False): It fires only once, and then its body's colliders are disabled.
    - `requires` (None): A body, or its id. This action is off until one of that body's has fired.
    - `reacts_to_bodies` (False): Dynamic bodies set it off too, as a crate on a pressure plate or a
      car.

    `count` is the number of times that it has fired, and the signal `on_fire` gives the body that
    entered. `Keyframes.playhead` is the time that paused keys have reached.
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
