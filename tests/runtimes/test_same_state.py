"""Python, Node and C give the same bits."""

import json
import subprocess
from pathlib import Path

import pytest

import velora_core as velora

from .c_programs import compile_program
from .levels import LEVELS

ROOT = Path(__file__).parents[2]
RUNNER = ROOT / "runtimes" / "js" / "bin" / "velora-run.js"
LARGE = ("crowd", "xpbd crowd", "every shape")
STORED = sorted((ROOT / "tests").rglob("*.velora.json"))


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    return compile_program(ROOT / "runtimes/c/example/run.c", tmp_path_factory.mktemp("c"))


def assert_same_everywhere(path, example, seconds=3):
    world = velora.load_world(path)
    before, step = world.state_hash(), world.fixed_step or 1 / 120
    for _ in range(round(seconds / step)):
        world.step_once(step)
    assert world.state_hash() != before
    for command in (["node", RUNNER, path, f"--seconds={seconds}"], [example, path, str(seconds)]):
        assert subprocess.check_output(command, text=True).split()[-1] == world.state_hash()


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=[] if name in LARGE else pytest.mark.sanitized) for name in LEVELS],
)
def test_a_level_gives_one_hash(name, example, tmp_path):
    velora.save_world(LEVELS[name](), tmp_path / "level.json")
    assert_same_everywhere(tmp_path / "level.json", example)


@pytest.mark.parametrize("name", ["every shape", "joints", "platforms", "car", "boat"])
def test_a_level_that_was_saved_in_motion_gives_one_hash(name, example, tmp_path):
    world = LEVELS[name]()
    for _ in range(150):
        world.step_once()
    velora.save_world(world, tmp_path / "level.json", solver_state=False)
    assert_same_everywhere(tmp_path / "level.json", example, 1)


@pytest.mark.parametrize("stored", STORED, ids=lambda path: path.name)
def test_a_file_of_a_release_gives_one_hash(stored, example, tmp_path):
    record = json.loads(stored.read_text(encoding="utf-8"))
    record.pop("solver", None)  # contact caches, which only Python resumes from
    (tmp_path / "level.json").write_text(json.dumps(record))
    assert_same_everywhere(tmp_path / "level.json", example, 1)
