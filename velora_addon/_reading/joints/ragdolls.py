"""Reads ragdolls.

Their parts are modelled on the armature's rest pose, and follow the bones until the release.
"""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import bpy
import numpy as np

from ..._bpy_helpers.curves import drivers_of
from ..._channels import bones
from ..._model import spatial
from ..._model.description import Body, Clock, ParentSpace, at_step
from ..._model.joints import ANGULAR_AXES, Joint, JointSettings
from ..._model.limits import require_memory
from ..._model.problems import Problem, UnusableError
from ..._model.ragdoll import Ragdoll
from ..._model.spatial import Array
from ..._settings.body import body_settings, body_type
from ..._settings.members import ragdoll_of
from ..._settings.ragdoll import RAGDOLL_VERSION
from ..animation.motion import Motion, ancestors, may_move, rounded
from ..animation.temporary_scene import temporary_scene
from ..checks import newer_settings
from ..geometry.meshes import matrix_of

_REMAKE = "Use Ragdoll from Armature again."
_NEVER = 2**31  # a release step that is never reached


@dataclass
class RagdollData:
    """The bodies and the problems of one ragdoll armature, indexed by each part object's key."""

    armature: Any
    release_step: int
    # The parts at the poses of their objects, on the rest pose. `bodies` has them following the
    # bones.
    laid_out: dict[int, Body] = field(default_factory=dict)
    bodies: dict[int, Body] = field(default_factory=dict)
    ragdoll: Ragdoll | None = None
    problems: list[Problem] = field(default_factory=list)
    scale: float = 1.0  # the armature's scale relative to the armature that owns the parts

    def adapt_joint(self, joint: Joint) -> Joint:
        """Adapt a joint that was read on the rest pose to this armature's pose at the release."""
        body, base = self.bodies[joint.body], self.bodies[joint.base or 0]
        on_body, on_base = joint.on_body.copy(), joint.on_base.copy()
        on_body[:3] *= self.scale
        on_base[:3] *= self.scale
        name = joint.name if body.key == joint.body else f"{self.armature.name_full}: {joint.name}"
        poses = [at_step(each.path, self.release_step) for each in (body, base)]
        held = spatial.relative(poses[1], spatial.compose(poses[0], on_body))
        settings = joint.settings
        if joint.kind == "SIX_DOF":
            # The animation may have stretched a limb or bent it past a limit. Move the anchor and
            # widen the limits to fit, so that the limb does not snap back on release.
            on_base[:3] = held[:3]
            angles = spatial.twist_and_swing(spatial.relative(on_base, held)[3:]).tolist()
            widened = {each: _widened(each, angles) for each in set(settings)}
            settings = tuple(widened[each] for each in settings)
        return Joint(name, joint.kind, body.key, base.key, on_body, on_base, settings)


def _widened(settings: JointSettings, angles: list[float]) -> JointSettings:
    axes: dict[str, Any] = {}
    for name, angle in zip(ANGULAR_AXES, angles, strict=True):
        axis = settings.axis(name)
        if axis.limits and not axis.limits[0] - 1e-3 <= angle <= axis.limits[1] + 1e-3:
            lower, upper = min(axis.limits[0], angle), max(axis.limits[1], angle)
            axes[name] = replace(axis, lock=False, use_limit=True, lower=lower, upper=upper)
    return replace(settings, **axes)


def parts_of(scene: bpy.types.Scene, armature: bpy.types.Object) -> list[bpy.types.Object]:
    """Return an armature's part objects, or the original's if it was duplicated without them."""
    parts = [(obj, owner) for obj in scene.objects if (owner := ragdoll_of(obj))]
    root = body_settings(armature).ragdoll.stored.root
    for wanted in (armature, root and ragdoll_of(root)):
        if found := [obj for obj, owner in parts if owner == wanted]:
            return [obj for obj in found if body_type(obj) != "NONE"]
    return []


def read_ragdoll(
    scene: bpy.types.Scene,
    armature: Any,
    motions: Mapping[int, Motion | None],
    read_body: Callable[[bpy.types.Object, Motion | None, bool], Body],
    clock: Clock,
    with_animation: bool,
) -> RagdollData:
    """Read the parts of one ragdoll, and map its bones to them.

    `motions` must include the parts and their armatures. Preview poses and bakes must be disabled.
    """
    settings, parts = body_settings(armature).ragdoll, parts_of(scene, armature)
    if not parts:
        raise UnusableError("The ragdoll's parts are missing from the scene.", _REMAKE)
    if any(
        body_type(each) in ("CHARACTER", "DYNAMIC") for each in (armature, *ancestors(armature))
    ):
        cause = "A character, or a child of a dynamic body, cannot be a ragdoll as well."
        raise UnusableError(cause, "Set that Type to None, or remove the ragdoll.")
    release = round(clock.step_at(settings.start_frame)) if with_animation else 0
    # A part that is not dynamic stays with its bone's animation, and the rest hangs from it.
    pinned = [part for part in parts if with_animation and body_type(part) != "DYNAMIC"]
    last_posed = clock.last_step if pinned else release
    last = clock.last_step if with_animation and may_move(armature) else last_posed
    matrices, posed = _sample(scene, armature, clock, last_posed, last)
    owner: Any = parts[0].parent
    owner_motion = motions.get(owner.session_uid)
    if owner_motion is None or not np.isfinite(posed).all() or not np.linalg.det(matrices).all():
        cause = "The ragdoll's pose has no size, or is not a finite number."
        raise UnusableError(cause, "Check the transforms of the armature and its bones.")

    data = RagdollData(armature, release, problems=_check(armature))
    to_copy = matrices[0] @ np.linalg.pinv(owner_motion.matrix)
    data.scale = float(np.cbrt(np.linalg.det(to_copy)))
    rows = {name: row for row, name in enumerate(armature.pose.bones.keys())}
    by_bone: dict[str, Body] = {}
    for part in parts:
        bone, motion = body_settings(part).bone, motions.get(part.session_uid)
        try:
            if bone not in rows:
                raise UnusableError(f'The ragdoll has no bone "{bone}" for this part.', _REMAKE)
            body = laid_out = read_body(part, motion, True)
            assert motion is not None
            matrix = to_copy @ motion.matrix
            if owner != armature:
                stretch = spatial.split_linear(matrix[None, :3, :3])[1]
                copied = replace(motion, stretch=stretch, scale=rounded(stretch[0]))
                body = _copied_part(armature, read_body(part, copied, True))
        except UnusableError as error:
            data.problems.append(error.problem(part.name_full))
            continue
        rest = matrices[0] @ np.array(armature.data.bones[bone].matrix_local)
        offset = spatial.relative(spatial.pose_of(rest), spatial.pose_of(matrix))
        steps = slice(None if part in pinned else release + 1)
        path = spatial.compose(spatial.pose_of(posed[steps, rows[bone]]), offset)
        body = replace(
            body,
            path=path,
            parent_space=_animated_parent_space(body, matrices),
            release_step=release,
        )
        if part in pinned:
            body = replace(body, type="dynamic", release_step=_NEVER)
        data.laid_out[part.session_uid] = laid_out
        data.bodies[part.session_uid] = body
        if body.type == "dynamic":
            by_bone.setdefault(bone, body)

    carriers = json.loads(settings.stored.carriers or "{}")
    names = tuple(name for name in bones.holdable(armature) if carriers.get(name) in by_bone)
    if names:
        bodies = [by_bone[carriers[name]] for name in names]
        frames = spatial.matrix_of(np.array([body.path[release] for body in bodies]))
        bone_offsets = np.linalg.inv(frames) @ posed[release, [rows[name] for name in names]]
        keys = tuple(body.key for body in bodies)
        data.ragdoll = Ragdoll(armature.session_uid, release, matrices, names, keys, bone_offsets)
    return data


def _animated_parent_space(body: Body, matrices: Array) -> ParentSpace | None:
    """Return a part's parent space at every step, as the armature's motion carries the object."""
    moves = matrices @ np.linalg.inv(matrices[0])
    layout = spatial.pose_of(moves @ spatial.matrix_of(body.path[0]))
    parent_space = body.parent_space
    return parent_space and replace(
        parent_space, parent=moves[:, :3, :3] @ parent_space.parent[0], layout=layout
    )


def _copied_part(armature: Any, body: Body) -> Body:
    """Return a part's body for a duplicated armature, with a negative key as it has no object."""
    key = -(armature.session_uid << 32 | body.key)
    return replace(body, key=key, name=f"{armature.name_full}: {body.name}")


def _sample(
    scene: bpy.types.Scene, armature: Any, clock: Clock, last_posed: int, last: int
) -> tuple[Array, Array]:
    """Sample world matrices by step: the armature's up to `last`, the bones' up to `last_posed`."""
    # Each bone and step takes a 4 x 4 float64 matrix twice: in the list, and in the final array.
    size = last_posed * len(armature.pose.bones) * 256
    require_memory(size, f'The animation of "{armature.name_full}"')
    matrices, posed = [], []
    with temporary_scene(scene, [armature]) as temporary:
        for step in range(last + 1):
            temporary.go_to(clock.frame_at(step))
            evaluated = armature.evaluated_get(temporary.depsgraph)
            matrices.append(matrix_of(evaluated))
            if step <= last_posed:
                values = np.empty((len(evaluated.pose.bones), 4, 4), dtype=np.float32)
                evaluated.pose.bones.foreach_get("matrix", values.ravel())
                posed.append(matrices[-1] @ values.swapaxes(1, 2))
    return np.array(matrices), np.array(posed)


def _check(armature: Any) -> list[Problem]:
    record, findings = body_settings(armature).ragdoll.stored, []
    wanted = set(json.loads(record.carriers or "{}"))
    if wanted - set(bones.holdable(armature)):
        cause = "Some bones were renamed or lost their Velora constraints, and stay animated."
        findings.append((cause, _REMAKE))
    if armature.data.pose_position == "REST":
        findings.append(("It is in Rest Position, which hides the ragdoll.", "Use Pose Position."))
    driven = {curve.data_path for curve in drivers_of(armature) if not curve.mute}
    held = (bone for bone in armature.pose.bones if bone.name in wanted)
    if driven and any(b.path_from_id(name) in driven for b in held for name in bones.CHANNELS):
        cause = "Drivers on the transforms of its bones override a bake of the ragdoll."
        findings.append((cause, "Mute them before you bake."))
    if armature.library:
        cause = "It is linked from another file, so a bake of it is not saved."
        findings.append((cause, "Make it local, or give it a library override."))
    problems = [Problem("WARNING", (armature.name_full,), *each) for each in findings]
    return problems + [newer_settings(armature.name_full)] * (record.version > RAGDOLL_VERSION)
