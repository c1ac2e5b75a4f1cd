"""The npm package: its size, its state hash on every scene, and its speed beside Rapier's.

Build it, and run `python -m benchmarks.runtimes [hashes] [speed]`. Rapier is installed in build/.
"""

import gzip
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import velora_core as velora
from benchmarks.peers import production, scenes
from benchmarks.peers.model import Scene
from benchmarks.peers.velora import Simulation

ROOT = Path(__file__).resolve().parent.parent
PACKAGE = ROOT / "runtimes" / "js"
PEERS = ["@dimforge/rapier3d-compat@0.21", "@dimforge/rapier3d-simd-compat@0.21"]
TIMED = (scenes.pyramid, scenes.pile, scenes.terrain)
OTHERS = "chains dominoes tower heavy bullet tiny slope bounce wrecking_chain"


def save(make: Callable[[], Scene], folder: str) -> tuple[Path, float]:
    scene, path = make(), Path(folder, f"{make.__name__}.json")
    velora.save_world(Simulation(scene, 1).world, path)
    return path, scene.seconds


def compare_hashes(folder: str) -> None:
    others = [getattr(scenes, name) for name in OTHERS.split()]
    for make in [*TIMED, *others, *production.SCENES.values()]:
        path, seconds = save(make, folder)
        world = velora.load_world(path)
        for _ in range(round(seconds / world.fixed_step)):
            world.step_once()
        command = [
            "node",
            str(PACKAGE / "bin" / "velora-run.js"),
            str(path),
            f"--seconds={seconds}",
        ]
        found = subprocess.check_output(command, text=True).split()[-1]
        print(f"{make.__name__:15} {found} {'same' if found == world.state_hash() else 'DIFFERS'}")


def compare_speeds(folder: str) -> None:
    peers = ROOT / "build" / "javascript-peers"
    subprocess.run(["npm", "install", "--silent", "--prefix", str(peers), *PEERS], check=True)
    for make in TIMED:
        path, seconds = save(make, folder)
        script = PACKAGE / "benchmark.js"
        subprocess.run(["node", str(script), str(path), str(seconds), str(peers)], check=True)


if __name__ == "__main__":
    module = (ROOT / "runtimes" / "c" / "build" / "velora.wasm").read_bytes()
    print(f"The module has {len(module):,} bytes, or {len(gzip.compress(module)):,} gzipped.")
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or ["hashes", "speed"]:
            {"hashes": compare_hashes, "speed": compare_speeds}[name](scratch)
