"""Gives the objects that Pieces to Objects makes the settings of the fractured object."""

from typing import Any

import bpy

from .._bpy_helpers.curves import animated_channels, value_at
from .._fracture.strengths import chunks_of
from .._model.fracture import Pieces
from .._model.graphs import numbered
from .._reading.fracture.bond_strengths import LEAST_FACTOR, strength_factors
from .._reading.fracture.sources import Source
from .._settings.body import body_settings
from .._settings.members import group_of
from .selection import copy_group

_MASS, _FIELD_WEIGHT = "velora.mass", "velora.direction.field_weight"


def animated_settings(obj: Any) -> list[tuple[str, int]]:
    """Return the data path and the array index of each keyed or driven setting of a body."""
    own = (each for each in animated_channels(obj) if each[0].startswith("velora."))
    others = ("velora.joint.", "velora.field.")
    return sorted(
        (path, index)
        for path, index in own
        if not path.startswith(others) and value_at(obj, path) is not None
    )


def give_settings(
    obj: Any, piece: Any, animated: list[tuple[str, int]], mass_share: float, field_share: float
) -> None:
    """The `animated` settings get drivers that read those of `obj`."""
    settings, without = body_settings(piece), ("fracture", "bonds", "center_of_mass", "inertia")
    copy_group(body_settings(obj), settings, without)
    settings.shape, settings.use_glue = "CONVEX", True
    settings.direction.field_weight *= field_share
    if settings.use_mass:
        settings.mass *= mass_share
    for path, index in animated:
        is_array = not isinstance(piece.path_resolve(path), str | int | float)
        curve = piece.driver_add(path, index if is_array else -1)
        share = {_MASS: mass_share, _FIELD_WEIGHT: field_share}.get(path)
        curve.driver.expression = "whole" if share is None else f"whole * {share!r}"
        variable = curve.driver.variables.new()
        variable.name, variable.targets[0].id = "whole", obj
        variable.targets[0].data_path = f"{path}[{index}]" if is_array else path


def give_bonds(fracture: Any, source: Source, pieces: Pieces, made: list[Any]) -> None:
    """Give the pieces the object's paint, mortar, chunks, grain and rebar."""
    factors = strength_factors(fracture, source, pieces)[1]
    by_piece: dict[str, Any] = {"factor": factors} if (factors != 1).any() else {}
    shared: dict[str, Any] = {}
    if fracture.chunks:
        by_piece["chunk"] = _unused("chunk") + chunks_of(pieces, fracture.chunks, fracture.seed)
        shared["chunk_strength"] = fracture.chunk_strength
    if fracture.pattern == "BRICKS":
        by_piece["brick"] = _unused("brick") + numbered(pieces.bricks)
        shared["brick_strength"] = 1 / max(fracture.mortar_strength, LEAST_FACTOR)
    if fracture.pattern == "WOOD":
        shared |= {"grain": pieces.grain, "grain_strength": fracture.grain_strength}
    if fracture.reinforcement:
        shared |= {"reinforcement": fracture.reinforcement, "rebar_group": _unused("rebar_group")}
    for row, piece in enumerate(made):
        own = {name: values[row].item() for name, values in by_piece.items()}
        for name, value in (shared | own).items():
            setattr(body_settings(piece).bonds, name, value)


def _unused(name: str) -> int:
    """Return a number above those that any object has for a setting of its bonds."""
    groups = (group_of(obj, "bonds") for obj in bpy.data.objects)
    return 1 + max((int(getattr(each, name)) for each in groups if each), default=0)
