"""Makes a description's water, and gives every dynamic body buoyancy in it."""

import numpy as np

import velora_core as core

from ..._model import spatial
from ..._model.behaviors import Hull, Water
from ..._model.description import Body
from ..._model.problems import Problem
from ..._shapes.choice import flat_axes
from ..water.masked_water import MaskedWater
from ..water.surface import WaterSurface
from .base import Context, LevelSystem, StepTime


class BuoyancySystem(LevelSystem):
    def __init__(self, context: Context) -> None:
        behaviors, self._world = context.description.behaviors, context.world
        self._surfaces: list[WaterSurface] = []
        context.waters = waters = [self._make_water(each) for each in behaviors.waters]
        for described, water in zip(behaviors.waters, waters, strict=True):
            if isinstance(water, MaskedWater):
                water.overridden_by = [waters[number] for number in described.overridden_by]
        self._context = context
        for body, rigid in context.dynamic_bodies().values() if waters else ():
            self._float(body, rigid)
        context.birth_listeners += [self._float] * bool(waters)

    def _float(self, body: Body, rigid: core.RigidBody) -> None:
        context = self._context
        hull = context.description.behaviors.hulls.get(body.owner, Hull())
        try:
            if hull.displaces != "NONE":
                _add_buoyancy(body, rigid, hull, context.waters)
        except core.VeloraError:
            cause = "Its hull has no volume, so it does not float."
            fix = "Give its mesh some thickness, or set Displaces to Nothing."
            context.problems.append(Problem("WARNING", (body.subject,), cause, fix))

    def pre_step(self, time: StepTime) -> None:
        for surface in self._surfaces:
            surface.set_step(time.row, self._world.time, time.seconds)

    def _make_water(self, described: Water) -> core.Water:
        bounds = None if described.bounds is None else core.Box3(*np.sort(described.bounds, axis=0))
        water = core.Water(described.level, described.density, described.current, bounds)
        if described.wet_cells is not None or described.overridden_by:
            water = MaskedWater(water, described.wet_cells)
        if described.surface:
            self._surfaces.append(WaterSurface(described.surface, described.path))
            water.height = self._surfaces[-1]
        return water


def _add_buoyancy(body: Body, rigid: core.RigidBody, hull: Hull, waters: list[core.Water]) -> None:
    shape, sealed, volume = body.shape, None, None
    if shape.kind == "CONVEX" and flat_axes(shape.points) is not None:
        raise core.InvalidMeshError("it is flat")
    if hull.displaces == "SEALED":
        if not rigid.colliders:
            raise core.InvalidMeshError("it has no collider")
        corners = [
            np.array(part.position)
            + spatial.rotate(np.array(part.rotation), part.to_geometry(16).positions)
            for part in rigid.colliders
        ]
        sealed = core.ConvexCollider(np.concatenate(corners))
    elif body.scaling is not None:
        volume = None  # that of its colliders, which change
    elif body.physics.mass is None:
        # Convex parts overlap, so their volumes add up to too much. The mass came from the mesh's
        # volume, which mass / density recovers.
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
