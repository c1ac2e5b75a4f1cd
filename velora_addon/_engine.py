"""The check that the engine is there and belongs to this add-on."""

import platform


def require_engine(version: str) -> None:
    try:
        import velora_core
    except ImportError as error:
        raise RuntimeError(
            f"Velora's engine could not be loaded: {error}. Install the Velora zip that was built "
            f"for {platform.system()} on {platform.machine()}, then restart Blender."
        ) from error
    # Extensions share one site-packages, and Python keeps a loaded module until Blender closes.
    if velora_core.__version__ != version:
        raise RuntimeError(
            f"The Velora add-on is version {version}, but the loaded engine is version "
            f"{velora_core.__version__}. Restart Blender; if this remains, remove every other "
            "copy of Velora and install this one again."
        )
