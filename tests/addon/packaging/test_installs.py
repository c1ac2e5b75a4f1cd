"""The `velora` command, installed outside the checkout. `.ci/run` turns this on.

It needs uv, git and a package index, so plain `pytest` leaves it out.
"""

import os
import shutil
import subprocess
import sys

import bpy
import pytest

from ..support import kit

PLAYER = "velora_addon/_page/player.js"  # built, and so not in git
pytestmark = pytest.mark.skipif(
    not os.environ.get("VELORA_INSTALL_TEST"), reason="VELORA_INSTALL_TEST is not set"
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("installs")


@pytest.fixture(scope="module")
def run(folder):
    # A cached binary is named after all that it is made from, so a file left out is still missed.
    if (kit.ROOT / "build" / "kernel").is_dir():
        shutil.copytree(kit.ROOT / "build" / "kernel", folder / "cache" / "kernel")
    environment = os.environ | {"VELORA_BUILD_CACHE": str(folder / "cache"), "PYTHONPATH": ""}

    def run(*command, cwd=folder):
        result = subprocess.run(
            command, cwd=cwd, env=environment, capture_output=True, text=True, check=False
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    return run


@pytest.fixture(scope="module")
def sources(folder, run):
    """The working tree, uncommitted changes and all, in each form that can be installed."""
    repository = folder / "repository"
    run("git", "init", repository)
    git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test"]
    run(*git, "--work-tree", kit.ROOT, "add", "--all")
    run(*git, "commit", "--no-verify", "--no-gpg-sign", "--message", "All")
    run(*git, "reset", "--hard")
    shutil.copy(kit.ROOT / PLAYER, repository / PLAYER)
    run("uv", "build", "--sdist", "--wheel", "--python", sys.executable, cwd=repository)
    return {
        "wheel": next(repository.glob("dist/*.whl")).as_uri(),
        "sdist": next(repository.glob("dist/*.tar.gz")).as_uri(),
        "git": "git+" + repository.as_uri().replace("file://", "file://localhost", 1),
    }


@pytest.mark.parametrize("form", ["wheel", "sdist", "git"])
def test_demo_and_bake_work(form, sources, run, tmp_path):
    scripts = tmp_path / "venv" / ("Scripts" if os.name == "nt" else "bin")
    run("uv", "venv", "--python", sys.executable, scripts.parent)
    same_blender = "bpy=={}.{}.*".format(*bpy.app.version)
    velora = f"velora-physics[blender] @ {sources[form]}"
    run("uv", "pip", "install", "--python", scripts.parent, velora, same_blender)

    run(scripts / "velora", "demo", cwd=tmp_path)
    written = {path.name for path in (tmp_path / "velora-demo").iterdir()}
    page = set() if form == "git" else {"demo.html"}  # the player is not kept in git
    assert written == {"demo.blend", "demo.png", "demo.velora.json", *page}

    kit.floor()
    kit.box("Crate", (0, 0, 3))
    kit.save(tmp_path / "shot.blend")
    run(scripts / "velora", "bake", "shot.blend", "-o", "baked.blend", cwd=tmp_path)
    if form != "git":
        run(scripts / "velora", "export", "shot.blend", "-o", "shot.html", cwd=tmp_path)
    with kit.addon_absent():
        crate = kit.reopen(tmp_path / "baked.blend").objects["Crate"]
        assert kit.position(crate, 100)[2] == pytest.approx(0.5, abs=1e-3)
