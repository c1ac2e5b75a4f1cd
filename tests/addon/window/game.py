"""The example level, played to its end with the keys."""

from ..support import example_level
from .directing import OUTPUT
from .driver import play, screenshot, send, steps, stopped, tap, until, viewport, window
from .driving import open_shot

KEYS = {"forward": "W", "right": "D", "left": "A"}


def the_example_level_is_completed():
    yield from open_shot("level")
    viewport().spaces.active.shading.color_type = "MATERIAL"
    yield from screenshot(OUTPUT / "character.png")
    window().view_layer.objects.active = window().scene.objects["Lock"]
    game = yield from play()
    game.camera.yaw = -0.6  # towards the crate
    tap("E")
    yield from until(lambda: game.player.held)
    yield from steps(game, 60)
    tap("LEFTMOUSE")
    yield from until(lambda: not game.player.held)
    game.camera.yaw = 0
    for index, leg in enumerate(example_level.ROUTE):
        key = KEYS.get(leg[0], "F19")
        send(key)
        yield from until(lambda leg=leg: example_level.has_passed(game.player.feet, leg))
        send(key, "RELEASE")
        yield from screenshot(OUTPUT / f"level_{index}.png")
    assert game.score() == [("Collected", "6 of 6")]
    tap("ESC")
    yield from stopped()
