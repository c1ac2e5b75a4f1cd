"""`Activation` and `Follow`: how a dynamic body leaves, keeps to and returns to its keyframes."""

from __future__ import annotations

from .._base import checks as check
from .._base.setting import Setting, optional
from .._base.vectors import ZERO, VecLike
from .._world.body import RigidBody
from .._world.kernel_behavior import ACTIVATION, FOLLOW, StatefulBehavior, Synced, any_number
from ..kernel.bindings import behaviors as kernel
from .checks import one_of

_ANIMATED, _RETURNING = 2, 4  # the kernel's numbers for these modes


class Activation(StatefulBehavior):
    """Keeps its body kinematic, on its `Keyframes` if it has some, until it is released.

    >>> from velora_core import Activation, BoxCollider, Keyframes, RigidBody, World
    >>> world = World(gravity=10)
    >>> crate = world.add(RigidBody(collider=BoxCollider(1, 1, 1)))
    >>> _ = crate.add_behavior(Keyframes([0, 4], [(0, 0, 0), (8, 0, 0)]))
    >>> _ = crate.add_behavior(Activation(release_time=1))
    >>> for _ in range(240):
    ...     world.step_once()
    >>> crate.position.distance_to((4, -5, 0)) < 1e-6  # carried for 1 s, and then thrown
    True

    It switches the body's `type`, and reports `is_on_keyframes`.

    `Activation` takes these, with their defaults:

    - `release_time` (0): The earliest release, in seconds.
    - `wait_for` (None): A body with a trigger collider, or its id. The release also waits until
      this body has entered it. Removing the trigger's body ends the wait.
    - `waits_for_other` (False): Wait for any moving body that does not itself wait for that
      trigger.
    - `release_window` (1/24): The body leaves with its keyframes' mean velocity over this many
      seconds.
    - `velocity`, `angular_velocity` (Zero): Added at the first release.
    - `starts_asleep` (False): If it is at rest and has no trigger, the first release leaves it
      asleep.
    - `is_animated` (False): While set, the body is on its keyframes.
    - `is_frozen` (False): While set, the body stays where it is.
    - `return_time`, `return_duration` (None, 0.5): When it starts to blend back to its keyframes,
      and for how long.
    """

    _kind = ACTIVATION
    _links = ("wait_for",)
    release_time = Synced(any_number)
    release_window = Synced(any_number)
    return_time = Synced(optional(any_number))
    return_duration = Synced(any_number)
    velocity = Synced(check.vector)
    angular_velocity = Synced(check.vector)
    is_animated = Synced(check.flag)
    is_frozen = Synced(check.flag)
    waits_for_other = Synced(check.flag)
    starts_asleep = Synced(check.flag)
    wait_for: Setting[RigidBody | str | None] = Setting(
        one_of(RigidBody, str, type(None)), "_refresh"
    )

    def __init__(
        self,
        *,
        release_time: float = 0.0,
        release_window: float = 1 / 24,
        wait_for: RigidBody | str | None = None,
        waits_for_other: bool = False,
        velocity: VecLike = ZERO,
        angular_velocity: VecLike = ZERO,
        starts_asleep: bool = False,
        is_animated: bool = False,
        is_frozen: bool = False,
        return_time: float | None = None,
        return_duration: float = 0.5,
    ) -> None:
        super().__init__()
        self.release_time, self.release_window = release_time, release_window
        self.wait_for, self.waits_for_other = wait_for, waits_for_other
        self.velocity, self.angular_velocity = velocity, angular_velocity
        self.starts_asleep, self.is_animated, self.is_frozen = starts_asleep, is_animated, is_frozen
        self.return_time, self.return_duration = return_time, return_duration
        self._binding()

    @property
    def is_on_keyframes(self) -> bool:
        """Whether the last step kept its body on its keyframes, or led it back to them."""
        return kernel.state(*self._binding())[0] in (_ANIMATED, _RETURNING)


class Follow(StatefulBehavior):
    """Pulls a dynamic body after its `Keyframes`, by a spring of 60 rad/s at a `strength` of 1.

    The spring is critically damped. Gravity makes it sag by g / (60 x `strength`)².
    """

    _kind = FOLLOW
    strength = Synced(any_number)

    def __init__(self, strength: float = 1.0) -> None:
        super().__init__()
        self.strength = strength
        self._binding()
