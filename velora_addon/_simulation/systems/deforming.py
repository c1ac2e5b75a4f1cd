"""Updates the deforming colliders before each step."""

from collections.abc import Iterator

from ..._model.description import Description
from .base import BlenderOnlySystem, Context, StepTime


class DeformingSystem(BlenderOnlySystem):
    feature = "a deforming collider, which keeps the shape of the first frame"

    def __init__(self, context: Context) -> None:
        self._colliders = context.built.deforming

    @staticmethod
    def users(description: Description) -> Iterator[str]:
        return (body.subject for body in description.bodies if body.surface)

    def pre_step(self, time: StepTime) -> None:
        for collider in self._colliders:
            collider.pre_step(time.step, time.row)
