"""Draws the times from `run --json`: `python -m benchmarks.peers.chart RESULTS.json OUT.png`."""

import json
import sys
from pathlib import Path

from matplotlib import pyplot

from .figures import SPEED

ENGINES = {
    "velora": ("Velora", "#d9611c"),
    "jolt": ("Jolt", "#9aa7b4"),
    "rapier": ("Rapier", "#4b6078"),
}
CLOCKS = {1: ("cpu_ms", "One thread"), 2: ("wall_ms", "Two threads")}


def draw(results: Path, picture: Path) -> None:
    records = json.loads(results.read_text(encoding="utf-8"))
    figures = {
        (each["engine"], each["scene"], each["threads"]): each["figures"] for each in records
    }
    figure, plots = pyplot.subplots(2, 1, figsize=(9, 5), sharey=True, layout="constrained")
    for plot, (threads, (clock, title)) in zip(plots, CLOCKS.items(), strict=True):
        for column, scene in enumerate(SPEED):
            found = {engine: figures.get((engine, scene, threads), {}) for engine in ENGINES}
            times = {engine: each[clock] for engine, each in found.items() if each}
            best_peer = min(time for engine, time in times.items() if engine != "velora")
            for offset, (engine, (name, colour)) in enumerate(ENGINES.items()):
                if engine in times:
                    place, label = column + 0.27 * (offset - 1), None if column else name
                    plot.bar(place, times[engine] / best_peer, 0.25, color=colour, label=label)
        plot.axhline(1, color="black", linewidth=0.6)
        plot.set(title=title, xticks=range(len(SPEED)), xticklabels=list(SPEED))
        plot.set_ylabel("Time over the faster peer's")
        plot.spines[["top", "right"]].set_visible(False)
    plots[0].legend(frameon=False)
    figure.savefig(picture, dpi=100)


if __name__ == "__main__":
    draw(*map(Path, sys.argv[1:]))
