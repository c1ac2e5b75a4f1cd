"""Fracture: cuts the selected objects, and gives them the settings of a breakable body."""

from typing import Any

import bpy

from .._bpy_helpers.rigid_bodies import is_moved_by_blender, leave_world
from .._channels import points, rest, stored_pieces
from .._model.problems import Problem, RefusedError, UnusableError, listed
from .._model.tasks import Progress, Task
from .._reading.fracture.cuts import NewCut, find_cut, new_cut, store_cut
from .._reading.fracture.pieces import require_breakable
from .._reading.fracture.sources import Source, read_sources, settings_with
from .._settings.body import body_settings, body_type, is_solid
from .._settings.members import cable_of, fracture_of, group_of
from .._settings.presets import (
    MATERIALS,
    STRENGTHS,
    apply_preset,
    matching_preset,
    presets_in,
    read_strengths,
)
from .rest_coordinates import sliding_materials
from .tools import require_object_mode

_PRESETS = {"GLASS": "Glass", "WOOD": "Pine", "BRICKS": "Brick"}
_DEFAULT_PRESET = "Concrete"


def fracture(
    context: Any, pattern: str, pieces: int, seed: int, varies: bool
) -> Task[tuple[int, list[Problem]]]:
    """Make the selection Dynamic and fractured. Return the number of pieces, and notices.

    With `varies`, each object gets the next seed. Every object is cut before any is changed.
    """
    require_object_mode(context, "Fracture")
    scene = context.scene
    objects = sorted(filter(is_solid, context.selected_objects), key=lambda obj: obj.name_full)
    common: dict[str, Any] = {"enabled": True, "pattern": pattern, "pieces": pieces}
    if pattern == "POINTS" and (scatter := next(filter(_is_only_points, objects), None)):
        objects.remove(scatter)
        common["points_object"] = scatter
    if not objects:
        raise RefusedError("Select a mesh, a curve or a text to fracture.")
    if cables := [obj.name_full for obj in objects if cable_of(obj)]:
        raise RefusedError(f"{listed(cables)} is a cable. Turn its Cable off to fracture it.")
    if emitters := [obj.name_full for obj in objects if body_type(obj) == "EMITTER"]:
        raise RefusedError(f"{listed(emitters)} is an emitter. Change its Type to fracture it.")
    changes = {obj: common | {"seed": seed + varies * row} for row, obj in enumerate(objects)}
    with rest.at_rest(scene.objects):
        sources = read_sources(scene, {obj: settings_with(obj, **changes[obj]) for obj in objects})
    made: dict[str, NewCut] = {}  # by the key of the source, which duplicates share
    usable: dict[Any, Source] = {}
    for obj, source in sources.items():
        yield Progress(f'cutting "{obj.name}"', len(usable) / len(sources) if usable else None)
        try:
            if isinstance(source, UnusableError):
                raise source
            require_breakable(obj)
            if source.key not in made and not find_cut(obj, source):
                made[source.key] = yield from new_cut(source)
        except UnusableError as error:
            raise RefusedError(
                f'Nothing was fractured. "{obj.name}": {error.cause} {error.fix}'
            ) from error
        usable[obj] = source
    cuts = {
        obj: find_cut(obj, source) or store_cut(source, made[source.key])
        for obj, source in usable.items()
    }
    for obj, cut in cuts.items():
        _choose_material(obj, pattern)
        settings = body_settings(obj)
        settings.type = "DYNAMIC"
        for name, value in changes[obj].items():
            setattr(settings.fracture, name, value)
        stored_pieces.assign(obj, cut.holder)
    stored_pieces.sync_materials(bpy.data.objects)
    points.discard_unused()
    notices = [notice for obj, cut in cuts.items() for notice in _notices(obj, cut.holder)]
    moved = [obj for obj in cuts if is_moved_by_blender(scene, obj)]
    if left := tuple(obj.name_full for obj in moved if leave_world(scene, obj)):
        cause = "It was taken out of Blender's own rigid body world. Its settings there are kept."
        notices.append(Problem("NOTICE", left, cause, "To go back, add it to that collection."))
    return sum(len(cut.pieces.volumes) for cut in cuts.values()), notices


def _is_only_points(obj: Any) -> bool:
    return (
        bool(obj.type == "MESH" and not obj.data.polygons and not obj.modifiers)
        or obj.type == "POINTCLOUD"
    )


def _choose_material(obj: Any, pattern: str) -> None:
    """Apply the pattern's material preset, unless the user has chosen a material or a mass."""
    settings, before = body_settings(obj), group_of(obj, "fracture")
    is_chosen = any(map(settings.is_property_set, MATERIALS.names))
    if is_chosen and before and before.enabled:  # an earlier pattern's preset does not count
        earlier = _PRESETS.get(before.pattern, _DEFAULT_PRESET)
        is_chosen = matching_preset(settings, MATERIALS) != earlier
    name = _PRESETS.get(pattern, _DEFAULT_PRESET)
    if not is_chosen and not settings.use_mass and name in presets_in(MATERIALS.folder):
        apply_preset(name, settings, MATERIALS)
    # The strengths are those of the material's preset, unless the user has typed their own.
    name = matching_preset(settings, MATERIALS) or name
    is_preset = before and before.enabled and matching_preset(settings, STRENGTHS)
    if name in presets_in(MATERIALS.folder):
        for setting, value in read_strengths(name, settings).items():
            if is_preset or not settings.is_property_set(setting):
                setattr(settings, setting, value)


def _notices(obj: Any, holder: Any) -> list[Problem]:
    found = []
    thickness = stored_pieces.notes_of(holder)["sheet_thickness"]
    if thickness and not fracture_of(obj).thickness:
        found.append(
            (f"Its open sheets were made {thickness:.3g} thick.", "Thickness changes that.")
        )
    if sliding_materials(obj):
        found.append(("Its textures would slide over moving pieces.", "Press Pin Textures."))
    return [Problem("NOTICE", (obj.name_full,), *each) for each in found]
