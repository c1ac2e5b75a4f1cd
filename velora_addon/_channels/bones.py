"""Poses a ragdoll's bones for the preview, prepares them for a bake, and restores them.

A bone has no delta transform. So the preview "holds" it with three Limit constraints whose minimum
equals their maximum. That leaves its channels alone, and needs no target object that a duplicate of
the armature would have to share.
"""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from .._settings.body import body_settings
from .._settings.members import group_of, is_ragdoll
from .constraints import add_limit, set_limits

CHANNELS = ("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale")
HOLDS = {
    "Velora Scale": "LIMIT_SCALE",
    "Velora Rotation": "LIMIT_ROTATION",
    "Velora Location": "LIMIT_LOCATION",
}
# These constraints are solved after all others, so they would override the Limit constraints.
_SOLVERS = ("IK", "SPLINE_IK")
UPDATE_TAGS = {"OBJECT", "DATA"}

Channels = dict[str, dict[str, list[float]]]


def _record(obj: Any) -> Any:
    return body_settings(obj).ragdoll.stored


def add_holds(obj: Any, names: Iterable[str]) -> None:
    for bone in (obj.pose.bones[name] for name in names):
        for name, kind in HOLDS.items():
            add_limit(bone, kind, name, "POSE").influence = 0.0


def remove_holds(obj: Any) -> None:
    hide(obj)
    for bone in obj.pose.bones:
        for constraint in [each for each in bone.constraints if each.name in HOLDS]:
            bone.constraints.remove(constraint)


def holdable(obj: Any) -> list[str]:
    return [bone.name for bone in obj.pose.bones if all(name in bone.constraints for name in HOLDS)]


def is_posed(obj: Any) -> bool:
    return is_ragdoll(obj) and bool(_record(obj).is_held)


def held_bones(obj: Any) -> list[str]:
    return [
        bone.name
        for bone in obj.pose.bones
        if any(each.name in HOLDS and each.influence for each in bone.constraints)
    ]


def hold(obj: Any, names: Sequence[str], rows: Sequence[Sequence[Sequence[float]]]) -> None:
    """Pose the named bones through their Limit constraints.

    Each row has a scale, XYZ Euler angles and a location, in the armature's space.
    """
    for name, row in zip(names, rows, strict=True):
        bone = obj.pose.bones.get(name)
        for label, values in zip(HOLDS, row, strict=True) if bone else ():
            if constraint := bone.constraints.get(label):
                set_limits(constraint, values)
    if not is_posed(obj):
        resume(obj, names)


def resume(obj: Any, names: Collection[str]) -> None:
    """Enable the bones' Limit constraints again, with the values that they last had."""
    _set_influence(obj, names, 1.0)
    _record(obj).is_held = True
    _mute(obj, _solvers(obj, names))


def hide(obj: Any) -> None:
    if is_posed(obj):
        _set_influence(obj, obj.pose.bones.keys(), 0.0)
        _record(obj).is_held = False
        if not _record(obj).channels:
            _unmute(obj)


def muted(obj: Any) -> list[tuple[str, str]]:
    """Return (bone name, constraint name) for each user constraint that Velora has muted."""
    return [(bone, name) for bone, name in json.loads(_record(obj).muted or "[]")]


def users_channels(obj: Any) -> Channels:
    """Return the user's stored values of the bone channels that a bake overwrites."""
    found: Channels = json.loads(_record(obj).channels or "{}")
    return found


def begin_bake(obj: Any, names: Collection[str]) -> None:
    """Store the user's values of the bones' channels."""
    hide(obj)
    _record(obj).channels = json.dumps(_channels(obj, names))


def mute_constraints(obj: Any, names: Collection[str]) -> None:
    """For a bake whose keys have the effect of the bones' constraints in them."""
    own = [(name, each.name) for name in names for each in obj.pose.bones[name].constraints]
    _mute(obj, [*(pair for pair in own if pair[1] not in HOLDS), *_solvers(obj, names)])


def _has_record(obj: Any) -> bool:
    """Whether it is a ragdoll, or an armature whose bones have the keys of a recorded walk."""
    return obj.type == "ARMATURE" and bool(group_of(obj, "ragdoll"))


def end_bake(obj: Any) -> None:
    if _has_record(obj):
        hide(obj)
        _write(obj, users_channels(obj))
        _unmute(obj)
        _record(obj).channels = ""


@contextmanager
def at_rest(objects: list[Any]) -> Iterator[None]:
    """Restore the user's own channels and constraints on ragdolls for the block."""
    covered = [
        (obj, held_bones(obj), muted(obj), _channels(obj, users_channels(obj)))
        for obj in objects
        if _has_record(obj)
    ]
    try:
        for obj, *_ in covered:
            hide(obj)
            _unmute(obj)
            _write(obj, users_channels(obj))
        yield
    finally:
        for obj, held, off, shown in covered:
            hide(obj)
            _unmute(obj)
            _write(obj, shown)
            _mute(obj, off)
            if held:
                resume(obj, held)


def _set_influence(obj: Any, names: Collection[str], influence: float) -> None:
    for bone in filter(None, map(obj.pose.bones.get, names)):
        for constraint in bone.constraints:
            if constraint.name in HOLDS and constraint.influence != influence:
                constraint.influence = influence


def solved_bones(obj: Any) -> list[tuple[str, tuple[str, str]]]:
    """List each bone of an IK chain, with the (bone, name) of the chain's constraint."""
    return [
        (link.name, (bone.name, each.name))
        for bone in obj.pose.bones
        for each in bone.constraints
        if each.type in _SOLVERS
        for link in [bone, *bone.parent_recursive][: each.chain_count or None]
    ]


def _solvers(obj: Any, names: Collection[str]) -> list[tuple[str, str]]:
    return [solver for name, solver in solved_bones(obj) if name in names]


def _constraint(obj: Any, bone: str, name: str) -> Any:
    return obj.pose.bones[bone].constraints.get(name) if bone in obj.pose.bones else None


def _mute(obj: Any, pairs: list[tuple[str, str]]) -> None:
    off = muted(obj)
    for pair in pairs:
        if (constraint := _constraint(obj, *pair)) and not constraint.mute:
            constraint.mute = True
            off.append(pair)
    if off:
        _record(obj).muted = json.dumps(off)


def _unmute(obj: Any) -> None:
    for pair in muted(obj):
        if constraint := _constraint(obj, *pair):
            constraint.mute = False
    _record(obj).muted = ""


def _channels(obj: Any, names: Iterable[str]) -> Channels:
    found = filter(None, map(obj.pose.bones.get, names))
    return {bone.name: {name: list(getattr(bone, name)) for name in CHANNELS} for bone in found}


def _write(obj: Any, channels: Channels) -> None:
    for name, values in channels.items():
        for channel, value in values.items() if name in obj.pose.bones else ():
            setattr(obj.pose.bones[name], channel, value)
