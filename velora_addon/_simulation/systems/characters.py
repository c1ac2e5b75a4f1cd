"""Writes Character objects into a level as character controllers.

The world has each as an animated capsule. Only play mode makes one of them a controller.
"""

from itertools import product
from typing import Any

from velora_core import CharacterController, Quat, Vec3, part_to_json

from ..._model.description import Body
from .base import Context, LevelSystem, Record


class CharacterSystem(LevelSystem):
    def __init__(self, context: Context) -> None:
        self._description = context.description

    def to_level(self, level: Record, bodies: list[tuple[Body, Record]]) -> None:
        characters = self._description.characters
        for body, record in bodies if characters else ():
            if options := characters.get(body.key):
                _make_character(options, record, level)


def _make_character(options: dict[str, Any], body: Record, level: Record) -> None:
    """Convert a body's JSON record from a kinematic capsule to a character controller."""
    (capsule,) = body["colliders"]
    position, turn = Vec3(*body["position"]), Quat(*body["rotation"])
    center = position + turn.rotate(capsule["position"])
    character = part_to_json(
        CharacterController(
            position=center,
            id=body["id"],
            name=body["name"],
            layers=capsule["layers"],
            collides_with=capsule["collides_with"],
            **options,
        )
    )
    body.pop("behaviors", None)  # its keys are a recorded run, or only place it
    body |= character["body"]
    body["colliders"][0]["id"] = capsule["id"]
    level["characters"].append(character | {"body": body["id"]})
    # The body's frame has changed from its object's to an upright one at the capsule's centre.
    # Convert its joint anchors, so that they stay in the same place in the world.
    for joint, side in product(level["joints"], "ab"):
        if joint[f"body_{side}"] != body["id"]:
            continue
        frame = joint.get(f"frame_{side}")
        anchor = frame["position"] if frame else joint[f"anchor_{side}"]
        anchor[:] = position + turn.rotate(anchor) - center
        if frame:
            frame["rotation"] = list(turn * frame["rotation"])
