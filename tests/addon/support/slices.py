"""Runs the add-on's long work a step at a time, as the timer and the operators do in a window."""

import math
import time
from itertools import count as numbers
from unittest.mock import patch

import bpy

from velora_addon._playback import handlers, updater
from velora_addon._playback.session import session_of


def shortest():
    """In the block, an update pauses wherever it can."""
    return patch.object(updater, "_SLICE_SECONDS", 0.0)


def update(count=math.inf, until=lambda: False):
    """Take `count` slices of the preview's update. Return whether it has caught up."""
    scene, layer = bpy.context.scene, bpy.context.view_layer
    session = session_of(scene)
    for done in numbers():
        layer.update()
        has_caught_up = session.edited_at is None and not session.is_behind(scene)
        if done >= count or has_caught_up or until():
            return has_caught_up
        with session.between_frames(layer):
            if session.edited_at is not None:
                session.refresh(scene, waits=False)
            session.catch_up(scene)
        time.sleep(0.001)  # for the worker


def advance(job, count=math.inf, until=lambda: False):
    """Take `count` of a job's steps, not counting its waits for the worker."""
    for done in numbers():
        if done >= count or job.has_ended or until():
            return
        job.advance(0.0)
        while job.is_waiting:
            time.sleep(0.0002)
        bpy.context.view_layer.update()


def by_hand():
    """In the block, a change of frame counts as the user's own, which does not wait."""
    return patch.object(handlers.interaction, "is_by_hand", lambda _: True)
