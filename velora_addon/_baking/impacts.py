"""Keeps recorded impacts up to date across a bake, which changes only the fingerprint."""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy

from .._reading.change_detection.fingerprint import Fingerprint
from .._settings.scene import scene_settings


@contextmanager
def impacts_kept(scene: bpy.types.Scene) -> Iterator[None]:
    record = scene_settings(scene).stored
    were_current = record.impacts_digest and record.impacts_digest == Fingerprint().take(scene)
    yield
    if were_current:
        record.impacts_digest = Fingerprint().take(scene)
