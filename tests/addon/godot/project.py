"""Exports scenes into a Godot project, and plays them in the real Godot. `.ci/run` turns this on.

The first run installs Debian's Godot, which takes minutes, so plain `pytest` leaves it out.
"""

import json
import os
import re
import subprocess

import bpy
import numpy as np
import pytest

import velora_addon
from velora_addon._gltf.export import reset_context_owner
from velora_core import load_world

from ..support import kit

LAUNCHER = kit.ROOT.parent / "shared" / "godot"
ENGINES = ("GodotPhysics3D", "Jolt Physics")
RATE = 60
# The launcher's Debian has no certificates, and faster than real time Jolt's threads fall behind.
NOT_OURS = re.compile("ca-certificates|maximum number of jobs")

needs_godot = [
    pytest.mark.skipif(
        not os.environ.get("VELORA_GODOT_TEST"), reason="VELORA_GODOT_TEST is not set"
    ),
    pytest.mark.skipif(not LAUNCHER.is_file(), reason="../shared/godot is absent"),
    pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="it needs root"),
]


def faults_in(log):
    """The distinct errors and warnings."""
    found = re.findall(r"^.*(?:ERROR|WARNING).*\n.*", log, re.MULTILINE)
    return "\n".join(each for each in dict.fromkeys(found) if not NOT_OURS.search(each))


def z_up(places):
    return np.asarray(places)[..., [0, 2, 1]] * (1, -1, 1)


class Run:
    """What happened to each body, by its id, at each tick. Places are in Blender's axes."""

    def __init__(self, tracks, nodes=None):
        self.tracks, self.nodes = {id: np.array(rows) for id, rows in tracks.items()}, nodes

    def path(self, id):
        return z_up(self.tracks[id][:, :3])

    def at(self, id, seconds=None):
        return self.path(id)[-1 if seconds is None else round(seconds * RATE)]

    def rotations(self, id):
        return self.tracks[id][:, 3:]

    def boxes(self, id):
        """The lowest and the highest corner of each mesh that the node shows at the end."""
        return np.sort(z_up(np.reshape(self.nodes[id]["boxes"], (-1, 2, 3))), axis=1)


class Project:
    def __init__(self, folder):
        self.folder, self._runs = folder, {}
        (folder / "project.godot").write_text("config_version=5\n")
        self.godot("--headless", "--version")  # the first call prints the warnings of its install

    def export(self, build, has_plugin=True):
        """Writes the scene that a function builds, under that function's name."""
        velora_addon.register()
        bpy.ops.wm.read_homefile(use_empty=True)
        reset_context_owner()
        build()
        bpy.context.scene.frame_set(1)
        path = self.folder / build.__name__
        bpy.ops.velora.export_gltf(filepath=f"{path}.glb", install_godot_plugin=has_plugin)
        bpy.ops.velora.export_world(filepath=f"{path}.world")

    def with_levels(self, builds, has_plugin=True):
        for build in builds:
            self.export(build, has_plugin)
        faults = faults_in(self.godot("--headless", "--import"))
        assert not faults, faults
        return self

    def godot(self, *arguments):
        """Returns what it prints."""
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        done = subprocess.run([LAUNCHER, *arguments], cwd=self.folder, check=False, **options)
        assert done.returncode == 0, done.stdout
        return done.stdout

    def play(self, build, engine, seconds, keys=(), turn=0, picture=""):
        """`keys` are (name, when it goes down, when it comes up). `turn` rotates the level."""
        events = [[time, key, time == down] for key, down, up in keys for time in (down, up)]
        job = {"level": f"res://{build.__name__}.glb", "seconds": seconds, "keys": events}
        text = json.dumps(job | {"turn": turn, "picture": picture})
        if (text, engine) not in self._runs:
            report = self.folder / "report.json"
            report.unlink(missing_ok=True)
            (self.folder / "job.json").write_text(text)
            (self.folder / "override.cfg").write_text(f'[physics]\n3d/physics_engine="{engine}"\n')
            (self.folder / "watch.gd").write_bytes(
                (kit.ROOT / "tests/addon/godot/watch.gd").read_bytes()
            )
            display = [] if picture else ["--headless"]
            log = self.godot(*display, "--fixed-fps", str(RATE), "-s", "watch.gd")
            faults = "" if picture else faults_in(log)
            assert not faults, faults
            self._runs[text, engine] = Run(**json.loads(report.read_text()))
        return self._runs[text, engine]

    def in_velora(self, build, seconds):
        """The same level in Velora's own engine, in metres."""
        if (build, seconds) not in self._runs:
            self._runs[build, seconds] = self._simulate(build, seconds)
        return self._runs[build, seconds]

    def _simulate(self, build, seconds):
        world = load_world(self.folder / f"{build.__name__}.world")
        tracks = {body.id: [] for body in world.bodies}
        for _ in range(round(seconds * RATE) + 1):
            for body in world.bodies:
                tracks[body.id].append([*(body.position * world.meters_per_unit), *body.rotation])
            for _ in range(round(1 / RATE / world.fixed_step)):
                world.step_once()
        return Run(tracks)
