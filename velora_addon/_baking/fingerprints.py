"""The fingerprints of a bake and of recorded impacts. Baking leaves current impacts current."""

import bpy

from .._model.tasks import Task
from .._reading.change_detection.fingerprint import Fingerprint
from .._settings.scene import scene_settings


def are_impacts_current(scene: bpy.types.Scene) -> Task[bool]:
    digest = scene_settings(scene).stored.impacts_digest
    return bool(digest) and digest == (yield from Fingerprint().take_task(scene))


def store_fingerprint(scene: bpy.types.Scene, has_current_impacts: bool) -> Task[None]:
    """Mark the bake, if there is one, and the impacts, if they were current, as up to date."""
    if has_current_impacts or scene_settings(scene).stored.bake_version:
        digest = yield from Fingerprint().take_task(scene)
        record = scene_settings(scene).stored
        if record.bake_version:
            record.bake_digest = digest
        if has_current_impacts:
            record.impacts_digest = digest
