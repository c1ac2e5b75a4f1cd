"""Simulated input, and a loop that runs generators between Blender's events."""

import json
import os
import subprocess
import sys
import time
import traceback

import bpy

from velora_addon._play.window import PlayWindow

# Software drawing on a busy machine is slow, so nothing waits for a time: only for a result.
_PATIENCE_SECONDS = 60


def window():
    return bpy.context.window_manager.windows[0]


def viewport():
    areas = [area for area in window().screen.areas if area.type == "VIEW_3D"]
    return max(areas, key=lambda area: area.width * area.height)


def in_area(area):
    region = [region for region in area.regions if region.type == "WINDOW"][-1]
    return bpy.context.temp_override(window=window(), area=area, region=region)


def send(type, value="PRESS", right=0):
    area = viewport()
    x, y = area.x + area.width // 3 + right, area.y + area.height // 2
    window().event_simulate(type=type, value=value, x=x, y=y)


def tap(type):
    send(type)
    send(type, "RELEASE")


def until(is_done):
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not is_done():
        assert time.monotonic() < deadline, "it did not come about"
        yield


def steps(game, count):
    goal = game.world.step_count + count
    yield from until(lambda: game.world.step_count >= goal)


def play(area=None, **options):
    send("MOUSEMOVE", "NOTHING")
    yield
    with in_area(area or viewport()):
        assert bpy.ops.velora.play("INVOKE_DEFAULT", **options) == {"RUNNING_MODAL"}
    return PlayWindow.current.run.game


def stopped():
    yield from until(lambda: not window().modal_operators)
    assert PlayWindow.current is None


def screenshot(path):
    yield
    yield
    subprocess.run(["scrot", "--overwrite", "--quality", "85", str(path)], check=True)


def run(scenarios, results_path):
    """Each is a generator. The first that fails ends the run, since it leaves a mess."""
    results = {}

    def everything():
        for scenario in scenarios:
            try:
                yield from scenario()
            except Exception:
                results[scenario.__name__] = traceback.format_exc()
                return
            results[scenario.__name__] = "passed"

    def resume(rest=everything()):  # noqa: B008
        if next(rest, "done") is None:
            return 0.02
        results_path.write_text(json.dumps(results))
        sys.stdout.flush()
        os._exit(0)

    bpy.context.preferences.view.show_splash = False
    # Anti-aliasing would draw each picture several times over.
    bpy.context.preferences.system.viewport_aa = "FXAA"
    bpy.app.timers.register(resume, first_interval=0.5, persistent=True)
