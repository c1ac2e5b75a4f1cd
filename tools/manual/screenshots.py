"""Follows the manual's guides in a Blender window, and takes the picture of each step.

Every Velora button and field is worked by mouse and key events. Run it from the root of a clone, on
an X screen of 1600 x 1000 that has `scrot`:

    blender --factory-startup --enable-event-simulate -P tools/manual/screenshots.py -- [GUIDE...]

Each guide's scene is left in `build/guides`, or a picture of the window if the guide fails.
"""

import os
import subprocess
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy

ROOT = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(ROOT), str(ROOT / "tools")]

import velora_addon  # noqa: E402
from manual.window import artists, games, pictures, shots  # noqa: E402

GUIDES = {guide.__name__: guide for page in (artists, shots, games) for guide in page.GUIDES}
_SCENES = ROOT / "build" / "guides"


def follow_all(names: list[str]) -> Iterator[None]:
    failed = []
    for name in names:
        # A new file, so that each guide finds the panels as a newcomer does.
        bpy.ops.wm.read_homefile()
        yield
        try:
            yield from pictures.follow(GUIDES[name](), ROOT / "docs" / "images")
            bpy.ops.wm.save_as_mainfile(filepath=str(_SCENES / f"{name}.blend"), copy=True)
        except Exception:
            traceback.print_exc()
            subprocess.run(["scrot", "--overwrite", _SCENES / f"{name}.png"], check=False)
            failed.append(name)
    print(f"Failed: {', '.join(failed)}" if failed else "Every guide was followed.", flush=True)
    os._exit(bool(failed))


def main() -> None:
    velora_addon.register()
    preferences: Any = bpy.context.preferences
    preferences.view.show_splash = preferences.view.show_tooltips = False
    preferences.system.viewport_aa = "FXAA"
    _SCENES.mkdir(parents=True, exist_ok=True)
    wanted = sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else []
    steps = follow_all(wanted or list(GUIDES))

    def resume() -> float:
        next(steps)
        return 0.02

    bpy.app.timers.register(resume, first_interval=1.0, persistent=True)


if __name__ == "__main__":
    main()
