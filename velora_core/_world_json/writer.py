"""The world JSON writer: turns a world, and each of its members, into a record of plain data."""

from __future__ import annotations

import warnings
from collections.abc import Iterable

from .._base import checks as check
from .._base.garbage import gc_paused
from .._errors import InvalidWorldError, UnsavedWarning
from .._geometry.mass_properties import MassProperties
from .._world.body import RigidBody
from .._world.character import CharacterController
from .._world.collider import Collider
from .._world.collider_meshes import HeightfieldCollider, MeshCollider
from .._world.collider_shapes import ConvexCollider
from .._world.context import WorldContext
from .._world.handle import handle_of
from .._world.marker import Marker
from .._world.world import World
from . import fields, registry
from .directing import field_record, marker_record, track_record
from .geometries import Geometries, matrix_field
from .joints import joint_record
from .records import Record, extras_of
from .solver_section import solver_section


def _attributes(source: object, names: Iterable[str]) -> Record:
    """The named attributes, with tuples as lists."""
    record = {name: getattr(source, name) for name in names}
    for name, value in record.items():
        if isinstance(value, tuple):
            record[name] = list(value)
    return record


def _mass_record(properties: MassProperties) -> Record:
    inertia = [list(row) for row in properties.inertia]
    return {"mass": properties.mass, "center": list(properties.center), "inertia": inertia}


def collider_record(collider: Collider, geometries: Geometries) -> Record:
    shape: Record = {"type": collider.shape}
    if isinstance(collider, MeshCollider) and collider.name is not None:
        shape |= {"mesh": collider.name, **matrix_field(collider)}
    elif isinstance(collider, ConvexCollider | MeshCollider):
        shape |= geometries.reference(collider)
    elif isinstance(collider, HeightfieldCollider):
        shape |= _attributes(collider, fields.HEIGHTFIELD) | geometries.reference(collider)
    elif collider.shape in fields.PRIMITIVES:
        shape |= _attributes(collider, fields.PRIMITIVES[collider.shape][1])
    elif custom := registry.shapes.record_of(collider):
        shape = custom
    else:
        raise InvalidWorldError(
            f"{collider!r} is a custom shape, which cannot be saved without register_saved_shape"
        )
    record = _attributes(collider, fields.COLLIDER)
    if not any(record["surface_velocity"]):
        del record["surface_velocity"]
    return record | {"shape": shape} | extras_of(collider)


def body_record(body: RigidBody, geometries: Geometries, unsaved: list[str]) -> Record:
    handle = handle_of(body)
    given = handle.given_mass if handle.mesh_solid is None else body.mass_properties
    record: Record = _attributes(body, fields.BODY) | {
        "type": body.type,
        "sleeping": body.is_sleeping,
        "mass": _mass_record(given) if isinstance(given, MassProperties) else given,
        "computed": _mass_record(body.mass_properties),
        "colliders": [collider_record(collider, geometries) for collider in body.colliders],
    }
    for factor in ("field_weight", "glue_scale"):
        if getattr(body, factor) != 1:
            record[factor] = getattr(body, factor)
    for behavior in body.behaviors:
        if saved := registry.behaviors.record_of(behavior):
            record.setdefault("behaviors", []).append(saved)
        else:
            unsaved.append(f"the behaviour {type(behavior).__name__} of {body!r}")
    return record | extras_of(body)


def warn_unsaved(unsaved: list[str], stack_level: int) -> None:
    if unsaved:
        more = f", and {len(unsaved) - 5} more" if len(unsaved) > 5 else ""
        warnings.warn(f"Not saved: {', '.join(unsaved[:5])}{more}", UnsavedWarning, stack_level + 1)


def character_record(character: CharacterController) -> Record:
    state = handle_of(character).state()
    look = [state["look_yaw"], state["look_pitch"]]
    return {
        "body": character.id,
        **_attributes(character, fields.CHARACTER),
        "intent": [state["intent_a"], state["intent_b"]],
        "sprint": bool(state["is_sprinting"]),
        "crouch": bool(state["wants_to_crouch"]),
        **({"yaw": character.yaw} if character.yaw else {}),
        **({"look": look} if look != [character.yaw, 0] else {}),
        **({"checkpoint": list(character.checkpoint)} if state["has_checkpoint"] else {}),
    }


def _excluded_pairs(context: WorldContext) -> list[list[str]]:
    def id_of(body: RigidBody) -> str:
        return str(body.colliders[0].id if handle_of(body).is_hidden else body.id)

    requested = context.exclusions.requested
    pairs = ([id_of(a), id_of(b)] for a, others in requested.items() for b in others)
    return sorted(pair for pair in pairs if pair[0] < pair[1])


def _directing(world: World, unsaved: list[str]) -> Record:
    """The lists of fields, tracks and markers that are not empty."""
    tracks = {track: track_record(track) for track in world.tracks}
    unsaved += [repr(track) for track, record in tracks.items() if record is None]
    lists = {
        "fields": list(map(field_record, world.fields)),
        "tracks": list(filter(None, tracks.values())),
        "markers": [
            marker_record(check.instance(each, "Each of markers", Marker)) for each in world.markers
        ],
    }
    return {key: records for key, records in lists.items() if records}


@gc_paused()
def world_record(context: WorldContext, solver_state: bool) -> Record:
    world = context.world
    context.simulation.flush_edits()
    geometries = Geometries()
    unsaved = [f"the plugin {type(plugin).__name__}" for plugin in world.plugins]
    record = {
        "format": fields.FORMAT,
        "version": fields.VERSION,
        "up": world.up,
        "meters_per_unit": world.meters_per_unit,
        "settings": _attributes(world, fields.SETTINGS),
        "time": world.time,
        "step_count": world.step_count,
        "colliders": [collider_record(each, geometries) for each in context.loose_colliders],
        "bodies": [body_record(body, geometries, unsaved) for body in world.bodies],
        "characters": [character_record(character) for character in world.characters],
        "joints": [joint_record(joint) for joint in world.joints],
        "no_collisions": _excluded_pairs(context),
        **_directing(world, unsaved),
        "geometries": geometries.records,
    } | extras_of(world)
    if name := context.backend_name:
        record["backend"] = name
        if solver_state:
            unsaved.append(f"the solver state of the backend {name!r} (pass solver_state=False)")
    warn_unsaved(unsaved, 4)
    if solver_state and not name:
        record["solver"] = solver_section(context, record)
    return record
