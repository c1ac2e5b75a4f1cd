"""The script that the Blender of `second_blender.py` runs. Its last argument is their folder."""

import pickle
import sys
from pathlib import Path
from types import ModuleType


def main(folder: Path) -> None:
    with (folder / "request").open("rb") as request:
        name, location, sys.path[:] = pickle.load(request)
        # An extension's package is named after its repository, which this Blender does not know.
        package = sys.modules[name] = ModuleType(name)
        package.__path__ = [location]
        work, arguments = pickle.load(request)
    with (folder / "result").open("wb") as result:
        pickle.dump(work(*arguments), result, pickle.HIGHEST_PROTOCOL)


if __name__ == "__main__":
    main(Path(sys.argv[-1]))
