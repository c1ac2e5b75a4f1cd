"""Renders the README's animation from the scene that `velora demo` writes.

uv run --group docs python -m tools.manual.animation velora-demo/demo.blend
"""

import sys
import tempfile
from pathlib import Path
from typing import Any

import bpy
from PIL import Image

_TARGET = Path(__file__).resolve().parents[2] / "docs" / "images" / "demo.webp"
_FRAMES, _SIZE = range(48, 104, 2), (560, 315)


def render(source: Path, folder: Path) -> None:
    bpy.ops.wm.open_mainfile(filepath=str(source))
    scene: Any = bpy.context.scene
    scene.render.resolution_x, scene.render.resolution_y = _SIZE
    scene.cycles.samples, scene.cycles.denoising_prefilter = 6, "NONE"
    pictures = []
    for frame in _FRAMES:
        scene.frame_set(frame)
        scene.render.filepath = str(folder / f"{frame}.png")
        bpy.ops.render.render(write_still=True)
        pictures.append(Image.open(scene.render.filepath).convert("RGB"))
    milliseconds = round(1000 * _FRAMES.step / scene.render.fps)
    pictures[0].save(
        _TARGET, save_all=True, append_images=pictures[1:], duration=milliseconds, quality=55
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        render(Path(sys.argv[1]), Path(temporary))
