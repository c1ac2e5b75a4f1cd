"""Writes a scene as one HTML file that plays it."""

from pathlib import Path
from typing import Any

import bpy

from .._export.atomic_write import write_file
from .._export.level import Review
from .._export.record import omissions_of
from .._model.problems import Problem, RefusedError, merged
from .._playback.session import require_not_playing
from .._reading.bodies.characters import choose_player, choose_vehicle
from .document import page_of, read_player
from .game import read_game
from .models import models_of


def export_page(scene: Any, path: Path, review: Review | None = None) -> list[Problem]:
    """Write the page and return the problems. A failure leaves an existing file intact."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise RefusedError(f'The file must be an .html file, not "{path}".')
    require_not_playing()
    player = read_player()
    view_layer = bpy.context.view_layer if bpy.context.scene == scene else scene.view_layers[0]
    played = choose_vehicle(view_layer) or choose_player(view_layer)
    game = read_game(scene, played)
    problems = merged([*game.problems, *omissions_of(scene)])
    if review:
        review(problems)
    models = models_of(scene, game, played)
    write_file(path, page_of(path.stem, player, game.rules, game.world, models))
    return problems
