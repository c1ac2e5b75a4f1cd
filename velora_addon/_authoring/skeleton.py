"""Chooses the bones that get a ragdoll part, from their names and positions. No bpy."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from .._model import spatial
from .._model.spatial import Array
from .ragdoll_presets import DIRECTIONS, RagdollPreset, Role

_PREFIXES = {"def", "org", "mch", "bip", "cc", "base", "b", "j", "c", "mixamorig"}
_SIDES = {"l": 1, "left": 1, "r": -1, "right": -1}
# A skeleton matches the preset if it has the preset's root part and this many paired parts.
_MIN_PAIRED_LIMBS = 4
# In a skeleton that does not match, a bone shorter than this fraction of the longest gets no part
# and moves with its parent.
_SHORTEST = 0.15


@dataclass(frozen=True, eq=False)
class Bone:
    """A bone in the rest pose, in armature space."""

    name: str
    ancestors: tuple[str, ...]  # the nearest first
    head: Array
    tail: Array
    across: Array  # its X axis
    deforms: bool


@dataclass(eq=False)
class Limb:
    bone: Bone
    role: Role
    side: int  # 1 is left, -1 right
    parent: "Limb | None"
    tip: Array

    @property
    def length(self) -> float:
        return float(np.linalg.norm(self.tip - self.bone.head))

    @property
    def direction(self) -> Array:
        return spatial.normalized(self.tip - self.bone.head)


def plain_name(name: str) -> tuple[str, int]:
    """Return a bone's name without rig prefix, side and punctuation, and its side (1, -1 or 0)."""
    name = re.sub(r"^Bip0*1", "", re.split(r"[:|]", name)[-1])
    words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name)]
    side = next((_SIDES[word] for word in words if word in _SIDES), 0)
    words = [str(int(word)) if word.isdigit() else word for word in words if word not in _SIDES]
    while len(words) > 1 and words[0] in _PREFIXES:
        del words[0]
    return "".join(words), side


def find_limbs(bones: list[Bone], preset: RagdollPreset) -> list[Limb]:
    """Return the limbs, parents first. `bones` must be sorted parents first too."""
    usable = [bone for bone in bones if bone.deforms and (bone.tail != bone.head).any()]
    limbs = _recognised(usable, preset)
    if sum(limb.role.is_paired for limb in limbs) >= _MIN_PAIRED_LIMBS:
        return limbs
    longest = max((np.linalg.norm(bone.tail - bone.head) for bone in usable), default=0.0)
    found: dict[str, Limb] = {}
    for bone in usable:
        parent = next((found[name] for name in bone.ancestors if name in found), None)
        is_long = np.linalg.norm(bone.tail - bone.head) >= _SHORTEST * longest
        # Keep a root bone even if it is short, since it connects the long bones below it.
        if is_long or (parent is None and any(bone.name in each.ancestors for each in usable)):
            found[bone.name] = Limb(bone, preset.other, 0, parent, bone.tail)
    return list(found.values())


def _recognised(bones: list[Bone], preset: RagdollPreset) -> list[Limb]:
    unused = {plain_name(bone.name): bone for bone in reversed(bones)}
    parents = {role.name: role.parent for role in preset.roles}
    found: dict[tuple[str | None, int], Limb] = {}
    for role in preset.roles:
        for side in (1, -1) if role.is_paired else (0,):
            name = next((name for name in role.bones if (name, side) in unused), None)
            above, parent = role.parent, None
            while above and not parent:
                parent, above = found.get((above, side)) or found.get((above, 0)), parents[above]
            if name and (parent or not role.parent):
                bone = unused.pop((name, side))
                found[role.name, side] = Limb(bone, role, side, parent, bone.tail)
    # Imported bone tails are unreliable, so end each limb at the head of its child limb.
    for limb in reversed(found.values()):
        parent = limb.parent
        if parent and parent.side == limb.side and (limb.bone.head != parent.bone.head).any():
            parent.tip = limb.bone.head
    return list(found.values())


def find_carriers(
    bones: list[Bone], limbs: list[Limb], weighted: Collection[str]
) -> dict[str, str]:
    """Map each deforming bone that moves with a limb to the name of that limb's bone."""
    own = {limb.bone.name: limb.bone.name for limb in limbs}
    # Rigify parents some deforming bones to a helper bone that has a limb's name under another
    # prefix (ORG-thigh.L for DEF-thigh.L), so match ancestors by plain name too.
    by_name = {plain_name(name): name for name in own}
    above_all = {name for limb in limbs if not limb.parent for name in limb.bone.ancestors}
    carriers = dict(own)
    for bone in bones:
        if bone.deforms and bone.name not in own:
            found = (own.get(name) or by_name.get(plain_name(name)) for name in bone.ancestors)
            if carrier := next(filter(None, found), None):
                carriers[bone.name] = carrier
            elif bone.name in weighted or (
                bone.name.startswith("DEF") and bone.name not in above_all
            ):
                middle = (bone.head + bone.tail) / 2
                carriers[bone.name] = min(limbs, key=lambda limb: _distance(middle, limb)).bone.name
    return carriers


def _distance(point: Array, limb: Limb) -> float:
    offset = point - limb.bone.head
    along = np.clip(offset @ limb.direction, 0.0, limb.length)
    return float(np.linalg.norm(offset - along * limb.direction))


def character_axes(limbs: list[Limb]) -> Array | None:
    """Return the character's left, forward and up axes as rows, from the positions of its limbs.

    Return None if the skeleton has no left and right sides.
    """
    left = sum(
        (limb.side * limb.bone.head for limb in limbs if _has_mirror(limb, limbs)), np.zeros(3)
    )
    up = [limb for limb in limbs if not limb.side][-1].tip - limbs[0].bone.head
    forward = np.cross(left, up)
    if not forward.any():
        return None
    return spatial.normalized(np.array([left, forward, np.cross(forward, left)]))


def _has_mirror(limb: Limb, limbs: list[Limb]) -> bool:
    return any(each.role is limb.role and each.side == -limb.side for each in limbs)


def joint_of(limb: Limb, body_axes: Array | None) -> tuple[Array, list[tuple[float, float]]]:
    """Return a joint's axes as columns, with x along the limb, and the angle limits about each."""
    role, x = limb.role, limb.direction

    def direction_of(name: str) -> Array:
        return np.asarray(np.multiply(DIRECTIONS[name], (limb.side or 1, 1, 1)) @ body_axes)

    neutral, y = x, limb.bone.across
    if body_axes is not None:
        if role.neutral == "parent" and limb.parent:
            neutral = limb.parent.direction
        elif role.neutral in DIRECTIONS:
            neutral = direction_of(role.neutral)
        y = np.cross(neutral, direction_of(role.bends))
    if np.linalg.norm(np.cross(x, y)) < 0.1:
        y = np.eye(3)[np.abs(x).argmin()]
    z = spatial.normalized(np.cross(x, y))
    y = np.cross(z, x)

    twist, bend, spread = role.limits
    if body_axes is not None and np.cross(z, neutral) @ direction_of(role.spreads) < 0:
        spread = -spread[1], -spread[0]
    # The preset's limits are measured from the neutral direction, and the joint's from the rest
    # pose. Subtract the angle by which the rest pose is already bent.
    normal = np.cross(neutral, x)
    bent = normal * np.arctan2(np.linalg.norm(normal), neutral @ x) / (np.linalg.norm(normal) or 1)
    limits = [twist]
    for (lower, upper), axis in ((bend, y), (spread, z)):
        angle = float(bent @ axis) if lower < upper else 0.0
        limits.append((min(lower - angle, 0.0), max(upper - angle, 0.0)))
    return np.stack([x, y, z], axis=1), limits
