"""What a shape costs on terrain, against a hull of 32 corners. Run it with `python -m`."""

import time

import numpy as np

from .peers.model import Cylinder, Shape
from .peers.production import on_terrain, rock
from .peers.velora import Simulation

SECONDS, TURNS = 5, 20


def main() -> None:
    rng = np.random.default_rng(0)
    kinds: dict[str, list[Shape]] = {
        f"Hull of {corners}": [rock(rng, rng.uniform(0.2, 0.34, 3), corners) for _ in range(12)]
        for corners in (32, 100, 1000)
    }
    kinds["Cylinder"] = [Cylinder(0.2, 0.25)]
    runs = {name: Simulation(on_terrain(shapes, 0.5, 11), 1) for name, shapes in kinds.items()}
    times = dict.fromkeys(runs, 0.0)
    for _ in range(TURNS):  # they take turns, so that a busy spell hits them alike
        for name, simulation in runs.items():
            start = time.process_time()
            simulation.advance(SECONDS / TURNS)
            times[name] += time.process_time() - start
    for name, spent in times.items():
        print(f"{name}: {1e3 * spent / SECONDS:.0f} ms, {spent / times['Hull of 32']:.2f} times")


if __name__ == "__main__":
    main()
