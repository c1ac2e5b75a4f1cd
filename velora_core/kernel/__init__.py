"""The compiled step. Private: nothing in here is promised to stay as it is."""

from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

_FOLDER = Path(__file__).parent
_UNITS = [_FOLDER / "scalar_unit", _FOLDER / "simd_unit", *_FOLDER.glob("bindings/[!_]*.py")]

# A module that was not compiled would be imported as plain Python, and fail obscurely.
for _source in _UNITS:
    if not any(_source.with_name(_source.stem + suffix).exists() for suffix in EXTENSION_SUFFIXES):
        raise ImportError(
            f"Velora's kernel is not compiled for this platform ({_source.stem} is missing). "
            "In a checkout, run `uv sync --reinstall-package velora-physics`."
        )
