"""Replaces a file atomically, so that a failed or interrupted write leaves the old one intact."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .._model.problems import RefusedError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield an empty temporary file next to `path`, and rename it to `path` if the block succeeds.

    A temporary directory is not used because on Windows, creating one in a read-only folder retries
    for hours, and a file moved out of one is readable only by its owner.
    """
    try:
        target = path.resolve()
        temporary = target.with_name(f".{uuid.uuid4().hex}{path.suffix.lower()}")
        temporary.touch(exist_ok=False)
        try:
            yield temporary
            with temporary.open("rb+") as file:
                os.fsync(file.fileno())
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except (OSError, RuntimeError, ValueError) as error:
        reason = getattr(error, "strerror", None) or str(error).strip().rstrip(".")
        raise RefusedError(f'"{path}" could not be written: {reason}.') from error


def write_file(path: Path, content: bytes) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(content)
