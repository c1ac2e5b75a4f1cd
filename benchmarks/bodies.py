"""The processor time to make, add, remove and load bodies: `python -m benchmarks.bodies`.

With `--against FOLDER`, it also times the built checkout in that folder. The two take turns, so
that both meet the same load on the machine. Each time is the least of all rounds.
"""

from __future__ import annotations

import argparse
import gc
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import velora_core as velora

COUNT = 3000
PLACES = [(index % 100 * 1.5, 0.5, index // 100 * 1.5) for index in range(COUNT)]


def make_add_remove(sizes: list[float]) -> None:
    world = velora.World()
    for place, size in zip(PLACES, sizes, strict=True):
        body = velora.RigidBody(position=place, collider=velora.BoxCollider(size, 1.0, 1.0))
        world.remove(world.add(body))


def instances(collider: velora.Collider, scales: object = None) -> velora.World:
    world = velora.World()
    world.add_instances(PLACES, scales=scales, collider=collider)
    return world


def level(world: velora.World) -> Callable[[], object]:
    """A function that loads the world from its text."""
    text = json.dumps(world.to_json(solver_state=False))
    return lambda: velora.world_from_json(json.loads(text))


def cases() -> dict[str, Callable[[], object]]:
    rng = np.random.default_rng(0)
    sizes = rng.uniform(0.5, 1, COUNT).tolist()
    box, hull = velora.BoxCollider[None](), velora.ConvexCollider[None](rng.normal(size=(16, 3)))
    hulls = instances(hull)
    for body in hulls.bodies:
        body.mass_properties = hull.mass_properties()
    return {
        "Make, add and remove a box": partial(make_add_remove, [1.0] * COUNT),
        "  each of its own size": partial(make_add_remove, sizes),
        "Add an instance of a box": partial(instances, box),
        "  each at its own scale": partial(instances, box, sizes),
        "Load a box": level(instances(box)),
        "  each of its own size ": level(instances(box, sizes)),
        "Load a hull with given mass properties": level(hulls),
    }


def measure() -> dict[str, float]:
    """Microseconds for each body."""
    times = {}
    for label, work in cases().items():
        seconds = []
        for _ in range(2):
            gc.collect()
            start = time.process_time()
            work()
            seconds.append(time.process_time() - start)
        times[label] = min(seconds) / COUNT * 1e6
    return times


def measure_in(checkout: Path) -> dict[str, float]:
    environment = os.environ | {"PYTHONPATH": str(checkout), "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-P", __file__, "--json"]
    return dict(json.loads(subprocess.check_output(command, env=environment)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, help="another checkout, with its kernel built")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--json", action="store_true", help="print one round as JSON")
    arguments = parser.parse_args()
    if arguments.json:
        print(json.dumps(measure()))
        return
    checkouts = [Path(__file__).parents[1], *filter(None, [arguments.against])]
    rounds = [[measure_in(checkout) for checkout in checkouts] for _ in range(arguments.rounds)]
    for label in rounds[0][0]:
        own, *others = np.min([[times[label] for times in each] for each in rounds], axis=0)
        comparison = "".join(f"  against {other:6.1f} us: {own / other:.2f}" for other in others)
        print(f"{label:40}{own:6.1f} us{comparison}")


if __name__ == "__main__":
    main()
