"""Caches a level's JSON text per body and per geometry, so that a save can update only some."""

from collections.abc import Collection
from typing import NamedTuple

from velora_core import dump_record

from .checksum import add_checksum
from .record import Level, Record

# `dump_record` indents by two spaces per level, and a JSON string cannot contain a line break, so
# these byte patterns delimit the items of a top-level list.
_ITEM_START, _ITEM_END, _LIST_END = b"\n    ", b"\n    }", b"\n  "
# These keys relate bodies to each other, so they are valid only in a level read from the whole
# scene. So are the settings, as the gravity may be keyed.
_BETWEEN_BODIES = (
    "settings",
    "characters",
    "joints",
    "no_collisions",
    "fields",
    "tracks",
    "markers",
)


class _Body(NamedTuple):
    owner: int  # the session_uid of its object
    text: bytes
    geometries: tuple[str, ...]


class LevelText:
    def __init__(self, level: Level) -> None:
        self._rest: Record = {}
        self._bodies: dict[str, _Body] = {}
        self._geometries: dict[str, bytes] = {}
        self.replace((), level)

    def replace(self, owners: Collection[int], part: Level) -> bool:
        """Replace the bodies of some objects by those of a level that was read from only them.

        Return False, with nothing changed, if one of the new ids is already taken.
        """
        record = part.record
        kept = {id: body for id, body in self._bodies.items() if body.owner not in owners}
        new = [
            body for body in record["bodies"] if not self._rest or part.owners[body["id"]] in owners
        ]
        if any(body["id"] in kept for body in new):
            return False
        for body, text in zip(new, _items(new), strict=True):
            shapes = (collider["shape"] for collider in body["colliders"])
            keys = tuple(shape["geometry"] for shape in shapes if "geometry" in shape)
            kept[body["id"]] = _Body(part.owners[body["id"]], text, keys)
        used = {key for body in kept.values() for key in body.geometries}
        added = {key: record["geometries"][key] for key in used - self._geometries.keys()}
        geometries = self._geometries | dict(zip(added, _items(added), strict=True))
        between = {key: self._rest[key] for key in _BETWEEN_BODIES if key in self._rest}
        self._rest = (self._rest or record) | record | between | {"bodies": [], "geometries": {}}
        for key in self._rest.keys() - record.keys() - between.keys():
            del self._rest[key]
        self._bodies, self._geometries = kept, {key: geometries[key] for key in used}
        return True

    def content(self, last_fields: Record) -> bytes:
        """The whole file, with its checksum."""
        start, _, rest = _dump(self._rest | last_fields).partition(b'\n  "bodies": [')
        middle, _, end = rest.partition(b'\n  "geometries": {')
        bodies = [self._bodies[id].text for id in sorted(self._bodies)]
        geometries = [self._geometries[key] for key in sorted(self._geometries)]
        return add_checksum(
            [
                *(start, b'\n  "bodies": [', *_listed(bodies)),
                *(middle, b'\n  "geometries": {', *_listed(geometries), end),
            ]
        )


def _dump(record: Record) -> bytes:
    return dump_record(record).encode()


def _items(table: list[Record] | Record) -> list[bytes]:
    """Serialize each item of a top-level list or dictionary, without its closing brace."""
    inside = _dump({"": table}).partition(_ITEM_START)[2].rpartition(_ITEM_END)[0]
    return inside.split(_ITEM_END + b"," + _ITEM_START) if table else []


def _listed(items: list[bytes]) -> list[bytes]:
    if not items:
        return []
    return [_ITEM_START, (_ITEM_END + b"," + _ITEM_START).join(items), _ITEM_END, _LIST_END]
