"""Gives a world's bodies their buoyancy, foils and wheels, and plays the keys of those."""

from collections.abc import Iterable

import numpy as np

import velora_core as core

from .._model import spatial
from .._model.craft import Blade, Hull, Pool
from .._model.description import Body, Description, at_step
from .._model.problems import Problem
from .._shapes.choice import flat_axes
from .cars import Driver
from .pond import Pond
from .swell import Swell

_AIR = 1.293  # kilograms for each cubic metre


class Fleet:
    def __init__(
        self,
        world: core.World,
        description: Description,
        pairs: Iterable[tuple[Body, core.RigidBody]],
    ) -> None:
        self._world, self._craft = world, description.craft
        self.problems: list[Problem] = []
        self.drivers: dict[int, Driver] = {}  # by the chassis's key
        self._swells: list[Swell] = []
        self._trimmed: list[tuple[Blade, core.Foil]] = []
        self._wind = core.Wind(
            self._craft.winds[0], _AIR * world.meters_per_unit**3, self._craft.gustiness
        )
        if self._craft.pools or self._craft.blades or self._craft.cars:
            self._equip(
                {body.key: (body, rigid) for body, rigid in pairs if body.type == "dynamic"}
            )

    def lead(self, row: int, seconds: float) -> None:
        """Call before each step. `row` is the step of the animation."""
        for swell in self._swells:
            swell.lead(row, self._world.time, seconds)
        if len(self._craft.winds) > 1:
            self._wind.velocity = at_step(self._craft.winds, row)
        for blade, foil in self._trimmed:
            foil.area = float(at_step(blade.areas, row))
            foil.center, foil.span, foil.chord = at_step(blade.frames, row).tolist()
        for driver in self.drivers.values():
            driver.lead(row)

    def follow(self) -> None:
        """Call after each step."""
        for driver in self.drivers.values():
            driver.follow()

    def _equip(self, movers: dict[int, tuple[Body, core.RigidBody]]) -> None:
        craft = self._craft
        stand_ins = {key: movers.pop(key)[1] for key in craft.wheel_keys if key in movers}
        waters = [self._water(pool) for pool in craft.pools]
        for pool, water in zip(craft.pools, waters, strict=True):
            if isinstance(water, Pond):
                water.gives_way_to = [waters[number] for number in pool.gives_way_to]
        for body, rigid in movers.values() if waters else ():
            hull = craft.hulls.get(body.owner, Hull())
            try:
                if hull.displaces != "NONE":
                    _float(body, rigid, hull, waters)
            except core.VeloraError:
                cause = "Its hull has no volume, so it does not float."
                fix = "Give its mesh some thickness, or set Displaces to Nothing."
                self.problems.append(Problem("WARNING", (body.subject,), cause, fix))
        for blade in (each for each in craft.blades if each.body in movers):
            try:
                self._hoist(blade, movers[blade.body][1], waters)
            except core.VeloraError as error:
                self._refuse(blade.name, error)
        for car in (each for each in craft.cars if each.body in movers):
            body, rigid = movers[car.body]
            try:
                driver = self.drivers[car.body] = Driver(car, rigid, self._world.gravity.length())
            except core.VeloraError as error:
                self._refuse(body.name, error)
                continue
            driver.show_on(stand_ins)
            if not driver.is_balanced:
                cause = "Its wheels do not surround its centre of mass, so it will tip over."
                fix = "Give it three or more wheels, further apart."
                self.problems.append(Problem("WARNING", (body.name,), cause, fix))

    def _water(self, pool: Pool) -> core.Water:
        bounds = None if pool.bounds is None else core.Box3(*np.sort(pool.bounds, axis=0))
        water = core.Water(pool.level, pool.density, pool.current, bounds)
        if pool.wet_cells is not None or pool.gives_way_to:
            water = Pond(water, pool.wet_cells)
        if pool.surface:
            self._swells.append(Swell(pool.surface, pool.path))
            water.height = self._swells[-1]
        return water

    def _hoist(self, blade: Blade, rigid: core.RigidBody, waters: list[core.Water]) -> None:
        polar = core.Polar.sail() if blade.role == "SAIL" else core.Polar.symmetric()
        center, span, chord = blade.frames[0]
        media: list[core.Medium] = [*waters] if blade.role == "KEEL" else [self._wind]
        for medium in media:
            foil = core.Foil(medium, float(blade.areas[0]), center, polar, span=span, chord=chord)
            rigid.add_behavior(foil)
            if len(blade.areas) > 1 or len(blade.frames) > 1:
                self._trimmed.append((blade, foil))

    def _refuse(self, name: str, error: core.VeloraError) -> None:
        cause = f"The engine refused its settings: {str(error).rstrip('.')}."
        self.problems.append(Problem("ERROR", (name,), cause, "Check its size and its settings."))


def _float(body: Body, rigid: core.RigidBody, hull: Hull, waters: list[core.Water]) -> None:
    shape, sealed, volume = body.shape, None, None
    if shape.kind == "CONVEX" and flat_axes(shape.points) is not None:
        raise core.InvalidMeshError("it is flat")
    if hull.displaces == "SEALED":
        corners = [
            np.array(part.position)
            + spatial.rotate(np.array(part.rotation), part.to_geometry(16).positions)
            for part in rigid.colliders
        ]
        sealed = core.ConvexCollider(np.concatenate(corners))
    elif body.physics.mass is None:
        # Convex parts overlap, and its density is that of the mesh.
        volume = rigid.mass / body.physics.density
    elif shape.solid:
        volume = shape.solid.mass
    for water in waters:
        rigid.add_behavior(
            core.Buoyancy(
                water,
                sealed,
                volume=volume,
                linear_drag=hull.linear_drag,
                angular_drag=hull.angular_drag,
                heave_damping=hull.heave_damping,
            )
        )
