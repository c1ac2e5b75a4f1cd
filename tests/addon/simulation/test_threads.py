"""The simulation keeps to Blender's `--threads`."""

import sys

import pytest

from velora_addon._reading.reader import read_timeline
from velora_addon._simulation.building.world import build_world


@pytest.mark.parametrize(
    ("arguments", "threads"),
    [
        ("-b shot.blend -t 1 -a", 1),
        ("--threads 8 --threads 1", 1),
        ("--threads 0", None),
        ("-P job.py -- --threads 1", None),
        ("-b shot.blend", None),
    ],
)
def test_the_command_line_limits_the_threads(scene, monkeypatch, arguments, threads):
    monkeypatch.setattr(sys, "argv", ["blender", *arguments.split()])
    assert build_world(read_timeline(scene)).world.threads == threads
