"""Gives bodies their sails, wings and keels, and plays the keys of those and of the wind."""

import velora_core as core

from ..._model.behaviors import Foil
from .base import Context, LevelSystem

_AIR_DENSITY = 1.293  # kg/m³


class FoilSystem(LevelSystem):
    def __init__(self, context: Context) -> None:
        behaviors, world = context.description.behaviors, context.world
        self._winds, self._keys = behaviors.winds, context.keys
        density = _AIR_DENSITY * world.meters_per_unit**3
        self._wind = core.Wind(behaviors.winds[0], density, behaviors.gustiness)
        bodies = context.dynamic_bodies() if behaviors.foils else {}
        for foil in (each for each in behaviors.foils if each.body in bodies):
            try:
                self._add(foil, bodies[foil.body][1], context.waters)
            except core.VeloraError as error:
                context.report_refusal(foil.name, error)

    def _add(self, foil: Foil, rigid: core.RigidBody, waters: list[core.Water]) -> None:
        polar = core.Polar.sail() if foil.role == "SAIL" else core.Polar.symmetric()
        center, span, chord = foil.frames[0]
        media: list[core.Medium] = [*waters] if foil.role == "KEEL" else [self._wind]
        for medium in media:
            made = core.Foil(medium, float(foil.areas[0]), center, polar, span=span, chord=chord)
            rigid.add_behavior(made)
            self._keys.add_track(made, "area", foil.areas)
            for column, name in enumerate(("center", "span", "chord")):
                self._keys.add_track(made, name, foil.frames[:, column])
            if medium is self._wind:
                self._keys.add_track(made, "medium.velocity", self._winds)
