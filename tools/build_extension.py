"""Builds the Blender extension: for this machine, or with `--all` for every platform.

A zip holds the manifest, the add-on with its presets, its web player and its Godot plugin, and the
engine as a `velora-core` wheel.
"""

import argparse
import importlib.util
import io
import os
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from email.message import EmailMessage
from pathlib import Path

from cross_compile import cross_compile
from kernel_build import ROOT, binaries
from platforms import RELEASED, Platform, this_platform

COMMAND_LINE = ("cli.py", "_commands")
PLAYER = "_page/player.js"
GODOT_PLUGIN = ROOT / "runtimes/godot/addons/velora"


def pack_checkout(folder: Path) -> Path:
    """A zip with the engine as it is compiled in the checkout."""
    here = this_platform()
    names = [binary.name.replace(".", "/") + here.suffix for binary in binaries(here.machine)]
    if not all((ROOT / name).exists() for name in names):
        raise SystemExit("The engine is not compiled. Run this again without --no-compile.")
    # It is linked against this machine's libraries, so it cannot claim to suit any Linux.
    tag = f"linux_{here.machine}" if here.system == "linux" else here.wheel_tag
    return pack(folder, here, tag, {name: (ROOT / name).read_bytes() for name in names})


def pack(folder: Path, target: Platform, wheel_tag: str, kernel: dict[str, bytes]) -> Path:
    manifest = (ROOT / "blender_manifest.toml").read_text(encoding="utf-8")
    version = tomllib.loads(manifest)["version"]
    for source in ("velora_core/_version.py", "velora_addon/__init__.py"):
        if f'__version__ = "{version}"' not in (ROOT / source).read_text(encoding="utf-8"):
            raise SystemExit(f"{source} does not have the manifest's version, {version}.")

    tag = f"cp311-abi3-{wheel_tag}"
    wheel_path = f"wheels/velora_core-{version}-{tag}.whl"
    added = f'platforms = ["{target.name}"]\nwheels = ["./{wheel_path}"]\n'

    addon = read_package(ROOT / "velora_addon")
    files = {name: data for name, data in addon.items() if not name.startswith(COMMAND_LINE)}
    files |= {f"presets/{name}": data for name, data in read_package(ROOT / "presets").items()}
    files |= {f"godot/{name}": data for name, data in read_package(GODOT_PLUGIN).items()}
    files[PLAYER] = read_player()
    files["blender_manifest.toml"] = (added + manifest).encode()  # first, so in no table
    files[wheel_path] = engine_wheel(version, tag, kernel)

    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"velora-{version}-{target.name.replace('-', '_')}.zip"
    path.write_bytes(zipped(files))
    return path


def read_player() -> bytes:
    """The script that Export > Velora Web Page puts in a page. It is built if it is missing."""
    path = ROOT / "velora_addon" / PLAYER
    if not path.exists():
        command = ["uv", "run", "--group", "release", "tools/build_runtimes.py", "js"]
        if subprocess.run(command, cwd=ROOT).returncode != 0:
            raise SystemExit("The zip needs the web page's player, which could not be built.")
    return path.read_bytes()


def read_package(package: Path) -> dict[str, bytes]:
    return {
        path.relative_to(package).as_posix(): path.read_bytes()
        for path in sorted(package.rglob("*"))
        if path.suffix in (".py", ".pyi", ".typed", ".json", ".gd", ".cfg")
        or path.name == "LICENSE"
    }


def engine_wheel(version: str, tag: str, kernel: dict[str, bytes]) -> bytes:
    """The `wheel` tool writes its RECORD and packs it."""
    engine = read_package(ROOT / "velora_core")
    files = {f"velora_core/{name}": data for name, data in engine.items()} | kernel
    info = f"velora_core-{version}.dist-info"
    # It names no dependency on numpy, which Blender brings itself.
    files[f"{info}/METADATA"] = headers(
        {
            "Metadata-Version": "2.4",
            "Name": "velora-core",
            "Version": version,
            "Summary": "Velora's rigid-body engine",
            "License-Expression": "MIT",
            "Requires-Python": ">=3.11",
        }
    )
    files[f"{info}/WHEEL"] = headers(
        {"Wheel-Version": "1.0", "Generator": "velora", "Root-Is-Purelib": "false", "Tag": tag}
    )
    with tempfile.TemporaryDirectory() as folder:
        for name, data in files.items():
            path = Path(folder, "tree", name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
            path.chmod(0o644)
        subprocess.run(
            [sys.executable, "-m", "wheel", "pack", "tree"],
            cwd=folder,
            env=os.environ | {"SOURCE_DATE_EPOCH": "0"},  # the same files give the same wheel
            stdout=subprocess.DEVNULL,
            check=True,
        )
        return next(Path(folder).glob("*.whl")).read_bytes()


def headers(fields: dict[str, str]) -> bytes:
    """A wheel's metadata files have the format of email headers."""
    message = EmailMessage()
    for name, value in fields.items():
        message[name] = value
    return message.as_bytes()


def zipped(files: dict[str, bytes]) -> bytes:
    """With no dates in it, so that the same files give the same zip."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def blender_tool() -> list[str]:
    """The command for Blender's own extension tool, which comes with the `bpy` wheel."""
    spec = importlib.util.find_spec("bpy")
    if not spec or not spec.origin:
        raise SystemExit("Checking and listing the zips needs the bpy module.")
    script = next(Path(spec.origin).parent.glob("*/scripts/addons_core/bl_pkg/cli/blender_ext.py"))
    return [sys.executable, str(script)]


def release(folder: Path, targets: list[Platform]) -> None:
    """Zips for other people's machines, and the index that makes their folder a repository."""
    tool = blender_tool()
    for target in targets:
        print(f"Compiling for {target.name}", flush=True)
        path = pack(folder, target, target.wheel_tag, cross_compile(target))
        subprocess.run([*tool, "validate", str(path)], check=True)
        # The index must name one zip for each platform.
        for older in folder.glob(f"velora-*-{path.name.rpartition('-')[2]}"):
            if older != path:
                older.unlink()
    subprocess.run([*tool, "server-generate", "--repo-dir", str(folder), "--html"], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Build the Blender extension.")
    parser.add_argument("-o", "--output", type=Path, default=ROOT / "dist", help="folder (dist)")
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--no-compile", action="store_true", help="pack the engine as last built")
    choice.add_argument("--all", action="store_true", help="every platform, and a repository index")
    choice.add_argument("--platform", nargs="+", choices=RELEASED, help="as --all, for only these")
    options = parser.parse_args()
    read_player()  # fail before the long compilation
    try:
        if options.all or options.platform:
            if not importlib.util.find_spec("ziglang"):
                raise SystemExit("This needs zig. Run it with `uv run --group release`.")
            release(options.output, [RELEASED[name] for name in options.platform or RELEASED])
            return
        if not options.no_compile:
            command = [sys.executable, "setup.py", "--quiet", "build_ext", "--inplace"]
            subprocess.run(command, cwd=ROOT, check=True)
        print(pack_checkout(options.output))
    except subprocess.CalledProcessError:
        raise SystemExit("The build failed; the messages above say why.") from None


if __name__ == "__main__":
    main()
