"""Maps the bones of a ragdoll's armature to the bodies that move them."""

from dataclasses import dataclass

from .spatial import Array


@dataclass(frozen=True, eq=False)
class Ragdoll:
    key: int  # the armature's session_uid
    release_step: int
    matrices: Array  # the armature's world matrix, by step
    bones: tuple[str, ...]
    carriers: tuple[int, ...]  # for each bone, the key of the body that moves it
    bone_offsets: Array  # for each bone, its matrix in that body's frame at the release
