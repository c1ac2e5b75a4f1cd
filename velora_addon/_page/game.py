"""Reads what a page plays: play mode's world, and the rules of its player.

runtimes/js/player/rules.ts has the types of the rules.
"""

from dataclasses import dataclass
from typing import Any

from velora_core import RigidBody, World

from .._export.extras import extras_of
from .._export.record import Record
from .._gltf.bone_clips import clips_record
from .._model.description import Body, Description
from .._model.problems import Problem, RefusedError
from .._play.driving import DrivingGame
from .._play.new_game import new_game, read_field_of_view, speed_of
from .._play.walking import NoGroundError, WalkingGame
from .._reading.reader import read_play
from .._settings.scene import scene_settings
from .._simulation.driver import Simulation
from .._simulation.setups import SETUPS


@dataclass(frozen=True)
class PageGame:
    world: Record  # world JSON, Z-up
    rules: Record
    description: Description
    ids: list[tuple[Body, str]]  # each body's id in `world`; for a wheel, the wheel's id
    problems: list[Problem]


def read_game(scene: Any, played: Any) -> PageGame:
    """`played` is a character, a vehicle, or None to walk from the 3D cursor."""
    play = scene_settings(scene).play
    try:
        game = new_game(scene, played, is_level=True)
    except NoGroundError:
        if played:
            raise
        description = read_play(scene, None, is_level=True)
        simulation = Simulation(description, is_game=True, loops=play.use_loop)
        if not simulation.pairs:
            raise RefusedError("The scene has no bodies and no scenery to export.") from None
        cause = "There is no floor below the 3D cursor, so the page has an orbit camera."
        notice = Problem("NOTICE", (), cause, "To walk, add a Character or move the 3D cursor.")
        problems = [*description.problems, *simulation.problems, notice]
        world, pairs, player = simulation.world, simulation.pairs, {"type": "orbit"}
    else:
        world, pairs = game.world, game.pairs
        description, problems = game.description, game.problems
        player = _walker(scene, game) if isinstance(game, WalkingGame) else _driver(game)
    environment = description.environment
    rules = {
        "player": player,
        "speed": speed_of(scene, environment.clock),
        "fieldOfView": read_field_of_view(scene),
        "metersPerUnit": environment.meters_per_unit,
        "viewTransform": scene.view_settings.view_transform,
    }
    ids = [(body, str(rigid.id)) for body, rigid in pairs]
    record = _world_record(scene, world, pairs, description)
    if SETUPS:
        cause = "Scripts' set-ups are Python, and do not run on the page."
        problems = [*problems, Problem("WARNING", (), cause, "Script the page in JavaScript.")]
    return PageGame(record, rules, description, ids, problems)


def _walker(scene: Any, game: WalkingGame) -> Record:
    return {
        "type": "walk",
        "body": game.player.body.id,
        "start": list(game.start),
        "yaw": game.placement.yaw,
        "modelFeet": game.placement.feet.tolist() if game.has_model else None,
        "isThirdPerson": game.is_third_person,
        "boomLength": game.settings.boom_length / game.meters_per_unit,
        "fallHeight": game.fall_height,
        "animation": game.animator and clips_record(scene, game.animator.clips),
    }


def _driver(game: DrivingGame) -> Record:
    chassis = game.controller.chassis
    return {
        "type": "drive",
        "body": chassis.id,
        "size": game.player_size,
        "center": list(chassis.mass_properties.center),
        "forward": list(game.controller.vehicle.forward),
        "fallHeight": game.fall_height,
    }


def _world_record(
    scene: Any, world: World, pairs: list[tuple[Body, RigidBody]], description: Description
) -> Record:
    record = world.to_json(solver_state=False)
    # The wheels' placeholder bodies only carry poses to Blender. The page asks the vehicle.
    wheel_keys = description.behaviors.wheel_keys
    placeholders = {rigid.id for body, rigid in pairs if body.key in wheel_keys}
    record["bodies"] = [body for body in record["bodies"] if body["id"] not in placeholders]
    objects = {obj.session_uid: obj for obj in scene.objects}
    names = {obj: obj.name_full for obj in scene.objects}
    owners = {rigid.id: objects[body.key] for body, rigid in pairs if body.key in objects}
    for body in record["bodies"]:
        if body["id"] in owners and (extras := extras_of(owners[body["id"]], names)):
            body["extras"] = extras
    return record
