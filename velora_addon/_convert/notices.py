"""Which objects Blender's simulation took in, and what a conversion says of the others."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from .._model.problems import Problem


@dataclass(frozen=True)
class Membership:
    """Blender ignores what is outside the collections of its rigid body world."""

    bodies: frozenset[Any]
    constraints: frozenset[Any]

    @classmethod
    def of(cls, scene: Any) -> "Membership":
        world = scene.rigidbody_world
        groups = (world.collection, world.constraints) if world else (None, None)
        return cls(*(frozenset(group.all_objects if group else ()) for group in groups))

    @property
    def is_in_use(self) -> bool:
        """If Blender simulated nothing, the settings were made for export or came by appending."""
        return any(obj.rigid_body and obj.rigid_body.type == "ACTIVE" for obj in self.bodies)


def linked_problems(obj: Any) -> Iterator[Problem]:
    if obj.library:
        cause = "It is linked from another file, so its new settings are not saved."
        fix = "Convert that file, or make the object local."
        yield Problem("WARNING", (obj.name_full,), cause, fix)


def outsider_notice(obj: Any, is_left_out: bool, fix: str) -> Problem:
    """`fix` says how to undo the choice."""
    fate = "So does Velora." if is_left_out else "Velora does not."
    cause = f"It was outside the rigid body world, so Blender ignored it. {fate}"
    return Problem("NOTICE", (obj.name_full,), cause, fix)
