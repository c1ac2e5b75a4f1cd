"""Driving with the keys, and the panels of vehicles, water and sails."""

import runpy

import bpy

from .directing import OUTPUT, SHOTS
from .driver import in_area, play, screenshot, send, stopped, tap, until, viewport, window


def open_shot(name):
    with in_area(viewport()):
        bpy.ops.velora.clear_bake()
        bpy.data.batch_remove(bpy.data.objects)
        window().scene.animation_data_clear()
        window().scene.frame_set(1)
        runpy.run_path(str(SHOTS / f"{name}.py"))
    viewport().spaces.active.shading.color_type = "OBJECT"
    yield
    for area in window().screen.areas:
        if area.type == "PROPERTIES":
            area.spaces.active.context = "PHYSICS"


def a_car_is_driven_and_recorded():
    yield from open_shot("driving")
    scene = window().scene
    game = yield from play(record=True)
    vehicle, chassis = game.controller.vehicle, game.controller.chassis
    send("W")
    yield from until(lambda: vehicle.speed > 4)
    send("A")
    yield from until(lambda: chassis.position.x > 1)
    yield from screenshot(OUTPUT / "driving.png")
    send("W", "RELEASE")
    send("A", "RELEASE")
    send("SPACE")
    yield from until(lambda: chassis.is_sleeping)
    send("SPACE", "RELEASE")
    end, frames = chassis.position, game.world.step_count // game.clock.steps_per_frame
    tap("ESC")
    yield from stopped()
    assert scene.velora.stored.is_run
    scene.frame_set(1 + frames)
    assert end.distance_to(scene.objects["Car"].matrix_world.translation) < 0.01


def every_role_has_its_panel():
    window().view_layer.objects.active = window().scene.objects["Wheel"]
    yield from screenshot(OUTPUT / "wheel.png")
    yield from open_shot("crates")
    window().scene.frame_set(100)
    for name in ("Wind", "Sail", "Boat", "Sea"):
        window().view_layer.objects.active = window().scene.objects[name]
        yield from screenshot(OUTPUT / f"{name.lower()}.png")
    assert not window().scene.velora.is_bake_stale
