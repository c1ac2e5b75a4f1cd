"""Gives bodies their sails, wings and keels, and plays the keys of those and of the wind."""

import velora_core as core

from ..._model.behaviors import Foil
from ..._model.description import at_step
from .base import Context, LevelSystem, StepTime

_AIR_DENSITY = 1.293  # kg/m³


class FoilSystem(LevelSystem):
    def __init__(self, context: Context) -> None:
        behaviors, world = context.description.behaviors, context.world
        self._winds = behaviors.winds
        self._wind = core.Wind(
            behaviors.winds[0], _AIR_DENSITY * world.meters_per_unit**3, behaviors.gustiness
        )
        self._keyed: list[tuple[Foil, core.Foil]] = []
        bodies = context.dynamic_bodies() if behaviors.foils else {}
        for foil in (each for each in behaviors.foils if each.body in bodies):
            try:
                self._add(foil, bodies[foil.body][1], context.waters)
            except core.VeloraError as error:
                context.report_refusal(foil.name, error)

    def pre_step(self, time: StepTime) -> None:
        if len(self._winds) > 1:
            self._wind.velocity = at_step(self._winds, time.row)
        for foil, made in self._keyed:
            made.area = float(at_step(foil.areas, time.row))
            made.center, made.span, made.chord = at_step(foil.frames, time.row).tolist()

    def _add(self, foil: Foil, rigid: core.RigidBody, waters: list[core.Water]) -> None:
        polar = core.Polar.sail() if foil.role == "SAIL" else core.Polar.symmetric()
        center, span, chord = foil.frames[0]
        media: list[core.Medium] = [*waters] if foil.role == "KEEL" else [self._wind]
        for medium in media:
            made = core.Foil(medium, float(foil.areas[0]), center, polar, span=span, chord=chord)
            rigid.add_behavior(made)
            if len(foil.areas) > 1 or len(foil.frames) > 1:
                self._keyed.append((foil, made))
