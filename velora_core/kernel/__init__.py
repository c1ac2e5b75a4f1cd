"""The compiled step. Private: nothing in here is promised to stay as it is."""

from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

# A module that was not compiled would be imported as plain Python, and fail obscurely.
for _source in Path(__file__).parent.rglob("*.py"):
    if _source.stem != "__init__" and not any(
        _source.with_name(_source.stem + suffix).exists() for suffix in EXTENSION_SUFFIXES
    ):
        raise ImportError(
            f"Velora's kernel is not compiled for this platform ({_source.stem} is missing). "
            "Install the build for your system; in a checkout, run "
            "`uv sync --reinstall-package velora-physics`."
        )
