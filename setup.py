"""Compiles the kernel for this machine, and puts the presets and the Godot plugin in a wheel."""

import os
import platform
import shutil
import sys
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.build_py import build_py
from setuptools.command.sdist import sdist

sys.path.insert(0, str(Path(__file__).resolve().parent / "tools"))

from cross_compile import compile_with_zig
from kernel_build import INCLUDE, binaries
from platforms import this_platform

PLAYER = Path("velora_addon/_page/player.js")
GODOT_PLUGIN = "runtimes/godot/addons/velora"
NO_PLAYER = (
    "The web page's player is not built. "
    "Run `uv run --group release tools/build_runtimes.py` first."
)
BINARIES = {binary.name: binary for binary in binaries(platform.machine())}

if sys.platform == "darwin":
    # Python may ask for both processors at once, or for a macOS older than C++17.
    os.environ.setdefault("ARCHFLAGS", f"-arch {platform.machine()}")
    os.environ.setdefault("MACOSX_DEPLOYMENT_TARGET", "11.0")


class BuildKernel(build_ext):  # type: ignore[misc]
    def build_extensions(self) -> None:
        self.parallel = os.cpu_count()
        super().build_extensions()

    def build_extension(self, ext: Extension) -> None:
        binary, target = BINARIES[ext.name], Path(self.get_ext_fullpath(ext.name))
        target.parent.mkdir(parents=True, exist_ok=True)
        target.unlink(missing_ok=True)

        def compile_to(output: Path) -> None:
            ext.sources = [str(binary.translated())]
            build_ext.build_extension(self, ext)
            shutil.move(target, output)

        if sys.platform == "win32":
            # Microsoft's compiler lacks the vector types that the headers use.
            built = compile_with_zig(binary, this_platform(), Path(sys.base_prefix))
        else:
            names = ("CC", "CXX", "CFLAGS", "CXXFLAGS", "LDFLAGS")
            tools = (self.plat_name, [os.environ.get(name) for name in names])
            built = binary.compiled("kernel", tools, compile_to)
        shutil.copy(built, target)


class BuildWithData(build_py):  # type: ignore[misc]
    """A wheel holds only packages, so there the presets and the plugin go in the add-on's."""

    def run(self) -> None:
        if not (self.editable_mode or PLAYER.exists()):
            # An install from a git URL cannot have it, and all else works without it.
            self.warn(f"This wheel cannot export web pages. {NO_PLAYER}")
        super().run()
        self.copy_tree("presets", str(Path(self.build_lib, "velora_addon", "presets")))
        self.copy_tree(GODOT_PLUGIN, str(Path(self.build_lib, "velora_addon", "godot")))


class CompleteSdist(sdist):  # type: ignore[misc]
    """`uv build` makes the wheel from the sdist, so a release never lacks the web page's player."""

    def run(self) -> None:
        if not PLAYER.exists():
            raise SystemExit(NO_PLAYER)
        super().run()


setup(
    ext_modules=[
        Extension(
            binary.name,
            sources=[],
            include_dirs=[str(INCLUDE)],
            extra_compile_args=binary.flags,
            language="c++",
            py_limited_api=True,
        )
        for binary in BINARIES.values()
    ],
    cmdclass={"build_ext": BuildKernel, "build_py": BuildWithData, "sdist": CompleteSdist},
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
