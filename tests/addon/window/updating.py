"""What an update shows before Blender is restarted."""

from collections.abc import Iterator
from typing import Any
from unittest import mock

import velora_addon
from velora_addon import _engine

from .driver import until


def the_request_for_a_restart_is_drawn_without_any_input() -> Iterator[None]:
    draws: list[Any] = []
    velora_addon.unregister()
    yield from [None] * 20  # for the redraws that this causes
    with mock.patch.object(_engine, "_draw_request", lambda menu, _: draws.append(menu)):
        _engine.ask_for_restart()
        yield from until(lambda: draws)
        _engine.withdraw_request()
    velora_addon.register()
