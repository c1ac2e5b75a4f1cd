"""The platforms that Blender runs on, by every name that a build needs."""

import platform
import sys
from dataclasses import dataclass


@dataclass(frozen=True)
class Platform:
    name: str  # Blender's
    system: str  # as in `sys.platform`
    machine: str  # as in `platform.machine()`, in lower case
    zig_target: str
    conda_name: str
    wheel_tag: str  # of the build by zig

    @property
    def suffix(self) -> str:
        return ".pyd" if self.system == "win32" else ".abi3.so"


# Blender 4.2 needs glibc 2.28 or macOS 11.2, so the engine loads wherever Blender does.
_ROWS = [
    ("linux-x64", "linux", "x86_64", "x86_64-linux-gnu.2.28", "linux-64", "manylinux_2_28_x86_64"),
    ("windows-x64", "win32", "amd64", "x86_64-windows-gnu", "win-64", "win_amd64"),
    ("macos-arm64", "darwin", "arm64", "aarch64-macos.11.0", "osx-arm64", "macosx_11_0_arm64"),
    ("macos-x64", "darwin", "x86_64", "x86_64-macos.11.0", "osx-64", "macosx_11_0_x86_64"),
]
RELEASED = {row[0]: Platform(*row) for row in _ROWS}
LINUX_ARM = Platform(
    "linux-arm64",
    "linux",
    "aarch64",
    "aarch64-linux-gnu.2.28",
    "linux-aarch64",
    "manylinux_2_28_aarch64",
)


def this_platform() -> Platform:
    system, machine = sys.platform, platform.machine().lower()
    for each in (*RELEASED.values(), LINUX_ARM):
        if (each.system, each.machine) == (system, machine):
            return each
    raise SystemExit(f"Velora has no build for {system} on {machine}.")
