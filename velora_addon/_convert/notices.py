"""Finds the objects in Blender's rigid body world, and reports on those outside it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from .._model.problems import Problem


@dataclass(frozen=True)
class Membership:
    """The objects in the collections of Blender's rigid body world. Blender ignores all others."""

    bodies: frozenset[Any]
    constraints: frozenset[Any]

    @classmethod
    def of(cls, scene: Any) -> "Membership":
        world = scene.rigidbody_world
        groups = (world.collection, world.constraints) if world else (None, None)
        return cls(*(frozenset(group.all_objects if group else ()) for group in groups))

    @property
    def is_in_use(self) -> bool:
        """Whether Blender's world has an active body.

        If it has none, the rigid body settings were made for export or were appended, so membership
        says nothing about the user's intent.
        """
        return any(obj.rigid_body and obj.rigid_body.type == "ACTIVE" for obj in self.bodies)


def linked_problems(obj: Any) -> Iterator[Problem]:
    if obj.library:
        cause = "It is linked from another file, so its new settings are not saved."
        fix = "Convert that file, or make the object local."
        yield Problem("WARNING", (obj.name_full,), cause, fix)


def outsider_notice(obj: Any, is_left_out: bool, fix: str) -> Problem:
    """Return the notice for an object outside the rigid body world.

    `fix` says how to override it.
    """
    fate = "So does Velora." if is_left_out else "Velora does not."
    cause = f"It was outside the rigid body world, so Blender ignored it. {fate}"
    return Problem("NOTICE", (obj.name_full,), cause, fix)
