"""Checks of the paths on the command line, made before any work is done."""

from pathlib import Path

from .._model.problems import RefusedError


def require_input(source: Path) -> None:
    if not source.is_file():
        raise RefusedError(
            f'"{source}" {"is not a file" if source.exists() else "does not exist"}.'
        )


def is_same_file(output: Path, source: Path) -> bool:
    return output.exists() and output.samefile(source)


def require_output(output: Path, source: Path | None) -> None:
    """Check that `output` can be written, and that it is not the file `source`."""
    if output.is_dir():
        raise RefusedError(f'"{output}" is a folder. Name the file to write.')
    if source and is_same_file(output, source):
        raise RefusedError(
            f'"{output}" is the input, which is never overwritten. Use another name.'
        )
    if not output.absolute().parent.is_dir():
        raise RefusedError(f'The folder "{output.parent}" does not exist.')
