"""`ForceField`: wind, attraction, vortices, turbulence and drag, for all dynamic bodies at once."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from .._base import checks as check
from .._base.extras import Extras
from .._base.setting import Setting, optional
from .._base.vectors import IDENTITY, ZERO, QuatLike, VecLike
from .._errors import InvalidWorldError
from .._geometry.mesh_data import as_points, as_triangles
from .body import RigidBody
from .handle import handle_of
from .kernel_behavior import FORCE_FIELD, Record, Synced, WorldMember, any_number
from .keyframes import Keyframes

if TYPE_CHECKING:
    from .context import WorldContext


def _check_word(value: object, what: str) -> str:
    return check.instance(value, what, str)


def _check_keyframes(value: object, what: str) -> Keyframes:
    return check.instance(value, what, Keyframes)


class Absorber:
    """A mesh that lets only the share `transmission` of a field reach the bodies behind it."""

    def __init__(
        self,
        positions: object,
        indices: object = None,
        *,
        transmission: float = 0.0,
        keyframes: Keyframes | None = None,
    ) -> None:
        self.positions = as_points(positions, "positions")
        self.indices = as_triangles(indices, len(self.positions))
        self.transmission = check.fraction(transmission, "transmission")
        self.keyframes = optional(_check_keyframes)(keyframes, "keyframes")


class FieldSites:
    """The triangles, segments or points that a field acts from, in its own frame.

    Each row of `indices` is a site, and a segment repeats its last corner. Without `indices` each
    position is one. `axes` replace the triangles' normals and the segments' directions.
    """

    def __init__(self, positions: object, indices: object = None, axes: object = None) -> None:
        self.positions = as_points(positions, "positions")
        self.indices = None if indices is None else as_triangles(indices, len(self.positions))
        self.axes = None if axes is None else as_points(axes, "axes")


class ForceField(WorldMember):
    """Pushes each dynamic body at its centre of mass. Its axis is the z of its own frame.

    >>> from velora_core import ForceField, RigidBody, World
    >>> world = World(gravity=0)
    >>> leaf = world.add(RigidBody(mass=0.01))
    >>> _ = world.add(ForceField("wind", strength=0.6, flow=0.2))
    >>> for _ in range(120):
    ...     world.step_once()
    >>> abs(leaf.velocity.z - 3) < 1e-6  # strength / flow
    True

    `world.fields` lists them, and a body's `field_weight` multiplies all that it feels.

    The force of each `type`:

    - `wind`: `strength` along the axis.
    - `force`: `strength` away from its shape, over the squared distance with `inverse_square`.
    - `harmonic`: A spring of stiffness `strength` and rest length `size`, with the damping ratio
      `quadratic_drag` for 1 kg.
    - `vortex`: `strength` x distance around the axis. A line or a plane also draws bodies inwards,
      and adds 1 to `flow`.
    - `turbulence`: `strength` x a smooth noise with eddies of `size`, fixed to the world with
      `world_noise`.
    - `drag`: `linear_drag` x speed + `quadratic_drag` x speed², against the motion.
    - `magnetic`: Velocity x B. B is `strength`, along the axis for a plane, and otherwise around
      it.

    Settings, with their defaults:

    - `position`, `rotation`, `keyframes` (The origin): Its pose, which `Keyframes` replace.
    - `body`, `affects_body` (None, True): A body that carries it, in whose frame the pose then is.
      Add the body first. The field is removed with it.
    - `shape` (`"point"`): What distance is measured from: `"point"`, `"line"` (the axis),
      `"plane"`, `"surface"` (the nearest of its `sites`) or `"points"` (each of them; a harmonic
      field gives each body one).
    - `sites` (None): `FieldSites(positions, indices=None, axes=None)`: triangles, segments (which
      repeat their last index) or points. Each has its own axis, by default its normal or its
      direction. A vortex goes around a segment, and otherwise around the field's axis.
    - `strength` (1): In newtons, for wind.
    - `weight`, `scale` (1, 1): `weight` multiplies the whole effect, and `scale` only the push. At
      0, either turns it off, as `enabled=False` does.
    - `flow` (0): Drag within the field, in N s/m.
    - `noise`, `seed` (0, 0): Gusts that are added to `strength`, different for each body.
    - `side` (`"both"`): `"positive"` or `"negative"` limits it to that half of the axis.
    - `falloff` (`"sphere"`): `"tube"` and `"cone"` fade along the axis, and also across it.
    - `falloff_power`, `min_distance`, `max_distance` (0, 0, inf): Past the minimum it fades as (1 +
      distance - minimum)^-power. It ends at the maximum.
    - `radial_power`, `min_radius`, `max_radius` (0, 0, inf): The same across the axis. A cone's are
      in degrees.
    - `absorbers` (None): Each `Absorber(positions, indices, transmission=0, keyframes=None)` is a
      mesh that lets that share through to the bodies behind it.
    - `always_wakes` (False): Any push wakes a sleeping body. Otherwise it must change by 1% of the
      body's weight, or exceed half of it.
    - `id`, `name`, `extras`: As for a body.

    All but `keyframes`, `body`, `sites`, `absorbers` and `id` can change at any time. An awake body
    that a field pushes never falls asleep, so give a field in a large world a `max_distance`.
    """

    _kind = FORCE_FIELD
    _links = ("body",)
    type = Synced(_check_word)
    position = Synced(check.vector)
    rotation = Synced(check.rotation)
    strength = Synced(any_number)
    scale = Synced(any_number)
    weight = Synced(any_number)
    flow = Synced(any_number)
    noise = Synced(any_number)
    seed = Synced(lambda value, what: check.integer(value, what, 0, 10**9))
    size = Synced(any_number)
    linear_drag = Synced(any_number)
    quadratic_drag = Synced(any_number)
    shape = Synced(_check_word)
    side = Synced(_check_word)
    falloff = Synced(_check_word)
    falloff_power = Synced(any_number)
    min_distance = Synced(any_number)
    max_distance = Synced(any_number)
    radial_power = Synced(any_number)
    min_radius = Synced(any_number)
    max_radius = Synced(any_number)
    inverse_square = Synced(check.flag)
    world_noise = Synced(check.flag)
    always_wakes = Synced(check.flag)
    affects_body = Synced(check.flag)
    enabled = Synced(check.flag)
    name = Setting(check.text)
    extras = Extras()

    def __init__(
        self,
        type: str,
        *,
        position: VecLike = ZERO,
        rotation: QuatLike = IDENTITY,
        strength: float = 1.0,
        scale: float = 1.0,
        weight: float = 1.0,
        flow: float = 0.0,
        noise: float = 0.0,
        seed: int = 0,
        size: float = 0.0,
        linear_drag: float = 0.0,
        quadratic_drag: float = 0.0,
        shape: str = "point",
        side: str = "both",
        falloff: str = "sphere",
        falloff_power: float = 0.0,
        min_distance: float = 0.0,
        max_distance: float = math.inf,
        radial_power: float = 0.0,
        min_radius: float = 0.0,
        max_radius: float = math.inf,
        inverse_square: bool = False,
        world_noise: bool = False,
        always_wakes: bool = False,
        affects_body: bool = True,
        enabled: bool = True,
        keyframes: Keyframes | None = None,
        body: RigidBody | None = None,
        sites: FieldSites | None = None,
        absorbers: Iterable[Absorber] = (),
        id: str | None = None,
        name: str | None = None,
        extras: dict[str, Any] | None = None,
    ) -> None:
        arguments = locals()
        super().__init__(id, "field")
        for key, value in arguments.items():
            if isinstance(vars(ForceField).get(key), Setting | Extras):
                setattr(self, key, value)
        self._keyframes = optional(_check_keyframes)(keyframes, "keyframes")
        self._body = None if body is None else check.instance(body, "body", RigidBody)
        self._sites = None if sites is None else check.instance(sites, "sites", FieldSites)
        self._absorbers = tuple(
            check.instance(each, "Each of absorbers", Absorber)
            for each in check.one_or_more(absorbers)
        )
        self._binding()

    def __repr__(self) -> str:
        label = self.name or self.id
        return f"<ForceField {label!r}>" if label else "<ForceField>"

    @property
    def id(self) -> str | None:
        """Unique in a world, which makes one up if none was given."""
        return self._handle.id

    @property
    def keyframes(self) -> Keyframes | None:
        return self._keyframes

    @property
    def body(self) -> RigidBody | None:
        return self._body

    @property
    def sites(self) -> FieldSites | None:
        return self._sites

    @property
    def absorbers(self) -> tuple[Absorber, ...]:
        return self._absorbers

    def _settings(self) -> Record:
        absorbers = [
            vars(each) | {"keyframes": each.keyframes and each.keyframes._settings()}
            for each in self._absorbers
        ]
        keyframes = self._keyframes and self._keyframes._settings()
        parts = {"keyframes": keyframes, "sites": self._sites and vars(self._sites)}
        return super()._settings() | parts | {"absorbers": absorbers}

    def _validate(self, context: WorldContext) -> None:
        if self._body and handle_of(self._body).context is not context:
            raise InvalidWorldError(
                f"{self!r} is carried by {self._body!r}, which must be added first"
            )
