"""Assigns each scene the name of its sidecar file.

A sidecar is named by the .blend's stem and a suffix. The main one has `.velora.json`, and others
`.<scene>.velora.json`. A scene remembers its suffix, so that adding or renaming a scene does not
put another level into the file that a game reads.
"""

import glob
import os
from pathlib import Path

import bpy

from .._settings.scene import scene_settings
from .checksum import may_have_suffix

MAIN_SUFFIX = ".velora.json"


def sidecar_path(blend: Path, suffix: str) -> Path:
    return blend.with_name(blend.stem + suffix)


def stored_suffix(scene: bpy.types.Scene) -> str:
    """Return the scene's sidecar suffix, or "" if it has never had a sidecar."""
    is_used = scene.is_property_set("velora", ghost=False)
    return scene_settings(scene).stored.sidecar_suffix if is_used else ""


def named_suffix(scene: bpy.types.Scene, blend: Path, taken: set[str]) -> str:
    """Return an unused suffix made from the scene's name.

    It must differ from those in `taken`, ignoring case, and must not collide with the main sidecar
    of `<stem>.<scene>.blend`.
    """
    name, others = bpy.path.clean_name(scene.name), {each.casefold() for each in taken}
    while f".{name}{MAIN_SUFFIX}".casefold() in others or os.path.exists(
        sidecar_path(blend, f".{name}.blend")
    ):
        name += "_"
    return f".{name}{MAIN_SUFFIX}"


def assign_suffixes(
    blend: Path, writing: list[bpy.types.Scene], off: list[bpy.types.Scene]
) -> None:
    """Store a suffix in each scene that gets a sidecar. Those that are `off` keep theirs."""
    # A copy of a scene has its original's suffix, and a later session_uid.
    oldest_first = sorted([*writing, *off], key=lambda scene: scene.session_uid)
    claiming = (scene for scene in oldest_first if stored_suffix(scene) == MAIN_SUFFIX)
    main = next(claiming, writing[0] if writing else None)
    taken = set(map(stored_suffix, off))
    suffixes = {scene: stored_suffix(scene) for scene in off}
    for scene in oldest_first:
        if scene == main:
            suffixes[scene] = MAIN_SUFFIX
        elif scene in writing:
            suffixes[scene] = named_suffix(scene, blend, taken)
            taken.add(suffixes[scene])
        elif suffixes[scene] == MAIN_SUFFIX:
            del suffixes[scene]
    for scene in (each for each in bpy.data.scenes if not each.library):
        if stored_suffix(scene) != suffixes.get(scene, ""):
            scene_settings(scene).stored.sidecar_suffix = suffixes.get(scene, "")


def suffixes_on_disk(blend: Path) -> set[str]:
    """Return the suffixes of files that claim to be this .blend's sidecars.

    Checksums are not read.
    """
    found = blend.parent.glob(f"{glob.escape(blend.stem)}.*{MAIN_SUFFIX}")
    suffixes = (path.name[len(blend.stem) :] for path in found)
    return {each for each in suffixes if may_have_suffix(sidecar_path(blend, each), each)}
