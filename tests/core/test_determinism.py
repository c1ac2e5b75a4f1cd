"""The same input gives the same bits."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .kit import busy_world, run


def final_hash():
    world = busy_world()
    run(world, 2)
    return world.state_hash()


def test_worlds_stepped_on_two_threads_agree():
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.submit(final_hash), pool.submit(final_hash)
    assert first.result() == second.result() != busy_world().state_hash()


def test_the_baseline_build_agrees_with_the_one_chosen_for_this_processor():
    program = (
        "from velora_core.kernel.boundary.simulation import SIMD;"
        "from core.test_determinism import final_hash; print(SIMD, final_hash())"
    )
    tests = Path(__file__).parents[1]
    path = os.pathsep.join([str(tests), str(tests.parent)])
    environment = os.environ | {"VELORA_SIMD": "baseline", "PYTHONPATH": path}
    output = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert output.split() == ["baseline", final_hash()]
