"""Puts joints between the bodies and within the ragdolls of a scene."""

import bpy

from ..._model.description import Body
from ..._model.joints import Joint
from ..._model.problems import Problem, UnusableError
from ..._model.tasks import Progress, Task
from ..._settings.body import body_settings
from ..._settings.members import ragdoll_of
from .joint import JointReader, check_joint
from .ragdolls import RagdollData


def link(
    reader: JointReader,
    objects: list[bpy.types.Object],
    bodies: list[Body],
    ragdolls_data: list[RagdollData],
) -> Task[tuple[list[Joint], list[Problem]]]:
    """Read the joint objects, and return the joints and their problems.

    A joint within a ragdoll is read on the rest pose, once for each armature that uses it.
    """
    parts = (body for data in ragdolls_data for body in data.bodies.values())
    by_key = {body.key: body for body in (*bodies, *parts)}
    joints: list[Joint] = []
    problems: list[Problem] = []
    for row, obj in enumerate(objects):
        yield Progress("reading joints", row / len(objects))
        group = body_settings(obj).joint
        ends = [end.session_uid if end else 0 for end in (group.body, group.base)]
        containing = [data for data in ragdolls_data if all(key in data.bodies for key in ends)]
        owner = group.body and group.base and ragdoll_of(group.body)
        is_inner = owner and owner == ragdoll_of(group.base or obj)
        if is_inner and not containing and all(data.armature != owner for data in ragdolls_data):
            continue  # its whole ragdoll is left out, and that has been reported
        try:
            found = [data.adapt_joint(reader.read(obj, data.laid_out)) for data in containing]
            found = found or [reader.read(obj, by_key)]
        except UnusableError as error:
            problems.append(error.problem(obj.name_full))
        else:
            joints += found
            problems += check_joint(obj, found[0], by_key)
    return joints, problems
