"""Presets: JSON files that come with the add-on, and those that the user saves.

The bundled materials' densities, in kg/m³, have these sources:

- OpenStax, College Physics for AP Courses, table 11.1: Aluminium 2700, Concrete 2300, Cork 240,
  Glass 2600, Gold 19,320, Granite 2700, Ice 917, Lead 11,300, Polystyrene Foam 100, Steel 7800.
- https://piping-designer.com/datasheets/miscellaneous-datasheets/2721-density-table for Brick 1922,
  Cardboard 689 and Hard Plastic (Bakelite) 1362.
- https://www.reference.com/science/density-rubber-3fcd157fc7ba7c20 for soft Rubber, 1105.
- https://thecivilengineering.com/density-of-construction-materials for Oak 760 and Pine 450, which
  are the middles of its ranges.
"""

import json
import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import bpy

from .._model.problems import RefusedError
from .character import TUNING_NAMES
from .members import fracture_of

PRESET_VERSION = 1

_PACKAGE = Path(__file__).resolve().parent.parent
_Parsed = TypeVar("_Parsed")
_NOT_IN_NAMES = '<>:"/\\|?*'
_read: dict[tuple[Path, int, str], dict[str, Any]] = {}


@dataclass(frozen=True)
class Kind:
    """A category of presets: its folder, and the settings that its files hold under `section`."""

    folder: str
    section: str
    names: tuple[str, ...]


CHARACTERS = Kind("characters", "character", tuple(TUNING_NAMES))
MATERIALS = Kind(
    "materials", "material", ("density", "friction", "restitution", "rolling_resistance")
)
# A material's file may have this section too. It is applied to fractured objects alone.
STRENGTHS = Kind(
    "materials", "strength", ("glue_strength", "glue_shear", "glue_compression", "glue_toughness")
)
QUALITY = Kind("quality", "quality", ("step_rate", "solver_substeps", "use_subframe_keys"))


def character_presets() -> dict[str, Path]:
    return presets_in("characters")


def presets_in(kind: str) -> dict[str, Path]:
    """Return the preset files by name. A user's preset overrides a bundled one of the same name."""
    # A build puts the presets inside the package; a checkout has them beside it.
    home = _PACKAGE if (_PACKAGE / "presets").is_dir() else _PACKAGE.parent
    folders = (home / "presets" / kind, _user_folder(kind))
    return {path.stem: path for folder in folders for path in sorted(folder.glob("*.json"))}


def parse_preset(folder: str, name: str, parse: Callable[[Any], _Parsed]) -> _Parsed:
    """Call `parse` with a preset's JSON. An error from malformed content becomes a RefusedError."""
    presets = presets_in(folder)
    if name not in presets:
        raise RefusedError(f'There is no preset "{name}". There are: {", ".join(presets)}.')
    try:
        return parse(json.loads(presets[name].read_text(encoding="utf-8-sig")))
    except (OSError, ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        reason = f"it has no {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise RefusedError(f'The preset "{presets[name]}" cannot be used: {reason}.') from error


def apply_preset(name: str, settings: Any, kind: Kind = CHARACTERS) -> None:
    for setting, value in read_preset(name, settings, kind).items():
        setattr(settings, setting, value)


def read_preset(name: str, settings: Any, kind: Kind) -> dict[str, Any]:
    """Return a preset's values, validated for `settings`. Omitted settings get their defaults."""
    values = parse_preset(kind.folder, name, lambda record: _checked(record, settings, kind))
    return {each: settings.bl_rna.properties[each].default for each in kind.names} | values


def read_strengths(name: str, settings: Any) -> dict[str, Any]:
    """Return a material preset's strengths, if it has any."""
    has_section = parse_preset(STRENGTHS.folder, name, lambda record: STRENGTHS.section in record)
    return read_preset(name, settings, STRENGTHS) if has_section else {}


def matching_preset(settings: Any, kind: Kind) -> str | None:
    """The name of the preset whose values the settings have."""
    for name, path in presets_in(kind.folder).items():
        # Skip a preset that cannot be read. Its error is reported when the user chooses it.
        with suppress(RefusedError, OSError):
            version = path, path.stat().st_mtime_ns, kind.section
            if version not in _read:
                _read[version] = read_preset(name, settings, kind)
            pairs = ((getattr(settings, each), value) for each, value in _read[version].items())
            if all(math.isclose(*pair, rel_tol=1e-5) for pair in pairs):
                return name
    return None


def own_presets(kind: Kind) -> list[str]:
    """Return the names of the presets that the user has saved."""
    return sorted(path.stem for path in _user_folder(kind.folder).glob("*.json"))


def remove_preset(name: str, kind: Kind) -> None:
    if name not in own_presets(kind):
        raise RefusedError(f'You have saved no preset "{name}", so it cannot be removed.')
    try:
        (_user_folder(kind.folder) / f"{name}.json").unlink()
    except OSError as error:
        raise RefusedError(f'"{name}" could not be removed: {error.strerror}.') from error


def save_preset(name: str, settings: Any, kind: Kind = CHARACTERS) -> Path:
    name = name.strip()
    if not name or name.startswith(".") or not name.isprintable() or set(name) & set(_NOT_IN_NAMES):
        raise RefusedError(f"A preset needs a name without {_NOT_IN_NAMES} or a leading dot.")
    is_fractured = kind is MATERIALS and fracture_of(settings.id_data)
    sections = {
        each.section: _values(settings, each) for each in (kind, *[STRENGTHS] * bool(is_fractured))
    }
    path = _user_folder(kind.folder) / f"{name}.json"
    try:
        text = json.dumps({"version": PRESET_VERSION} | sections, indent=2, allow_nan=False)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text + "\n", encoding="utf-8")
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise RefusedError(f'"{path}" could not be written: {reason}.') from error
    return path


def _values(settings: Any, kind: Kind) -> dict[str, Any]:
    values = {setting: getattr(settings, setting) for setting in kind.names}
    # Blender keeps single precision, in which 0.3 would be written as 0.30000001192092896.
    return {key: float(f"{it:.6g}") if type(it) is float else it for key, it in values.items()}


def _user_folder(kind: str) -> Path:
    return Path(bpy.utils.user_resource("SCRIPTS"), "presets", "velora", kind)


def _checked(record: Any, settings: Any, kind: Kind) -> dict[str, Any]:
    if not isinstance(record, dict) or type(record.get("version")) is not int:
        raise ValueError('it has no "version"')
    if record["version"] > PRESET_VERSION:
        raise ValueError("it was made by a newer Velora")
    values = record.get(kind.section)
    if not isinstance(values, dict):
        raise ValueError(f'it has no "{kind.section}"')
    for name, value in values.items():
        if name not in kind.names:
            raise ValueError(f'"{name}" is not a {kind.section} setting')
        field = settings.bl_rna.properties[name]
        if field.type == "BOOLEAN":
            if type(value) is not bool:
                raise ValueError(f'"{name}" must be true or false')
        elif field.type == "INT" and type(value) is not int:
            raise ValueError(f'"{name}" must be a whole number')
        # The limits are float32, in which a minimum of 0.001 is slightly above 0.001, hence the
        # factor 0.999.
        elif (
            type(value) not in (int, float) or not 0.999 * field.hard_min <= value <= field.hard_max
        ):
            limits = f"from {field.hard_min:g} to {field.hard_max:g}"
            raise ValueError(f'"{name}" must be a number {limits}')
    return values
