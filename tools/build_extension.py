"""Builds the Blender extension for this platform: `uv run tools/build_extension.py`.

The zip holds the manifest, the add-on, its presets, and the engine as a `velora-core` wheel.
"""

import argparse
import base64
import hashlib
import io
import platform
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# For each system and processor: Blender's name for the platform, and the wheel's.
PLATFORMS = {
    ("linux", "x86_64"): ("linux-x64", "linux_x86_64"),
    ("linux", "aarch64"): ("linux-arm64", "linux_aarch64"),
    ("win32", "amd64"): ("windows-x64", "win_amd64"),
    ("darwin", "arm64"): ("macos-arm64", "macosx_11_0_arm64"),
    ("darwin", "x86_64"): ("macos-x64", "macosx_11_0_x86_64"),
}
BINARIES = (".so", ".pyd")
COMMAND_LINE = ("cli.py", "_commands")
WHEELS_COMMENT = "# tools/build_extension.py adds"


def build(folder: Path) -> Path:
    """Pack the add-on with the engine as it is compiled in the checkout."""
    system = (sys.platform, platform.machine().lower())
    if system not in PLATFORMS:
        raise SystemExit(f"Blender has no extensions for {system[0]} on {system[1]}.")
    blender_platform, wheel_platform = PLATFORMS[system]
    manifest = (ROOT / "blender_manifest.toml").read_text(encoding="utf-8")
    version = tomllib.loads(manifest)["version"]
    for source in ("velora_core/_version.py", "velora_addon/__init__.py"):
        if f'__version__ = "{version}"' not in (ROOT / source).read_text(encoding="utf-8"):
            raise SystemExit(f"{source} does not have the manifest's version, {version}.")

    tag = f"cp311-abi3-{wheel_platform}"
    wheel_path = f"wheels/velora_core-{version}-{tag}.whl"
    added = f'platforms = ["{blender_platform}"]\nwheels = ["./{wheel_path}"]'
    lines = [added if line.startswith(WHEELS_COMMENT) else line for line in manifest.splitlines()]

    addon = read_package(ROOT / "velora_addon")
    files = {name: data for name, data in addon.items() if not name.startswith(COMMAND_LINE)}
    files |= {f"presets/{name}": data for name, data in read_package(ROOT / "presets").items()}
    files["blender_manifest.toml"] = "\n".join([*lines, ""]).encode()
    files[wheel_path] = engine_wheel(version, tag)

    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"velora-{version}-{blender_platform.replace('-', '_')}.zip"
    path.write_bytes(zipped(files))
    return path


def read_package(package: Path) -> dict[str, bytes]:
    return {
        path.relative_to(package).as_posix(): path.read_bytes()
        for path in sorted(package.rglob("*"))
        if path.suffix in (".py", ".pyi", ".typed", ".json", *BINARIES) or path.name == "LICENSE"
    }


def engine_wheel(version: str, tag: str) -> bytes:
    engine = read_package(ROOT / "velora_core")
    if not any(name.endswith(BINARIES) for name in engine):
        raise SystemExit("The engine is not compiled. Run this again without --no-compile.")
    files = {f"velora_core/{name}": data for name, data in engine.items()}
    info = f"velora_core-{version}.dist-info"
    # It names no dependency on numpy, which Blender brings itself.
    files[f"{info}/METADATA"] = (
        f"Metadata-Version: 2.4\nName: velora-core\nVersion: {version}\n"
        "Summary: Velora's rigid-body engine\nLicense-Expression: MIT\nRequires-Python: >=3.11\n"
    ).encode()
    files[f"{info}/WHEEL"] = (
        f"Wheel-Version: 1.0\nGenerator: velora\nRoot-Is-Purelib: false\nTag: {tag}\n"
    ).encode()
    record = [f"{name},sha256={checksum(data)},{len(data)}" for name, data in files.items()]
    files[f"{info}/RECORD"] = "\n".join([*record, f"{info}/RECORD,,", ""]).encode()
    return zipped(files)


def checksum(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()


def zipped(files: dict[str, bytes]) -> bytes:
    """With no dates in it, so that the same files give the same zip."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def main() -> None:
    parser = argparse.ArgumentParser(description="Build the Blender extension for this platform.")
    parser.add_argument("-o", "--output", type=Path, default=ROOT / "dist", help="folder (dist)")
    parser.add_argument("--no-compile", action="store_true", help="pack the engine as last built")
    options = parser.parse_args()
    if not options.no_compile:
        command = [sys.executable, "setup.py", "--quiet", "build_ext", "--inplace"]
        if subprocess.run(command, cwd=ROOT, check=False).returncode:
            raise SystemExit("The engine could not be compiled; the messages above say why.")
    print(build(options.output))


if __name__ == "__main__":
    main()
