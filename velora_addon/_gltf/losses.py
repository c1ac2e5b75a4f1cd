"""Names what a level has and a loader of its .glb will not get."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from .._export.record import Record
from .._model.description import Body
from .._model.problems import Problem

_PLUGIN_FIX = "Velora's Godot plugin restores it; elsewhere, set it in the game."
_OTHER_FIX = "Nor does Velora's Godot plugin. Set it in the game, or load the world JSON there."
_USUAL_GRAVITY = (0, -9.81, 0)
_MIN_GODOT_SIZE = 0.05  # metres
# The hints in a name on which Godot's importer acts even if the node has no mesh.
_GODOT_HINT = re.compile(r"[-_.](noimp|vehicle|wheel)[\d\s_.]*$|\$(noimp|vehicle|wheel)", re.I)


@dataclass(frozen=True)
class _Loss:
    what: str
    parts: str  # the list of the level in which to look
    applies: Callable[[Record], object]
    has_plugin_support: bool = False


def _behavior(kind: str, *keys: str) -> Callable[[Record], bool]:
    """Whether a body has the behaviour, and with `keys`, whether one of those is set in it."""
    return lambda body: any(
        each["type"] == kind and (not keys or any(map(each["settings"].get, keys)))
        for each in body.get("behaviors", ())
    )


def _setting(*keys: str) -> Callable[[Record], bool]:
    return lambda part: any(map(part.get, keys))


def _collider_setting(key: str) -> Callable[[Record], bool]:
    return lambda body: any(collider.get(key) for collider in body["colliders"])


def _has_mixed_colliders(body: Record) -> bool:
    keys = ("friction", "restitution", "layers", "collides_with", "surface_velocity")
    return len({repr([collider.get(key) for key in keys]) for collider in body["colliders"]}) > 1


def _is_dynamic_belt(body: Record) -> bool:
    return body["type"] == "dynamic" and _collider_setting("surface_velocity")(body)


def _is_tiny(body: Record, level: Record) -> bool:
    mass = body["computed"]
    # The side of a cube with the same inertia.
    size = math.sqrt(2 * sum(mass["inertia"][n][n] for n in range(3)) / mass["mass"])
    return body["type"] == "dynamic" and size * float(level["meters_per_unit"]) < _MIN_GODOT_SIZE


_LOSSES = (
    _Loss("buoyancy", "bodies", _behavior("buoyancy")),
    _Loss("sails and foils", "bodies", _behavior("foil")),
    _Loss("Follow Animation", "bodies", _behavior("follow")),
    _Loss(
        "Return At, Animated or Frozen",
        "bodies",
        _behavior("activation", "return_time", "is_animated", "is_frozen"),
    ),
    _Loss("the surface velocity of a dynamic body", "bodies", _is_dynamic_belt),
    _Loss("force fields", "fields", bool),
    _Loss("breaking", "joints", _setting("break_force", "break_torque", "strength")),
    _Loss("a vehicle's wheels", "bodies", _behavior("vehicle"), True),
    _Loss("Release At or Wait For", "bodies", _behavior("activation"), True),
    _Loss("a trigger's action", "bodies", _behavior("trigger_action"), True),
    _Loss("a surface velocity", "bodies", _collider_setting("surface_velocity"), True),
    _Loss("drag", "bodies", _setting("drag", "angular_drag"), True),
    _Loss("locked axes", "bodies", _setting("lock_position", "lock_rotation"), True),
    _Loss("starting asleep", "bodies", _setting("sleeping"), True),
    _Loss("a character's tuning", "bodies", _setting("stands"), True),
    _Loss(
        "rolling resistance",
        "bodies",
        lambda body: body["type"] == "dynamic" and _collider_setting("rolling_resistance")(body),
        True,
    ),
    _Loss("a joint's friction", "joints", _setting("friction", "linear_friction"), True),
    _Loss("a spring's damping", "joints", _setting("damping"), True),
)


def losses_of(record: Record, has_plugin: bool) -> Iterator[Problem]:
    """With `has_plugin`, the file is for a Godot project whose plugin restores some of it."""
    for loss in _LOSSES:
        names = _names(filter(loss.applies, record.get(loss.parts, ())))
        if names and not (loss.has_plugin_support and has_plugin):
            yield _notice(loss.what, names, loss.has_plugin_support)
    yield from _keyed_settings(record)
    if mixed := _names(filter(_has_mixed_colliders, record["bodies"])):
        cause = "Godot has one surface and one set of layers for a whole body."
        yield Problem("NOTICE", mixed, cause, "Its first part's are used there.")
    if tiny := _names(body for body in record["bodies"] if _is_tiny(body, record)):
        cause = "At its default settings, Godot lets so small a body sink into a floor."
        fix = "There, use Jolt Physics with a smaller Penetration Slop, or more physics ticks."
        yield Problem("NOTICE", tiny, cause, fix)
    if not has_plugin:
        yield from _without_plugin(record)


def fracture_losses(pieces: list[Body]) -> Iterator[Problem]:
    if names := tuple(sorted({piece.subject for piece in pieces})):
        cause = "In glTF it is one body with its pieces' meshes, and does not break."
        yield Problem("NOTICE", names, cause, "It breaks on a web page, and in the world JSON.")


def _names(parts: Iterable[Record]) -> tuple[str, ...]:
    """A glued bond has no name, and goes by one of its bodies."""
    return tuple(part["name"] or part.get("body_a") or part["id"] for part in parts)


def _notice(what: str, names: tuple[str, ...], has_plugin_support: bool = False) -> Problem:
    fix = _PLUGIN_FIX if has_plugin_support else _OTHER_FIX
    return Problem("NOTICE", names, f"glTF cannot hold {what}.", fix)


def _keyed_settings(record: Record) -> Iterator[Problem]:
    owners = {part["id"]: part["name"] for key in ("bodies", "joints") for part in record[key]}
    owners |= {part["id"]: body["name"] for body in record["bodies"] for part in body["colliders"]}
    targets = {track["target"] for track in record.get("tracks", ())}
    if keyed := tuple(sorted({owners[id] for id in targets if owners.get(id)})):
        yield _notice("keys on settings", keyed)
    if None in targets:
        yield _notice("keys on gravity", ())


def _without_plugin(record: Record) -> Iterator[Problem]:
    if math.dist(record["settings"]["gravity"], _USUAL_GRAVITY) > 0.05:
        yield _notice("the scene's gravity", (), True)
    if not math.isclose(record["meters_per_unit"], 1):
        yield _notice("the unit scale", (), True)
    exempt = {id for pair in record["no_collisions"] for id in pair}
    if names := _names(body for body in record["bodies"] if body["id"] in exempt):
        yield _notice("pairs that pass through each other", names, True)
    if names := tuple(filter(_GODOT_HINT.search, _names(record["bodies"]))):
        cause = "Godot takes the name for an import hint, and replaces or removes the body."
        yield Problem("NOTICE", names, cause, "Use Velora's Godot plugin, or rename the object.")
    cause = (
        "Without Velora's plugin, Godot reads no joints, friction, bounce, layers or Gravity "
        "setting, and starts no platform."
    )
    fix = "For Godot, export into its project with Install Godot Plugin."
    yield Problem("NOTICE", (), cause, fix)
