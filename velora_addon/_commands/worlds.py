"""`velora run` and `velora check`, which need no Blender."""

import sys
import time
from collections import Counter
from pathlib import Path

from velora_core import VeloraError, World, save_world, unknown_keys

from .._model.loading import load_level
from .._model.problems import RefusedError
from .files import require_input, require_output

_BODIES_LISTED = 20
_DEFAULT_STEP = 1 / 120  # in seconds; used if the world has no fixed step


def check(source: Path) -> None:
    world = _load(source, lists_every_key=True)
    counts = Counter(body.type for body in world.bodies)
    kinds = ", ".join(f"{counts[kind]} {kind}" for kind in ("dynamic", "kinematic", "static"))
    print(f"{source} is a valid world. Bodies: {kinds}.")


def run(source: Path, seconds: float, output: Path | None) -> None:
    world = _load(source)
    if output:
        require_output(output, source)
    step = world.fixed_step or _DEFAULT_STEP
    steps, started = round(seconds / step), time.perf_counter()
    try:
        for _ in range(steps):
            world.step_once(step)
        elapsed = time.perf_counter() - started
        if output:
            save_world(world, output, solver_state=world.backend is None)
    except VeloraError as error:
        raise RefusedError(str(error)) from error

    movers = [body for body in world.bodies if body.type == "dynamic"]
    for body in movers[:_BODIES_LISTED]:
        print(f"{body.name or body.id}: " + " ".join(f"{part:.4f}" for part in body.position))
    if len(movers) > _BODIES_LISTED:
        print(f"... and {len(movers) - _BODIES_LISTED} more")
    asleep = sum(body.is_sleeping for body in movers)
    print(f"Ran {seconds:g} s ({steps} steps) in {elapsed:.2f} s.")
    print(f"Asleep: {asleep} of {len(movers)}. State hash: {world.state_hash()}")


def _load(source: Path, lists_every_key: bool = False) -> World:
    require_input(source)
    record, world = load_level(source)
    for key in unknown_keys(record):
        if key.near_miss or lists_every_key:
            print(f"{'Warning' if key.near_miss else 'Notice'}: {key}", file=sys.stderr)
    return world
