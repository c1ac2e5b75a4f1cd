"""Puts Velora's editor plugin into a Godot project, and enables it there."""

import hashlib
import itertools
import json
import re
import shutil
from contextlib import suppress
from pathlib import Path

from .._export.atomic_write import replacing, write_file
from .._model.problems import Problem, RefusedError
from .godot_settings import SettingsError, is_enabled, with_enabled

_PACKAGE = Path(__file__).resolve().parents[1]
_FOLDER = "addons/velora"
_CONFIG = f"res://{_FOLDER}/plugin.cfg"
# The hashes of the files as they were installed, which tell an older file from an edited one.
_MANIFEST = ".installed.json"
_SUFFIXES = (".gd", ".cfg", "")


def project_of(path: Path) -> Path | None:
    """The folder of the nearest project.godot above a file."""
    with suppress(OSError, ValueError, RuntimeError):
        folders = path.parent.resolve() / path.name
        return next((f for f in folders.parents if (f / "project.godot").is_file()), None)
    return None


def has_plugin(path: Path) -> bool:
    """Whether the file is in a Godot project that has the plugin enabled."""
    with suppress(OSError, SettingsError):
        if project := project_of(path):
            is_there = (project / _FOLDER / "plugin.cfg").is_file()
            return is_there and is_enabled(_read(project / "project.godot"), _CONFIG)
    return False


def install_plugin_for(path: Path) -> list[Problem]:
    """Install or update the plugin in the project that a file is in, and say what was done."""
    if (project := project_of(path)) is None:
        cause = "The Godot plugin was not installed, as no project.godot is above the file."
        return [Problem("NOTICE", (), cause, "For Godot, export into the project's folder.")]
    settings = project / "project.godot"
    try:
        before = _read(settings)
        after = with_enabled(before, _CONFIG)
        problems = _copy(project / _FOLDER)
        if after != before:
            with replacing(settings) as temporary:
                temporary.write_bytes(after.encode(errors="surrogateescape"))
                shutil.copymode(settings, temporary)
    except SettingsError as error:
        return [_failure(f'"{settings}" {error}.')]
    except OSError as error:
        return [_failure(f'"{error.filename}": {error.strerror}.')]
    except RefusedError as error:
        return [_failure(str(error))]
    if after != before:
        cause = f'The Godot plugin was installed and enabled in "{project}".'
        problems.append(Problem("NOTICE", (), cause, "If Godot has it open, reload the project."))
    return problems


def source_folder() -> Path:
    """A build puts the plugin inside the package; a checkout has it among the runtimes."""
    built = _PACKAGE / "godot"
    return built if built.is_dir() else _PACKAGE.parent / "runtimes" / "godot" / _FOLDER


def _failure(reason: str) -> Problem:
    fix = f'Export again when that is mended, or copy "{source_folder()}" to {_FOLDER} by hand.'
    return Problem("WARNING", (), f"The Godot plugin was not installed: {reason}", fix)


def _read(path: Path) -> str:
    return path.read_bytes().decode(errors="surrogateescape")


def _copy(target: Path) -> list[Problem]:
    source, installed = source_folder(), _read_manifest(target)
    if _version(target) > _version(source):
        cause = "The Godot project has a newer Velora plugin, which was kept."
        return [Problem("NOTICE", (), cause, "Update the add-on to match it.")]
    files = {
        path.relative_to(source).as_posix(): path.read_bytes()
        for path in sorted(source.rglob("*"))
        if path.is_file() and path.suffix in _SUFFIXES
    }
    problems = []
    for name, content in files.items():
        path = target / name
        present = _hash(path.read_bytes()) if path.exists() else None
        # An edited file stays until there is a new version of it.
        if present == _hash(content) or (present and installed.get(name) == _hash(content)):
            continue
        if present not in (None, installed.get(name)):
            cause = f'An edited file of the Godot plugin was kept as "{_back_up(path)}".'
            problems.append(
                Problem("WARNING", (), cause, "Make your changes again in the new one.")
            )
        path.parent.mkdir(parents=True, exist_ok=True)
        write_file(path, content)
    for path in list(target.rglob("*.gd")):
        name = path.relative_to(target).as_posix()
        if name not in files and installed.get(name) == _hash(path.read_bytes()):
            path.unlink()
    hashes = {name: _hash(content) for name, content in files.items()}
    if hashes != installed:
        write_file(target / _MANIFEST, json.dumps(hashes, indent=1).encode())
    return problems


def _hash(content: bytes) -> str:
    """Git may have changed the line ends."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()


def _read_manifest(folder: Path) -> dict[str, str]:
    with suppress(OSError, ValueError):
        if isinstance(found := json.loads((folder / _MANIFEST).read_bytes()), dict):
            return found
    return {}


def _version(folder: Path) -> tuple[int, ...]:
    config = folder / "plugin.cfg"
    found = re.search(r'^version="([\d.]+)', _read(config) if config.exists() else "", re.MULTILINE)
    return tuple(map(int, re.findall(r"\d+", found[1]))) if found else ()


def _back_up(path: Path) -> Path:
    names = (path.with_name(f"{path.name}.{number}.bak") for number in itertools.count(1))
    backup = next(each for each in names if not each.exists())
    shutil.copyfile(path, backup)
    return backup
