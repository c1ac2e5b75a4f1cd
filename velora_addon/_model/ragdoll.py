"""What ties an armature's bones to the bodies that carry them."""

from dataclasses import dataclass

from .spatial import Array


@dataclass(frozen=True, eq=False)
class Ragdoll:
    key: int  # of the armature
    release_step: int
    matrices: Array  # the armature's world matrix, by step
    bones: tuple[str, ...]
    carriers: tuple[int, ...]  # for each bone, the key of a body
    bone_offsets: Array  # for each bone, its matrix in that body's frame at the release
