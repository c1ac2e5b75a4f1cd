"""Three shots of docs/artists/shots.md, from their models to their bakes.

The models come from the scripts in examples/shots, which are run up to the line `# Physics`.
"""

from pathlib import Path
from typing import Any

import bpy

from .controls import area_of, fill, pick, press, properties, sidebar
from .pictures import Guide, picture
from .workspace import await_preview, bake, look_at, play_to, select, show_tab, shown_place

_EXAMPLES = Path(__file__).resolve().parents[3] / "examples" / "shots"
context: Any = bpy.context


def _model(name: str) -> None:
    modelling, _physics = (_EXAMPLES / f"{name}.py").read_text().split("\n# Physics\n")
    exec(modelling, {})
    context.scene.frame_set(1)
    # These lines would hide small instances and the cable.
    overlay = area_of("VIEW_3D").spaces.active.overlay
    overlay.show_outline_selected = overlay.show_relationship_lines = False


def pills() -> Guide:
    _model("pills")
    look_at((0.05, 0, 0.07), 0.55)
    yield from select("Table")
    yield from press(sidebar(), "Static")
    yield from select("Glass")
    yield from press(sidebar(), "Animated")
    yield from fill(sidebar(), "Friction", 0.1)
    yield picture("pills-1", (sidebar(), "Animated"), (sidebar(), "Friction"))
    yield from select("Red Pill", "White Pill")
    yield from press(sidebar(), "Emit Selected")
    context.object.dimensions = (0.05, 0.05, 0)
    for label, value in (("Count", 300), ("End", 56), ("Friction", 0.3), ("Bounce", 0.2)):
        yield from fill(sidebar(), label, value)
    yield picture("pills-2", (sidebar(), "Emit Selected"), (sidebar(), "Count"))
    yield from pick(properties(), "Shape", "Capsule")
    yield from await_preview()
    yield from fill(properties(), "Velocity X", 0, 0, -0.4)
    yield from fill(properties(), "Random Spin/s", 600)
    assert context.object.velora.initial_velocity[2] < 0
    yield from play_to(30)
    yield picture("pills-3", (properties(), "Velocity X"), (properties(), "Random Spin/s"))
    yield from show_tab("SCENE")
    yield from fill(properties(), "Speed", 0.5)
    yield from bake()
    context.scene.frame_set(96)
    yield picture("pills-4", (properties(), "Speed"))
    assert (context.object.velora.emitter.count, context.scene.velora.time_scale) == (300, 0.5)


def logo() -> Guide:
    _model("logo")
    look_at((0, 0.33, 0), 3.2, tilt=0.6)
    yield from select("Logo")
    yield from press(sidebar(), "Static")
    yield from fill(sidebar(), "Friction", 0)
    yield picture("logo-1", (sidebar(), "Static"), (sidebar(), "Friction"))
    yield from select("Balls")
    context.scene.frame_set(50)
    yield picture("logo-2")
    yield from press(sidebar(), "Dynamic")
    yield from await_preview()
    yield from fill(properties(), "Gravity", 0)
    yield from fill(properties(), "Drag", 4)
    yield from bake()
    context.scene.frame_set(50)
    yield picture("logo-3", (properties(), "Drag"), (properties(), "Gravity"))
    assert (context.object.velora.drag, context.object.velora.gravity_scale) == (4, 0)


def crane() -> Guide:
    _model("crane")
    look_at((1.2, 0, 2.2), 18)
    yield from select("Ground", "Base", "Mast")
    yield from press(sidebar(), "Static")
    yield from select("Crate")
    yield from press(sidebar(), "Dynamic")
    yield from await_preview()
    yield picture("crane-1", (sidebar(), "Dynamic"))
    yield from select("Drum", "Sheave.001", "Sheave")
    yield from press(sidebar(), "Animated")
    for name in ("Sheave.001", "Sheave"):
        yield from select(name)
        yield from fill(sidebar(), "Friction", 0)
    yield from await_preview()
    yield picture("crane-2", (sidebar(), "Animated"), (sidebar(), "Friction"))
    yield from select("Cable")
    yield from press(sidebar(), "Make Cable", "Cable")
    yield from bake()
    context.scene.frame_set(88)
    yield picture("crane-3", (sidebar(), "Make Cable"))
    assert shown_place("Crate").z > 1.9


GUIDES = (pills, logo, crane)
