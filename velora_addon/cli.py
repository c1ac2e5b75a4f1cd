"""The `velora` command. Only the commands that open a .blend import bpy."""

import argparse
import importlib
import io
import math
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from . import __version__
from ._model.problems import RefusedError

__all__ = ["main"]


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a name may be outside the console's encoding
            stream.reconfigure(errors="backslashreplace")
    options = vars(_parser().parse_args(arguments))
    module, function = options.pop("runs")
    status = 0
    try:
        getattr(importlib.import_module(f"._commands.{module}", __package__), function)(**options)
    except RefusedError as error:
        status = _fail(str(error))
    except MemoryError:
        status = _fail("out of memory.")
    except OSError as error:
        status = _fail(f"{error.strerror}: {error.filename}" if error.filename else str(error))
    except ImportError as error:
        advice = ' Install Velora with its "blender" extra.' if error.name == "bpy" else ""
        status = _fail(f"{str(error).rstrip('.')}.{advice}")
    except KeyboardInterrupt:
        status = _fail("interrupted.", 130)
    if arguments is None and "bpy" in sys.modules:
        # Blender as a module can hang or crash while Python shuts down.
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)
    return status


def _fail(message: str, status: int = 1) -> int:
    print(f"velora: {message}", file=sys.stderr)
    return status


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="velora", description="Rigid-body physics for Blender.")
    parser.add_argument("--version", action="version", version=f"velora {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, module: str, summary: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary)
        added.set_defaults(runs=(module, name))
        return added

    demo = command(
        "demo", "demo", "bake a scene of destruction, and write its picture and web page"
    )
    demo.add_argument(
        "-o", "--output", type=Path, default=Path("velora-demo"), help="folder (%(default)s)"
    )

    bake = command("bake", "blends", "simulate a .blend and save a copy with keyframes")
    export = command("export", "blends", "write a .blend as world JSON, a .glb or a web page")
    for each, output in ((bake, "OUT.blend"), (export, "OUT.json|.glb|.html")):
        each.add_argument("source", type=Path, metavar="IN.blend")
        each.add_argument("-o", "--output", type=Path, required=True, metavar=output)
        each.add_argument("--convert", action="store_true", help="take over Blender's rigid bodies")
        each.add_argument("--scene", metavar="NAME", help="instead of the file's active scene")
        each.add_argument(
            "--keep-going", action="store_true", help="write even if objects had to be left out"
        )
        each.add_argument(
            "--allow-scripts", action="store_true", help="run the file's Python drivers and scripts"
        )
    bake.add_argument("--overwrite", action="store_true", help="let the output be the input")
    export.add_argument(
        "--install-godot-plugin",
        action="store_true",
        help="put Velora's plugin into the Godot project that OUT.glb is in",
    )

    run = command("run", "worlds", "simulate a world JSON file and say where its bodies end up")
    check = command(
        "check",
        "worlds",
        "load a world JSON file and say what it holds, and which keys are unknown",
    )
    for each in (run, check):
        each.add_argument("source", type=Path, metavar="WORLD.json")
    run.add_argument("--seconds", type=_seconds, default=5.0, metavar="S", help="(%(default)s)")
    run.add_argument("-o", "--output", type=Path, metavar="OUT.json", help="save the final state")
    return parser


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 0 <= seconds <= 1e15:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds from 0 to 1e15")
    return seconds
