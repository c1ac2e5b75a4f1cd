"""Gives bodies the frames at which their objects appear and vanish."""

from dataclasses import replace
from typing import Any

from ..._model.description import Body, Clock
from ..._settings.body import body_settings
from ..._settings.lifespan import frames_present


def with_lifespans(objects: list[Any], bodies: list[Body], clock: Clock) -> list[Body]:
    frames = {obj.session_uid: frames_present(body_settings(obj)) for obj in objects}

    def limited(body: Body) -> Body:
        appear, vanish = frames.get(body.owner, (None, None))
        if appear is not None:
            step = max(round(clock.step_at(appear)), body.appear_step)
            release = max(step, body.release_step) if body.type == "dynamic" else 0
            body = replace(body, appear_step=step, release_step=release)
        if vanish is not None:
            step = round(clock.step_at(vanish))
            body = replace(body, vanish_step=min(step, body.vanish_step or step))
        return body

    return list(map(limited, bodies))
