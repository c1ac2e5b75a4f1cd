"""Detects whether a level file was written by Velora and has not been edited since.

The checksum is the value of the file's last key, "seal". It is stored in the file and not in the
.blend, where an undo or an older copy of the .blend would make it stale.
"""

import hashlib
import json
from pathlib import Path
from typing import Any, NamedTuple

from velora_core import VeloraError, dump_record, load_record

Record = dict[str, Any]
# The key under which a sidecar holds its suffix. An export has none.
SUFFIX_KEY = "sidecar"
_END = b"\n}\n"
_BEFORE_CHECKSUM = b',\n  "seal": '
_BEFORE_SUFFIX = f',\n  "{SUFFIX_KEY}": '.encode()
_TAIL_BYTES = 4096


class OwnFile(NamedTuple):
    content: bytes
    suffix: str | None  # None for an export, and for any file in version 2
    version_2: bool = False


def _checksum(*pieces: bytes | memoryview) -> str:
    digest = hashlib.sha256()
    for piece in pieces:
        digest.update(piece)
    return digest.hexdigest()[:32]


def _ending(*pieces: bytes | memoryview) -> bytes:
    return _BEFORE_CHECKSUM + f'"{_checksum(*pieces)}"'.encode() + _END


def add_checksum(pieces: list[bytes]) -> bytes:
    """Join the chunks of a record's text, and append a checksum of all the text before it."""
    pieces = [*pieces[:-1], pieces[-1].removesuffix(_END)]
    return b"".join([*pieces, _ending(*pieces)])


def with_checksum(record: Record) -> bytes:
    return add_checksum([dump_record(record).encode()])


def read_own(path: Path) -> OwnFile | None:
    """Read the file if its checksum is valid, or else return None.

    A change of whitespace or encoding does not count as an edit.
    """
    try:
        content = path.read_bytes()
        end = content.rfind(_BEFORE_CHECKSUM)
        if end > 0 and content[end:] == _ending(memoryview(content)[:end]):
            _, found, suffix = content[max(0, end - _TAIL_BYTES) : end].rpartition(_BEFORE_SUFFIX)
            return OwnFile(content, json.loads(suffix) if found else None)
        record = load_record(path)
        if not isinstance(record, dict) or not (claimed := record.pop("seal", None)):
            return None
        if record.get("version") == 2:  # version 2 hashes the JSON with sorted keys
            is_own = claimed == _checksum(json.dumps(record, sort_keys=True).encode())
            return OwnFile(content, None, version_2=True) if is_own else None
        is_own = with_checksum(record).endswith(f'"{claimed}"'.encode() + _END)
        return OwnFile(content, record.get(SUFFIX_KEY)) if is_own else None
    except (OSError, ValueError, RecursionError, VeloraError):
        return None


def may_have_suffix(path: Path, suffix: str) -> bool:
    """Whether the file's tail contains the suffix.

    This avoids reading other .blends' large files.
    """
    try:
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - _TAIL_BYTES))
            return json.dumps(suffix).encode() in file.read()
    except OSError:
        return False
