"""Upgrades the data that an earlier release left in the open file. Every step is idempotent."""

import hashlib
import zlib
from typing import Any

import bpy
import numpy as np

from .._bpy_helpers.curves import bake_curves
from .._channels import deltas
from .._keyframes.edits import keys_checksum
from .._reading.animation.scene_keys import timelines_digest
from .._reading.change_detection.fingerprint import MARK, Fingerprint
from .._reading.change_detection.properties import array_of
from .._reading.environment import read_environment
from .._settings.assemblies import parts_by_compound
from .._settings.body import body_settings, has_settings
from .._settings.members import is_ragdoll, members_of
from .._settings.scene import scene_settings
from . import digests_1

_FINGERPRINTS = ("bake_digest", "impacts_digest")
# Replaces an old fingerprint that was already out of date. It never equals a real one.
_OUTDATED = f"{MARK}outdated"


def upgrade_file() -> None:
    """Upgrade the open file. Call this after a load."""
    for obj in filter(has_settings, bpy.data.objects):
        record = body_settings(obj).stored
        if record.is_posed:  # left in an autosave by an old preview that used delta transforms
            deltas.write(obj, deltas.stored(obj))
            record.is_posed = False
    upgrade_fingerprints()


def upgrade_fingerprints() -> None:
    """Convert old fingerprints, so that bakes and impacts that were up to date remain so.

    This is cheap if there are none, as it must run often: a scene can be appended at any time.
    """
    scenes = [scene for scene in bpy.data.scenes if _old_fingerprints(scene)]
    # Scenes can share objects, so compute all the old fingerprints before changing any object.
    with_old_fingerprints = [(scene, _fingerprint_1(scene)) for scene in scenes]
    for obj in {obj for scene in scenes for obj in scene.objects if deltas.is_baked(obj)}:
        if (checksum := keys_checksum(obj)) and not _was_edited(obj):
            body_settings(obj).stored.keys_checksum = checksum
    for scene, old in with_old_fingerprints:
        record, new = scene_settings(scene).stored, Fingerprint().take(scene)
        for name in _old_fingerprints(scene):
            setattr(record, name, new if getattr(record, name) == old else _OUTDATED)


def _old_fingerprints(scene: bpy.types.Scene) -> list[str]:
    if not scene.is_property_set("velora", ghost=False):
        return []
    found = {name: getattr(scene_settings(scene).stored, name) for name in _FINGERPRINTS}
    return [name for name, value in found.items() if value and not value.startswith(MARK)]


def _fingerprint_1(scene: bpy.types.Scene) -> str:
    members = members_of(scene)
    parts = [part for each in parts_by_compound(scene, members).values() for part in each]
    pending = [digests_1.Reference("objects", obj.session_uid) for obj in (*members, *parts)]
    digests: dict[digests_1.Reference, digests_1.Digest] = {}
    blocks: dict[str, dict[int, Any]] = {}
    while pending:
        if (reference := pending.pop()) not in digests:
            kind, session_uid, layers = reference
            if kind not in blocks:
                blocks[kind] = {block.session_uid: block for block in getattr(bpy.data, kind)}
            block = blocks[kind].get(session_uid)
            gone = digests_1.Digest(b"gone", ())
            digests[reference] = gone if block is None else digests_1.digest_of(block, layers)
            pending += digests[reference].references
    entries = (
        digest.own + b"".join(digests[each].own for each in digest.references)
        for digest in digests.values()
    )
    found = read_environment(scene)
    content = hashlib.blake2b(b"".join(sorted(entries))).digest() + repr(found).encode()
    content += timelines_digest(scene, found.clock.first_frame, found.clock.frame_count)
    return hashlib.blake2b(content, digest_size=16).hexdigest()


def _was_edited(obj: Any) -> bool:
    """Whether the baked keys differ from the old-format checksum.

    That checksum can be recomputed only for keys on whole frames, so other bakes count as unedited.
    """
    keys = [array_of(curve.keyframe_points, "co", 2).reshape(-1, 2) for curve in bake_curves(obj)]
    if is_ragdoll(obj) or any((each[:, 0] % 1).any() for each in keys):
        return False
    if len({len(each) for each in keys}) > 1:
        return True
    values = np.stack([each[:, 1] for each in keys], axis=1)
    checksum = zlib.crc32(keys[0][:, 0].astype(np.float64).tobytes() + values.tobytes())
    return f"{checksum:08x}" != body_settings(obj).stored.keys_checksum
