"""Opens a world JSON file for the importer and for the command line."""

import warnings
from pathlib import Path
from typing import Any

from velora_core import UnknownKeyWarning, VeloraError, World, load_record, world_from_json

from .problems import RefusedError


def load_level(path: Path) -> tuple[dict[str, Any], World]:
    """Return a level's parsed JSON and the world built from it.

    Warnings about unknown keys are suppressed, since each caller reports those in its own way.
    """
    try:
        record = load_record(path)
    except VeloraError as error:
        raise RefusedError(str(error)) from error
    try:
        with warnings.catch_warnings(action="ignore", category=UnknownKeyWarning):
            return record, world_from_json(record)
    except VeloraError as error:
        raise RefusedError(f"{path}: {error}") from error
