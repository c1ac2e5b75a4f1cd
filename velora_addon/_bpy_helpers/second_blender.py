"""Runs one slow call of Blender's in a second Blender, since bpy cannot be used on a thread."""

import os
import pickle
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import bpy

from .._model.problems import UnusableError
from .._model.tasks import Task, in_background

_Result = TypeVar("_Result")

_SCRIPT = Path(__file__).with_name("second_blender_main.py")
_POLL_SECONDS = 0.05


def would_stall() -> Task[bool]:
    """Return whether the calling task runs in the time slices of a window."""
    thread = yield from in_background(threading.current_thread)
    return thread is not threading.main_thread() and not bpy.app.background


def in_second_blender(work: Callable[..., _Result], *arguments: Any) -> Task[_Result]:
    """Call a function of the add-on with plain data. Starting takes about a second.

    The add-on is not registered there. Cancelling the task ends the process.
    """
    try:
        return (yield from _run(work, arguments))
    except OSError as error:
        cause = f"A second Blender could not be run to work on it: {error}."
        raise UnusableError(cause, "Check that the temporary folder has room.") from error


def _run(work: Callable[..., _Result], arguments: tuple[Any, ...]) -> Task[_Result]:
    with tempfile.TemporaryDirectory(prefix="velora-", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        package = __name__.rsplit(".", 2)[0], str(_SCRIPT.parents[1]), list(map(str, sys.path))
        yield from in_background(_write, folder / "request", package, (work, arguments))
        process = _start(folder)
        try:
            while process.poll() is None:
                yield from in_background(_wait_briefly, process)
        finally:
            process.kill()
            process.wait()
        if process.returncode:
            print((folder / "log").read_text(errors="replace"))
            cause = f"The second Blender that worked on it ended with code {process.returncode}."
            raise UnusableError(cause, "Give it a simpler mesh. The console has the details.")
        result: _Result = yield from in_background(_read, folder / "result")
        return result


def _start(folder: Path) -> "subprocess.Popen[bytes]":
    # With settings of its own, it cannot tidy away the wheels of the user's extensions.
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith("BLENDER_USER_")
    }
    environment["BLENDER_USER_RESOURCES"] = str(folder)
    # Its temporary files go there too, as it cannot delete them if it is ended.
    environment |= dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(folder))
    options = ["--background", "--factory-startup", "-noaudio", "--python-exit-code", "1"]
    with (folder / "log").open("wb") as log:
        return subprocess.Popen(
            [bpy.app.binary_path, *options, "--python", str(_SCRIPT), "--", str(folder)],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            env=environment,
        )


def _wait_briefly(process: "subprocess.Popen[bytes]") -> None:
    with suppress(subprocess.TimeoutExpired):
        process.wait(_POLL_SECONDS)


def _write(path: Path, *parts: object) -> None:
    with path.open("wb") as file:
        for part in parts:
            pickle.dump(part, file, pickle.HIGHEST_PROTOCOL)


def _read(path: Path) -> Any:
    with path.open("rb") as file:
        return pickle.load(file)
