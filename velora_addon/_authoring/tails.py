"""Corrects the tails of bones. No bpy.

glTF and FBX store only joints, so an importer has to guess each tail. It can be 100 times too
long, far too short, or point sideways. The heads and the skin are reliable.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from .._model.spatial import Array
from .skeleton import Bone

# A length is wrong if it is this many times too long or too short.
_WRONG_RATIO = 3.0
# Two directions agree if the cosine of the angle between them is above this.
_MIN_COSINE = 0.5
# A bone's vertices define a direction if their centroid is further from the bone's head than this
# fraction of the distance to the furthest one.
_OFF_CENTER = 0.3


def with_corrected_tails(bones: list[Bone], skin: Mapping[str, Array]) -> list[Bone]:
    """Return the bones with implausible tails replaced.

    `skin` maps each bone's name to the vertices on which it has the most weight.
    """
    children: dict[str, list[Array]] = {bone.name: [] for bone in bones}
    heads = {bone.name: bone.head for bone in bones}
    for bone in bones:
        if bone.ancestors and (bone.head != heads[bone.ancestors[0]]).any():
            children[bone.ancestors[0]].append(bone.head - heads[bone.ancestors[0]])
    factor = _common_factor(bones, children)
    corrected = []
    for bone in bones:
        own = (bone.tail - bone.head) / factor
        points = skin.get(bone.name, np.empty((0, 3))) - bone.head
        offset = _corrected_offset(
            own, children[bone.name], points[np.isfinite(points).all(axis=1)]
        )
        is_kept = factor == 1 and offset is own
        corrected.append(bone if is_kept else replace(bone, tail=bone.head + offset))
    return corrected


def _common_factor(bones: list[Bone], children: Mapping[str, list[Array]]) -> float:
    """Return the factor by which all bone lengths are wrong, or 1 if they are plausible.

    It is the median ratio of a bone's length to the distance to its nearest child.
    """
    ratios = [
        _length(bone.tail - bone.head) / min(map(_length, children[bone.name]))
        for bone in bones
        if children[bone.name] and bone.deforms
    ]
    median = float(np.median(ratios)) if len(ratios) >= 3 else 1.0
    return median if median > 0 and not _is_near(median, 1.0) else 1.0


def _corrected_offset(own: Array, children: list[Array], points: Array) -> Array:
    """Return the corrected vector from a bone's head to its tail, or `own` if that is plausible.

    `children` and `points` are relative to the head too.
    """
    if len(points) < 4 or any(_length(own - child) < 0.1 * _length(child) for child in children):
        return own
    reach, middle = float(np.linalg.norm(points, axis=1).max()), points.mean(axis=0)
    direction = own
    if _length(middle) > _OFF_CENTER * reach and _cosine(own, middle) < _MIN_COSINE:
        direction = middle
    elif not reach or _is_near(_length(own), reach):
        return own
    ahead = max(children, key=lambda child: _cosine(child, direction), default=None)
    if ahead is not None and _cosine(ahead, direction) > _MIN_COSINE:
        return ahead
    unit = direction / (_length(direction) or 1.0)
    return np.asarray(unit * max(float((points @ unit).max()), reach / _WRONG_RATIO))


def _is_near(length: float, other: float) -> bool:
    return other / _WRONG_RATIO <= length <= other * _WRONG_RATIO


def _length(vector: Array) -> float:
    return float(np.linalg.norm(vector))


def _cosine(first: Array, second: Array) -> float:
    return float(first @ second) / (_length(first) * _length(second) or 1.0)
