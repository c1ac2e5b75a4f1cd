"""Bakes a pose that delta transforms cannot show: onto an empty that the object is constrained to.

That is needed under an unevenly scaled parent, and where a constraint or a driver would act on top
of the deltas. The empty is in no scene, and has plain keys on its location, rotation and scale.
"""

from typing import Any

import bpy
import numpy as np

from .._bpy_helpers.curves import HAS_SLOTS, add_linear_keys, assign, bake_curves, slot_curves
from .._channels import constraints
from .._model.spatial import Array
from .._settings.body import body_settings
from .keys import Keys, without_repeats

_HANDED_OVER = "Simulated Pose"
_NO_SHEAR = 1e-6  # a shear below this is float32 rounding of a rotation


def constrain(obj: Any, poses: Keys, stretches: Keys) -> Any:
    """Key a new empty with world poses, constrain the object to it, and return the constraint.

    `stretches` holds flattened 3 x 3 matrices of scale and shear.
    """
    name = f"{obj.name} Velora Pose"
    target: Any = bpy.data.objects.new(name, None)
    target.rotation_mode = "QUATERNION"
    scales, shear = _factored(stretches.values.reshape(-1, 3, 3))

    action: Any = bpy.data.actions.new(name)
    slot = action.slots.new("OBJECT", name) if HAS_SLOTS else None
    curves = slot_curves(action, slot, create=True) if HAS_SLOTS else action.fcurves
    for path, keys in {
        "location": Keys(poses.frames, poses.values[:, :3]),
        "rotation_quaternion": Keys(poses.frames, poses.values[:, 3:]),
        "scale": without_repeats(stretches.frames, scales),
    }.items():
        for index, values in enumerate(keys.values.T):
            add_linear_keys(curves.new(path, index=index), keys.frames, values)
    assign(target.animation_data_create(), action, slot)

    if np.abs(shear - np.eye(4)).max() > _NO_SHEAR:
        # Transform channels cannot represent shear, so put it in the parent inverse of a second
        # empty.
        keyed, target = target, bpy.data.objects.new(f"{obj.name} Velora Shear", None)
        target.parent, target.matrix_parent_inverse = keyed, shear.T.tolist()
        body_settings(target).stored.pose_target = keyed
    # Constraint targets and parents are not counted as users, and an object without users is not
    # saved. This pointer property gives the target a user.
    body_settings(obj).stored.pose_target = target
    return constraints.add_bake(obj, target)


def _factored(stretches: Array) -> tuple[Array, Array]:
    """Factor each upper triangular matrix as S = D K, and return the diagonals of D, and K.

    The scale D can be keyed. The shear K cannot, so it is taken from the sample with the largest
    volume.
    """
    scales = np.diagonal(stretches, axis1=1, axis2=2)
    largest = np.abs(scales).prod(axis=1).argmax()
    shear = np.eye(4)
    if scales[largest].all():
        shear[:3, :3] = stretches[largest] / scales[largest][:, None]
    return scales, shear


def unconstrain(obj: Any) -> None:
    constraints.remove(obj, constraints.BAKE)
    unused = []
    while (target := body_settings(obj).stored.pose_target) is not None:
        body_settings(obj).stored.pose_target = None
        if target.users or target.library:  # a duplicate of the object shares it
            break
        action = target.animation_data and target.animation_data.action
        unused += [target, action] if action and action.users == 1 else [target]
        obj = target
    if unused:
        bpy.data.batch_remove(unused)


def hand_over(obj: Any) -> None:
    """Make the empties and the constraint the user's own, in the object's collection."""
    for curve in bake_curves(obj):
        curve.group.name = _HANDED_OVER
    for constraint in constraints.named(obj, constraints.BAKE):
        constraint.name = _HANDED_OVER
    collection = obj.users_collection[0]
    while (target := body_settings(obj).stored.pose_target) is not None:
        body_settings(obj).stored.pose_target = None
        if not target.users_collection:
            collection.objects.link(target)
        obj = target
