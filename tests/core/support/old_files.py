"""Compares a file that an earlier version wrote with the world that it loads as."""

from pathlib import Path
from typing import Any

import numpy as np

from velora_core import load_world


def assert_loads_as(file: Path, expected: dict[str, Any]) -> None:
    """Exactly, but for the rounding of the computed inertias, which no loader reads."""
    record = load_world(file).to_json(solver_state=False)
    for body, old in zip(record["bodies"], expected["bodies"], strict=True):
        if "computed" in old:
            now, before = (np.array(each["computed"].pop("inertia")) for each in (body, old))
            assert np.abs(now - before).max() <= 1e-15 * np.trace(before)
    for character in expected["characters"]:
        character |= {"reach": 2.5, "throw_speed": 8}  # newer settings, at their defaults
    for joint in expected["joints"]:
        if joint["type"] == "glue":
            joint |= {"shear_strength": None, "compression_strength": None, "toughness": 1}
    assert record == expected
