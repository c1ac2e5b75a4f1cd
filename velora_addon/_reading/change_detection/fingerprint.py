"""Detects whether a scene has changed since it was simulated.

Depsgraph updates only hint at which data-blocks to hash again: they also come for selection
changes, for Velora's own poses and for every animated object. A comparison of digests decides. No
Blender object is kept between calls, since an undo can free it.
"""

import hashlib
from collections.abc import Container, Iterable
from typing import Any

import bpy

from ..._model.tasks import Progress, Task, complete
from ..._settings.assemblies import parts_by_compound
from ..._settings.members import members_of
from ..animation.scene_keys import timelines_digest
from ..edit_mode import objects_with_skipped_modifiers
from ..environment import read_environment
from .digests import Digest, Reference, digest_of

# The version prefix of every fingerprint. When the hashing changes, change this and migrate the
# stored fingerprints.
MARK = "2:"
_BATCH = 25  # data-blocks that are hashed without a pause, so that a small edit has none


class Fingerprint:
    def __init__(self) -> None:
        self._digests: dict[Reference, Digest] = {}
        self._members: list[Reference] = []
        self._touched: set[int] = set()
        self._stale: set[Reference] = set()  # touched, and not yet hashed again
        self._has_changed = False  # since the digests were last combined
        self._polled: list[Reference] = []  # the references that every `take` hashes again
        self._combined = self._environment = b""
        # Which member has which hash. A fingerprint leaves that out, as it ignores names and order.
        # Each change makes a new dict. Each hash is paired with `_edit_mode_exits`.
        self.identities: dict[Reference, tuple[bytes, int]] = {}
        # By session_uid, the plain settings that `take` has seen change since `mark`. It is None
        # if anything else has.
        self.changed_settings: dict[int, set[str]] | None = None
        self._changed: set[int] | None = None  # since `pop_changed`
        self._in_edit_mode: set[int] = set()  # the objects that lack modifiers because of it
        self._edit_mode_exits = 0

    def mark(self) -> None:
        self.changed_settings = {}

    def pop_changed(self) -> set[int] | None:
        """Return the session_uids of what `take` has seen change since the last call.

        They include all that depends on a changed data-block. None stands for everything.
        """
        changed, self._changed = self._changed, set()
        if not changed:
            return changed
        users: dict[int, list[int]] = {}
        for reference, digest in self._digests.items():
            for each in digest.references:
                users.setdefault(each.session_uid, []).append(reference.session_uid)
        for key in (pending := list(changed)):
            found = set(users.get(key, ())) - changed
            changed |= found
            pending += found
        return changed

    def users_of(self, session_uids: Container[int]) -> set[int]:
        """Return the session_uids of the other data-blocks that refer to any of these."""
        return {
            reference.session_uid
            for reference, digest in self._digests.items()
            for each in digest.references
            if each.session_uid in session_uids and each.session_uid != reference.session_uid
        }

    @property
    def has_blocks(self) -> bool:
        """Whether any data-block has been hashed. Until then `touch` has no effect."""
        return bool(self._digests)

    def touch(self, session_uids: Iterable[int]) -> None:
        self._touched.update(session_uids)

    def take(self, scene: bpy.types.Scene, objects: list[bpy.types.Object] | None = None) -> str:
        """Return the current fingerprint. Only new and touched data-blocks are hashed again."""
        return complete(self.take_task(scene, objects))

    def take_task(self, scene: bpy.types.Scene, objects: list[Any] | None = None) -> Task[str]:
        """As `take`. If it is cancelled, the next one goes on from the hashes that it has made."""
        objects = members_of(scene) if objects is None else objects
        parts = parts_by_compound(scene, objects).values()
        objects = list(dict.fromkeys([*objects, *(part for each in parts for part in each)]))
        members = [Reference("objects", obj.session_uid) for obj in objects]
        yield None
        # Blender reports no edits of objects that it does not evaluate.
        layer = scene.view_layers[0]
        pairs = zip(members, objects, strict=True)
        self._touch_with_inputs(
            [ref for ref, obj in pairs if not obj.visible_get(view_layer=layer)]
        )

        if members != self._members:
            self._members, self._has_changed, self.changed_settings = members, True, None
        self._note_edit_mode()
        self._stale.update(self._polled)
        blocks = _Blocks(scene)
        yield from self._rehash(blocks)
        if self._has_changed:
            yield from self._combine(blocks)
            self._has_changed = False
        found = read_environment(scene)
        keys = timelines_digest(scene, found.clock.first_frame, found.clock.frame_count)
        environment = repr(found).encode() + keys
        if environment != self._environment:
            self._environment, self.changed_settings, self._changed = environment, None, None
        return MARK + hashlib.blake2b(self._combined + environment, digest_size=16).hexdigest()

    def _note_edit_mode(self) -> None:
        """Count objects as changed when they get back the modifiers that Edit Mode turned off.

        Only `identities` shows that. The fingerprint stays, so that no bake goes out of date.
        """
        before, self._in_edit_mode = self._in_edit_mode, objects_with_skipped_modifiers()
        restored = (Reference("objects", key) for key in before - self._in_edit_mode)
        for reference in filter(self._digests.__contains__, restored):
            self._store(reference, self._digests[reference])
            self._edit_mode_exits += 1
            self.changed_settings = None

    def _rehash(self, blocks: "_Blocks") -> Task[None]:
        """Hash the touched data-blocks. An edit of one object touches all that share its mesh."""
        for reference, digest in self._digests.items() if self._touched else ():
            if not self._touched.isdisjoint((reference.session_uid, *digest.actions)):
                self._stale.add(reference)
        self._touched.clear()
        for done, reference in enumerate(stale := list(self._stale), 1):
            if (digest := blocks.digest(reference)) != self._digests[reference]:
                self._note_change(reference, digest)
                self._store(reference, digest)
            self._stale.remove(reference)
            if done % _BATCH == 0:
                yield Progress("checking the scene", done / len(stale))

    def _store(self, reference: Reference, digest: Digest) -> None:
        self._digests[reference], self._has_changed = digest, True
        if self._changed is not None:
            self._changed.add(reference.session_uid)

    def _note_change(self, reference: Reference, new: Digest) -> None:
        old = self._digests[reference]
        is_plain = new.without_settings and new.without_settings == old.without_settings
        if not is_plain or new.references != old.references:
            self.changed_settings = None
        elif self.changed_settings is not None:
            names = self.changed_settings.setdefault(reference.session_uid, set())
            names.update(name for name, _ in {*old.settings} ^ {*new.settings})

    def _touch_with_inputs(self, references: list[Reference]) -> None:
        seen = set(references)
        for reference in references:
            digest = self._digests.get(reference)
            inputs = set(digest.references if digest else ()) - seen
            seen |= inputs
            references.extend(inputs)
        # Skip images, which are too slow to hash on every check.
        self.touch(each.session_uid for each in seen if each.kind != "images")

    def _combine(self, blocks: "_Blocks") -> Task[None]:
        used: dict[Reference, Digest] = {}
        pending, hashed = list(self._members), 0
        while pending:
            if (reference := pending.pop()) in used:
                continue
            if reference not in self._digests:
                self._store(reference, blocks.digest(reference))
                if (hashed := hashed + 1) % _BATCH == 0:
                    yield Progress("checking the scene", len(used) / (len(used) + len(pending)))
            used[reference] = self._digests[reference]
            pending += used[reference].references
        self._digests = used
        self._polled = [each for each in used if each.is_polled]
        labels = _graph_labels(used, self._members)
        self._combined = hashlib.blake2b(b"".join(sorted(labels.values()))).digest()
        self.identities = {each: (labels[each], self._edit_mode_exits) for each in self._members}
        # Whatever has changed, a script that a driver calls may have read it.
        for each in (each for each in self._polled if used[each].has_unknown_inputs):
            self._store(each, used[each])
            self.changed_settings = None


def _graph_labels(
    digests: dict[Reference, Digest], members: list[Reference]
) -> dict[Reference, bytes]:
    """Hash each data-block with its place in the reference graph, independently of names and order.

    Each block's label is rehashed with the labels of the blocks that it refers to, until the number
    of distinct labels stops growing (Weisfeiler-Leman colour refinement).
    """
    rows, in_scene = {reference: row for row, reference in enumerate(digests)}, set(members)
    inputs = [[rows[each] for each in digest.references] for digest in digests.values()]
    labels = [digest.own + bytes([each in in_scene]) for each, digest in digests.items()]
    distinct = 0
    while distinct < len(set(labels)):
        distinct = len(set(labels))
        labels = [
            hashlib.blake2b(
                b"".join([own, *(labels[row] for row in found)]), digest_size=16
            ).digest()
            for own, found in zip(labels, inputs, strict=True)
        ]
    return dict(zip(digests, labels, strict=True))


class _Blocks:
    """Finds data-blocks by reference, indexing each kind when it is first needed."""

    def __init__(self, scene: bpy.types.Scene) -> None:
        self._scene = scene
        self._kinds: dict[str, dict[int, Any]] = {}

    def digest(self, reference: Reference) -> Digest:
        kind, session_uid, aspect = reference
        if kind not in self._kinds:
            self._kinds[kind] = {block.session_uid: block for block in getattr(bpy.data, kind)}
        block = self._kinds[kind].get(session_uid)
        return Digest(b"gone", ()) if block is None else digest_of(block, aspect, self._scene)
