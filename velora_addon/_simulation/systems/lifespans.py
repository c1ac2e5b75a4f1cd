"""Keeps bodies out of the simulation until they appear, and after they vanish."""

from collections import defaultdict
from collections.abc import Iterator

import velora_core as core

from ..._model.description import Body, Description
from .base import BlenderOnlySystem, Context, StepTime

_Pair = tuple[Body, core.RigidBody]


class LifespanSystem(BlenderOnlySystem):
    """An absent body stays in the world with its colliders off, so that no body's row changes."""

    feature = "bodies that appear or vanish during the shot"

    def __init__(self, context: Context) -> None:
        self._appearing = defaultdict[int, list[_Pair]](list)
        self._vanishing = defaultdict[int, list[_Pair]](list)
        # By absent body: the joints that are off because of it.
        self._absent: dict[core.RigidBody | None, list[core.Joint]] = {}
        for body, rigid in context.pairs:
            if body.vanish_step is not None:
                self._vanishing[body.vanish_step].append((body, rigid))
            if body.appear_step:
                self._appearing[body.appear_step].append((body, rigid))
                self._turn_off(rigid, with_glue=False)

    @staticmethod
    def users(description: Description) -> Iterator[str]:
        return (body.subject for body in description.bodies if body.comes_or_goes)

    def pre_step(self, time: StepTime) -> None:
        for body, rigid in self._appearing.get(time.step, ()):
            if body.is_present(time.step):
                self._turn_on(body, rigid)
        for body, rigid in self._vanishing.get(time.step, ()):
            self._turn_off(rigid, with_glue=True)
            if body.type == "dynamic":
                rigid.static = True

    def _turn_on(self, body: Body, rigid: core.RigidBody) -> None:
        for collider in rigid.colliders:
            collider.enabled = body.surface is None  # a deforming body collides by its patches
        for joint in self._absent.pop(rigid):
            other = joint.body_b if joint.body_a is rigid else joint.body_a
            if other in self._absent:
                self._absent[other].append(joint)
            else:
                joint.enabled = True

    def _turn_off(self, rigid: core.RigidBody, with_glue: bool) -> None:
        for collider in rigid.colliders:
            collider.enabled = False
        turned_off = self._absent.setdefault(rigid, [])
        for joint in rigid.joints:
            if joint.enabled and (with_glue or not isinstance(joint, core.GlueJoint)):
                joint.enabled = False
                turned_off.append(joint)
