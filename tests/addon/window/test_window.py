"""Play mode in a real Blender window, driven by key events. `.ci/run` turns this on.

The first run installs Debian's Blender, which takes minutes, so plain `pytest` leaves it out.
Screenshots are left in `build/window`.
"""

import json
import os
import shutil
import subprocess

import pytest

from ..support import kit
from .scenarios import SCENARIOS

LAUNCHER = kit.ROOT.parent / "shared" / "blender-window"
# Blender sees no folder but the checkout.
OUTPUT = kit.ROOT / "build" / "window"
START = (
    "import os, sys; sys.path[:0] = [os.getcwd(), os.path.abspath('tests')]; "
    "from addon.window import scenarios; scenarios.main()"
)

pytestmark = [
    pytest.mark.skipif(
        not os.environ.get("VELORA_WINDOW_TEST"), reason="VELORA_WINDOW_TEST is not set"
    ),
    pytest.mark.skipif(not LAUNCHER.is_file(), reason="../shared/blender-window is absent"),
    pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="it needs root"),
]


@pytest.fixture(scope="module")
def outcome():
    shutil.rmtree(OUTPUT, ignore_errors=True)
    OUTPUT.mkdir(parents=True)
    options = ["--factory-startup", "--enable-event-simulate", "--python-exit-code", "1"]
    result = subprocess.run(
        [LAUNCHER, *options, "--python-expr", START, "--", OUTPUT],
        cwd=kit.ROOT,
        env=os.environ | {"BLENDER_WINDOW_TIMEOUT": "600"},
        capture_output=True,
        text=True,
        check=False,
    )
    printed = result.stdout + result.stderr
    assert result.returncode == 0, printed
    return json.loads((OUTPUT / "results.json").read_text()), printed


@pytest.mark.parametrize("name", [scenario.__name__ for scenario in SCENARIOS])
def test_in_a_window(outcome, name):
    result = outcome[0].get(name, "an earlier scenario failed")
    assert result == "passed", result


def test_blender_prints_no_error_but_the_deliberate_one(outcome):
    assert outcome[1].count("Traceback") == 1, outcome[1]
