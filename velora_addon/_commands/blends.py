"""`velora bake` and `velora export`."""

import itertools
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import bpy

from .. import register
from .._baking.baker import prepare_bake
from .._convert.rigid_bodies import convert_rigid_bodies
from .._export.atomic_write import replacing
from .._export.level import export_level
from .._export.sidecar import outcomes
from .._gltf.export import export_gltf
from .._gltf.godot_plugin import project_of
from .._model.problems import Problem, RefusedError, count
from .._model.tasks import complete
from .._page.export import export_page
from .._reading.animation.unrun_drivers import unrun_drivers
from .._reading.scenery import scenery_of
from .._settings.scene import first_frame
from .files import is_same_file, require_input, require_output


def bake(
    source: Path,
    output: Path,
    convert: bool,
    scene: str | None,
    keep_going: bool,
    allow_scripts: bool,
    overwrite: bool,
) -> None:
    if output.suffix.lower() != ".blend":
        raise RefusedError(f'The output must be a .blend file, not "{output}".')
    require_input(source)
    require_output(output, None)
    if is_same_file(output, source) and not overwrite:
        raise RefusedError(f'"{output}" is the input. Use another name, or add --overwrite.')
    opened = _open(source, convert, scene, allow_scripts)
    _require_drivers(unrun_drivers(opened), allow_scripts, keep_going)
    started = time.perf_counter()
    job = complete(prepare_bake(opened))
    if not keep_going:
        _require_complete(job.problems)
    show(complete(job.finish(opened)))
    print(
        f"Baked {count(job.body_count, 'body')} over frames {first_frame(opened)} to "
        f"{opened.frame_end} in {time.perf_counter() - started:.1f} s."
    )
    save(output, source)


def export(
    source: Path,
    output: Path,
    convert: bool,
    scene: str | None,
    keep_going: bool,
    allow_scripts: bool,
    install_godot_plugin: bool,
) -> None:
    writers: dict[str, Callable[..., list[Problem]]] = {
        ".json": export_level,
        ".glb": partial(export_gltf, installs_plugin=install_godot_plugin),
        ".html": export_page,
    }
    if (write := writers.get(output.suffix.lower())) is None:
        raise RefusedError(f'The output must be a .json, a .glb or an .html file, not "{output}".')
    if install_godot_plugin and not (output.suffix.lower() == ".glb" and project_of(output)):
        raise RefusedError(
            f'--install-godot-plugin needs a .glb below a project.godot, which "{output}" is not.'
        )
    require_input(source)
    require_output(output, source)
    opened = _open(source, convert, scene, allow_scripts)
    _require_drivers(unrun_drivers(opened, scenery_of(opened)), allow_scripts, keep_going)
    show(write(opened, output, None if keep_going else _require_complete))
    print(f"Wrote {output}")


def save(output: Path, source: Path | None = None) -> None:
    """Save the open file with its sidecars. An existing output file is kept as a backup."""
    # Blender's own backup is always OUT.blend1, which could be the input.
    preferences: Any = bpy.context.preferences
    preferences.filepaths.save_version = 0
    with _backed_up(output, source):
        try:
            bpy.ops.wm.save_as_mainfile(filepath=str(output.absolute()), compress=True)
        except RuntimeError as error:
            raise RefusedError(f'"{output}" could not be written: {_reason(error)}') from error
    print(f"Wrote {output}")
    for outcome in outcomes():
        if outcome.is_current:
            print(f"Wrote {output.with_name(outcome.path.name)}")


@contextmanager
def _backed_up(output: Path, source: Path | None) -> Iterator[None]:
    """Back up an existing `output` as OUT.blend1, or under a higher number if that is the input.

    An older backup is replaced only if the block succeeds.
    """
    if not output.exists():
        yield
        return
    backups = (output.with_name(f"{output.name}{number}") for number in itertools.count(1))
    backup = next(each for each in backups if not (source and is_same_file(each, source)))
    with replacing(backup) as temporary:
        shutil.copyfile(output, temporary)
        yield
    print(f"Kept the earlier {output} as {backup}")


def show(problems: Iterable[Problem]) -> None:
    sys.stdout.flush()
    for problem in problems:
        print(f"{problem.severity.title()}: {problem}", file=sys.stderr)


def _open(source: Path, convert: bool, name: str | None, allow_scripts: bool) -> Any:
    register()
    try:
        bpy.ops.wm.open_mainfile(filepath=str(source.absolute()), use_scripts=allow_scripts)
    except RuntimeError as error:
        raise RefusedError(f'"{source}" could not be opened: {_reason(error)}') from error
    if name is not None and name not in bpy.data.scenes:
        names = ", ".join(f'"{scene.name}"' for scene in bpy.data.scenes)
        raise RefusedError(f'"{source}" has no scene "{name}". It has {names}.')
    scene: Any = bpy.context.scene if name is None else bpy.data.scenes[name]
    if convert:
        conversion = convert_rigid_bodies(scene)
        show(conversion.problems)
        joints = f" and {count(conversion.joints, 'constraint')}" if conversion.joints else ""
        print(f"Converted {conversion.count} rigid bodies{joints}.")
    elif scene.rigidbody_world and scene.rigidbody_world.enabled:
        print("The scene has Blender rigid bodies; --convert takes them over.", file=sys.stderr)
    return scene


def _require_drivers(unrun: list[Problem], allow_scripts: bool, keep_going: bool) -> None:
    if unrun and not (allow_scripts and keep_going):
        show(replace(problem, severity="ERROR") for problem in unrun)
        raise RefusedError(
            "Nothing was written. --keep-going does without those drivers."
            if allow_scripts
            else "Nothing was written. If you trust the file, add --allow-scripts."
        )
    if bpy.app.autoexec_fail:
        cause = f"The file's scripts are off, so this did not run: {bpy.app.autoexec_fail_message}."
        show([Problem("NOTICE", (), cause, "No driver that the simulation needs is affected.")])


def _require_complete(problems: list[Problem]) -> None:
    if any(problem.severity == "ERROR" for problem in problems):
        show(problems)
        raise RefusedError("Nothing was written. --keep-going does without those objects.")


def _reason(error: RuntimeError) -> str:
    return str(error).removeprefix("Error: ").strip()
