"""Turns a bake into keys on location and rotation, as if they had been animated by hand."""

from functools import partial
from itertools import compress
from typing import Any

import bpy

from .._bpy_helpers.blocks import exists, for_each_remaining
from .._bpy_helpers.curves import (
    DELTA_PATHS,
    assign,
    bake_curves,
    copy_keys,
    curves_of,
    drivers_of,
    is_bake,
    rotation_channel,
)
from .._channels import deltas
from .._keyframes import actions, targets
from .._keyframes.keys import Keys
from .._keyframes.new_actions import Channels, NewActions
from .._model.problems import Problem, RefusedError, listed
from .._model.tasks import Commit, Task, for_each
from .._playback.session import require_not_playing, session_of
from .._reading.behaviors.roles import carrier_of
from .._reading.change_detection.fingerprint import Fingerprint
from .._settings.behaviors import FOILS
from .._settings.body import body_settings, body_type, role_of
from .._settings.members import is_ragdoll, ragdoll_of
from .._settings.scene import is_baked, scene_settings
from .baker import bake_task, remove_bake
from .fingerprints import are_impacts_current, store_fingerprint
from .plain_keys import POSE_PATHS, plain_keys, plain_mode


def bake_to_keyframes(
    scene: bpy.types.Scene, tolerance: float
) -> Task[tuple[int, int, list[Problem]]]:
    """Bake if necessary, and convert the bake.

    Return how many objects got keys, how many keys they got, and the bake's problems.
    """
    require_not_playing()
    _require_keyable(scene)
    problems = (yield from bake_task(scene))[1] if (yield from _needs_baking(scene)) else []
    return *(yield from _make_plain(scene, tolerance)), problems


def _needs_baking(scene: bpy.types.Scene) -> Task[bool]:
    if not is_baked(scene) or scene_settings(scene).stored.is_run:
        return not is_baked(scene)
    digest = yield from Fingerprint().take_task(scene)
    return digest != scene_settings(scene).stored.bake_digest


def _require_keyable(scene: bpy.types.Scene) -> None:
    """Refuse objects on which something would override the keys, or add to them."""
    objects = [o for o in scene.objects if body_type(o) == "DYNAMIC" or deltas.is_baked(o)]
    for names, cause in (
        ([obj for obj in objects if not obj.is_editable], "is linked from another file"),
        (
            [obj for obj in objects if _is_overridden(obj)],
            "has a driver or a strip on its transform",
        ),
    ):
        if names:
            subject = listed(sorted(obj.name_full for obj in names))
            raise RefusedError(f"{subject} {cause}, so it cannot have plain keys. Use Bake.")


def _is_overridden(obj: Any) -> bool:
    moved = body_settings(obj).stored.moved_track
    tracks = [t for t in getattr(obj.animation_data, "nla_tracks", ()) if t.name != moved]
    strips = (strip for track in tracks for strip in track.strips if not is_bake(strip.action))
    in_strips = any(curve.data_path in DELTA_PATHS for each in strips for curve in curves_of(each))
    return in_strips or any(curve.data_path in POSE_PATHS for curve in drivers_of(obj))


def _make_plain(scene: bpy.types.Scene, tolerance: float) -> Task[tuple[int, int]]:
    """Return how many objects got keys, and how many keys. Ragdolls stay in the bake."""
    objects = list(scene.objects)
    objects = list(compress(objects, (yield from for_each("reading keys", _is_moved, objects))))
    if not objects:
        raise RefusedError("The bake moves no objects, but only bones or instances.")
    keyed = [obj for obj in objects if not body_settings(obj).stored.pose_target]
    every = yield from plain_keys(scene, keyed, tolerance)
    has_impacts = yield from are_impacts_current(scene)
    new = NewActions(scene.name, "Keys")
    try:
        channels = [(obj, _channels(obj, keys)) for obj, keys in zip(keyed, every, strict=True)]
        yield from new.fill(channels, lambda _: "")
        yield Commit.BEGIN
        convert = partial(_convert, new=new)
        used = yield from for_each_remaining("finishing", convert, objects)
        yield from actions.discard_task({action for each in used for action in each})
    finally:
        new.discard_unused()
    yield from _retype(scene, objects)
    if not is_baked(scene):
        yield from remove_bake(scene)
    yield from store_fingerprint(scene, has_impacts)
    yield Commit.END
    session_of(scene).restart(scene)
    return len(objects), sum(len(keys.frames) for keys in every)


def _is_moved(obj: Any) -> bool:
    is_body = deltas.is_baked(obj) and not is_ragdoll(obj) and not ragdoll_of(obj)
    return is_body and bool(bake_curves(obj))


def _channels(obj: Any, keys: Keys) -> Channels:
    return {
        "location": Keys(keys.frames, keys.values[:, :3]),
        rotation_channel(plain_mode(obj)): Keys(keys.frames, keys.values[:, 3:]),
    }


def _convert(obj: Any, new: NewActions) -> list[Any]:
    """Replace an object's bake by its plain keys. Return the bake's actions."""
    if body_settings(obj).stored.pose_target:
        targets.hand_over(obj)
        return actions.detach(obj)
    used = actions.detach(obj)
    data = obj.animation_data or obj.animation_data_create()
    for curve in curves_of(data):
        if curve.data_path not in POSE_PATHS:
            copy_keys(curve, new.curves_of(obj).new(curve.data_path, index=curve.array_index))
    if data.action:
        data.action.use_fake_user = True
    obj.rotation_mode = plain_mode(obj)
    obj.delta_location = obj.delta_rotation_euler = (0, 0, 0)
    obj.delta_rotation_quaternion = (1, 0, 0, 0)
    data.action_blend_type, data.action_influence = "REPLACE", 1.0
    assign(data, *new.action_of(obj))
    return used


def _retype(scene: bpy.types.Scene, objects: list[Any]) -> Task[None]:
    # Sampling an Animated body is slow, and is needed only if simulated bodies remain to hit it.
    role = "KINEMATIC" if is_baked(scene) else "NONE"
    dynamic = [obj for obj in objects if exists(obj) and body_type(obj) == "DYNAMIC"]
    yield from for_each_remaining(
        "finishing", lambda obj: setattr(body_settings(obj), "type", role), dynamic
    )
    for obj in scene.objects:
        if role_of(obj) in ("WHEEL", *FOILS) and carrier_of(obj) is None:
            body_settings(obj).role = "NONE"
