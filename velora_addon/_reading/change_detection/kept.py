"""What earlier readings found for the objects that have not changed since."""

from collections.abc import Sequence, Set
from typing import Any, NamedTuple

from ..._model.description import Body
from ..._settings.body import body_type
from ..._settings.members import cable_of, fracture_of
from ..animation.motion import Motion
from ..geometry.meshes import Mesh
from ..geometry.models import instanced_objects

# The fingerprint does not cover the caches and the files that these modifiers play.
_CACHED = {"CLOTH", "SOFT_BODY", "FLUID", "DYNAMIC_PAINT", "MESH_CACHE", "MESH_SEQUENCE_CACHE"}


class MeshKey(NamedTuple):
    """A cache key: objects with equal keys have equal meshes after their modifiers."""

    blocks: tuple[int, ...]  # the session_uids of the mesh and of any node groups
    modifiers: str


class Kept:
    """Plain data, by an object's session_uid."""

    def __init__(self) -> None:
        self.motions: dict[int, Motion | None] = {}
        self.bodies: dict[int, list[Body]] = {}
        # The session_uids of the parts or the proxy with which each of `bodies` was read.
        self.helpers: dict[int, set[int]] = {}
        # These outlast an edit of the object, which is most often a move.
        self.meshes: dict[int, tuple[MeshKey, Mesh]] = {}

    def forget(self, session_uids: Set[int]) -> None:
        self.meshes = {
            key: each
            for key, each in self.meshes.items()
            if session_uids.isdisjoint(each[0].blocks)
        }
        helped = [key for key, each in self.helpers.items() if not session_uids.isdisjoint(each)]
        for key in (*session_uids, *helped):
            self.helpers.pop(key, None)
            self.motions.pop(key, None)
            self.bodies.pop(key, None)


def can_keep(obj: Any, helpers: Sequence[Any]) -> bool:
    """Whether an object's bodies can be reused until its helpers, or what it refers to, change.

    They cannot if they have other inputs, or if reading it also gives bonds or a cable.
    """
    if obj.type == "ARMATURE" or obj.rigid_body or body_type(obj) == "CHARACTER":
        return False
    sources = [obj, *helpers]
    if any(map(_has_other_inputs, (*sources, *instanced_objects(sources)))):
        return False
    return not (fracture_of(obj) or cable_of(obj))


def _has_other_inputs(obj: Any) -> bool:
    plays_a_cache = any(each.type in _CACHED for each in obj.modifiers)
    return plays_a_cache or obj.instance_type in ("VERTS", "FACES")
