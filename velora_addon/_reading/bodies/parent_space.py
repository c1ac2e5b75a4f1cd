"""Decides how a simulated pose can be shown on an object, in the preview and in a bake."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ..._bpy_helpers.curves import DELTA_PATHS, drivers_of, holders_of, is_bake, user_curves
from ..._channels import deltas
from ..._channels.constraints import users_constraints
from ..._model.description import Body, Clock, ParentSpace
from ..._settings.body import body_type, role_of
from ..._settings.members import is_ragdoll
from ..animation.motion import TRANSFORM_PATHS, Motion, ancestors, is_carried, may_move

# If a parent's axis scales differ by more than this fraction, a rotating child is visibly sheared.
_UNEVEN_SCALE = 1e-4


def parent_space_of(obj: Any, motion: Motion, clock: Clock, release_step: int = 0) -> ParentSpace:
    moves = may_move(obj)
    follows = moves and follows_bodies(obj)
    needs_target = (
        follows
        or (obj.parent is not None and _is_uneven(motion.parent))
        or (moves and _is_overridden(obj, clock, release_step))
    )
    return ParentSpace(
        rotation_mode=obj.rotation_mode,
        parent=motion.parent,
        deltas=motion.deltas,
        stretch=motion.stretch,
        is_absolute=moves or deltas.is_baked(obj) or bool(obj.library),
        follows_bodies=follows or deltas.is_baked(obj),
        # A linked object cannot refer to a local constraint target.
        needs_target=needs_target and not obj.library,
    )


def with_carriers(scene: bpy.types.Scene, bodies: list[Body]) -> list[Body]:
    """Set `ParentSpace.carrier` of each posed body to its nearest ancestor that is also posed."""
    movers = {body.key for body in bodies if body.parent_space}
    carriers = {
        obj.session_uid: next(
            (a.session_uid for a in ancestors(obj) if a.session_uid in movers), None
        )
        for obj in scene.objects
        if obj.parent and obj.session_uid in movers
    }
    return [
        replace(body, parent_space=replace(body.parent_space, carrier=carriers[body.key]))
        if body.parent_space and carriers.get(body.key)
        else body
        for body in bodies
    ]


def follows_bodies(obj: Any) -> bool:
    """Return whether an object depends on a simulated body other than through plain parenting."""
    chain = (obj, *ancestors(obj))
    if any(users_constraints(link) and is_carried(link) for link in chain):
        return True
    found = [each for link in chain for each in _inputs(link)]
    seen = set(found)
    for each in found:
        if body_type(each) == "DYNAMIC" or role_of(each) == "WHEEL" or is_ragdoll(each):
            return True
        more = {*_inputs(each), *filter(None, [each.parent])} - seen
        seen |= more
        found.extend(more)
    return False


def _inputs(obj: Any) -> Iterator[Any]:
    """Yield the objects that an object's transform or pose depends on, except a plain parent."""
    if obj.parent and (obj.parent_type != "OBJECT" or obj.parent.type == "CURVE"):
        yield obj.parent
    bones = obj.pose.bones if obj.pose and not is_ragdoll(obj) else ()
    for constraint in (*users_constraints(obj), *(c for bone in bones for c in bone.constraints)):
        for owner in (constraint, *getattr(constraint, "targets", ())):
            found = (getattr(owner, name, None) for name in ("target", "pole_target"))
            yield from (each for each in found if each and constraint.enabled)
    for curve in drivers_of(obj):
        if not curve.mute and curve.data_path.startswith(
            (*TRANSFORM_PATHS, "constraints[", "pose.")
        ):
            targets = (t.id for variable in curve.driver.variables for t in variable.targets)
            yield from (
                each for each in targets if isinstance(each, bpy.types.Object) and each != obj
            )


def _is_uneven(parents: Any) -> bool:
    scales = np.linalg.svd(parents, compute_uv=False)
    return bool((scales[:, 0] - scales[:, 2] > _UNEVEN_SCALE * scales[:, 0]).any())


def _is_overridden(obj: Any, clock: Clock, release_step: int) -> bool:
    """Return whether a driver or a constraint would act on top of a bake's keys."""
    keyed = (*DELTA_PATHS, deltas.rotation_path(obj.rotation_mode))
    if any(curve.data_path in keyed and not curve.mute for curve in drivers_of(obj)):
        return True
    free = [clock.frame_at(step) for step in range(release_step + 1, clock.last_step + 1)]
    return any(_acts_during(obj, constraint, free) for constraint in users_constraints(obj))


def _acts_during(obj: Any, constraint: Any, frames: list[float]) -> bool:
    """Return whether a constraint may have influence at any of the frames.

    Its keys are evaluated, since its `influence` property only holds the current frame's value.
    """
    start, influence = f"{constraint.path_from_id()}.", constraint.path_from_id("influence")
    curves = [c for c in user_curves(obj) if c.data_path.startswith(start) and not c.mute]
    if not curves and not any(c.data_path.startswith(start) for c in drivers_of(obj)):
        return bool(constraint.enabled and constraint.influence)
    actions = [each for each in holders_of(obj) if each.action and not is_bake(each.action)]
    is_plain = actions == [obj.animation_data] and obj.animation_data.action_influence == 1
    is_driven = any(curve.data_path == influence for curve in drivers_of(obj))
    keys = next((curve for curve in curves if curve.data_path == influence), None)
    if is_driven or keys is None or not is_plain:
        return True
    return any(keys.evaluate(frame) > 0 for frame in frames)
