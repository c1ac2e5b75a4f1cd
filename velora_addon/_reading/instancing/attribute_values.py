"""Checks the `velora_*` attributes of instances."""

from collections.abc import Iterator

import numpy as np

from ..._model.attributes import RESULTS, SETTINGS
from ..._model.spatial import Array
from ..geometry.instances import Snapshot

_NUMBERS = ("FLOAT", "INT", "INT8", "BOOLEAN")
_TYPE_LABELS = {"FLOAT_VECTOR": "Vector", "FLOAT2": "2D Vector", "INT": "Integer"}
_KNOWN = {each.name for each in (*SETTINGS.values(), *RESULTS)}
# The least and the greatest usable value. Follow and Bounce are clamped to 0 to 1 instead.
_RANGES = {
    "mass": (0, 1e12),
    "density": (0, 1e12),
    "friction": (0, 1e6),
    "release": (-np.inf, np.inf),
}
_MAX_SPEED = 1e6


class AttributeChecker:
    def __init__(self) -> None:
        # By attribute name: the type that it has, and the one that it should have.
        self._wrong_types: dict[str, tuple[str, str]] = {}
        self._bad_counts: dict[str, int] = {}
        self._unknown: set[str] = set()

    def values(self, snapshot: Snapshot) -> dict[str, Array]:
        """Return the usable attributes by their setting. NaN stands for "as the object"."""
        self._unknown.update(snapshot.attributes.keys() - _KNOWN)
        found = {}
        for setting, known in SETTINGS.items():
            if known.name not in snapshot.attributes:
                continue
            kind, rows = snapshot.attributes[known.name]
            if kind not in (("FLOAT_VECTOR",) if known.is_vector else _NUMBERS):
                label = _TYPE_LABELS.get(
                    kind, kind.removeprefix("FLOAT_").replace("_", " ").title()
                )
                self._wrong_types[known.name] = label, "Vector" if known.is_vector else "Float"
                continue
            values = rows.astype(np.float64)
            least, most = _RANGES.get(setting, (-_MAX_SPEED, _MAX_SPEED))
            is_bad = ~(np.isfinite(values) & (values >= least) & (values <= most)).all(axis=1)
            if count := int(is_bad.sum()):
                self._bad_counts[known.name] = max(count, self._bad_counts.get(known.name, 0))
            values[is_bad] = np.nan
            if setting in ("mass", "density"):  # joining geometry fills a missing attribute with 0
                values[values == 0] = np.nan
            elif setting in ("follow", "restitution"):
                values = values.clip(0, 1)
            found[setting] = values if known.is_vector else values[:, 0]
        return found

    def faults(self) -> Iterator[tuple[str, str]]:
        """Yield a cause and a fix for all that has been wrong so far."""
        for name, (found, wanted) in self._wrong_types.items():
            yield (
                f"Its attribute {name} has the type {found}, and is ignored.",
                f"Store it as a {wanted}.",
            )
        for name, count in self._bad_counts.items():
            cause = (
                f"Its attribute {name} is not a finite number, or is out of range, on {count:,} "
            )
            yield cause + "of its instances. Those use the object's setting.", "Check its nodes."
        for name in sorted(self._unknown):
            fix = f"Use one of {', '.join(each.name for each in SETTINGS.values())}."
            yield f"Its attribute {name} means nothing to Velora.", fix
