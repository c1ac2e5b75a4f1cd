"""The `velora` command."""

import json
import os
import signal
import subprocess
import sys

import bpy
import pytest

from velora_addon._page.document import PLAYER
from velora_addon.cli import main
from velora_core import BoxCollider, RigidBody, World, load_world, save_world

from ..support import kit

AS_INSTALLED = "import sys; from velora_addon.cli import main; sys.exit(main())"


@pytest.fixture
def shot(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    kit.floor()
    kit.box("Crate", (0, 0, 3))
    kit.save(tmp_path / "shot.blend")
    return tmp_path / "shot.blend"


def test_bake_writes_a_file_that_plays_by_itself(shot):
    original = shot.read_bytes()
    result = kit.python("-c", AS_INSTALLED, "bake", shot, "-o", shot.with_name("out.blend"))
    assert result.returncode == 0, result.stderr
    assert shot.read_bytes() == original
    assert len(load_world("out.velora.json").bodies) == 2
    with kit.addon_absent():
        crate = kit.reopen(shot.with_name("out.blend")).objects["Crate"]
        assert kit.position(crate, 100)[2] == pytest.approx(0.5, abs=1e-3)


def test_a_backup_is_not_overwritten_by_baking_it_over_its_file(shot):
    backup = shot.with_suffix(".blend1")
    kit.box("Only in the backup", (5, 0, 3))
    kit.save(shot.with_name("other.blend"))
    original = shot.with_name("other.blend").replace(backup).read_bytes()
    bpy.context.preferences.filepaths.save_version, replaced = 1, shot.read_bytes()
    assert main(["bake", backup.name, "-o", shot.name]) == 0
    assert backup.read_bytes() == original
    assert shot.with_suffix(".blend2").read_bytes() == replaced


def test_an_output_that_is_replaced_is_kept_as_a_backup(shot):
    output = shot.with_name("out.blend")
    assert main(["bake", shot.name, "-o", output.name]) == 0
    assert not output.with_suffix(".blend1").exists()
    output.write_bytes(b"earlier work")
    assert main(["bake", shot.name, "-o", output.name]) == 0
    assert output.with_suffix(".blend1").read_bytes() == b"earlier work"
    assert kit.reopen(output).velora.is_baked


def test_a_bake_writes_a_sidecar_and_an_export_a_whole_level(shot):
    kit.box("Wall", (5, 0, 0), type="NONE")["password"] = "hunter2"
    kit.save(shot)
    assert main(["bake", shot.name, "-o", "out.blend"]) == 0
    assert main(["export", shot.name, "-o", "out.json"]) == 0
    assert {body.id for body in load_world("out.velora.json").bodies} == {"Crate", "Floor"}
    assert [body.extras for body in load_world("out.json").bodies][2] == {"password": "hunter2"}


@pytest.mark.skipif(os.name != "posix", reason="it reads permission bits")
@pytest.mark.parametrize("output", ["out.json", "out.glb"])
def test_an_export_is_an_ordinary_file_and_leaves_no_draft(shot, output):
    before = set(shot.parent.iterdir())
    assert main(["export", shot.name, "-o", output]) == 0
    assert set(shot.parent.iterdir()) - before == {shot.with_name(output)}
    assert shot.with_name(output).stat().st_mode == shot.stat().st_mode


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
@pytest.mark.parametrize(
    "command",
    [
        "run 箱.velora.json",
        "check 箱.velora.json",
        "export 箱.blend -o 門.json",
        "bake 箱.blend -o 門.blend",
    ],
)
def test_any_name_is_printed_on_any_console(shot, command, encoding):
    bpy.data.objects["Crate"].name = "箱"
    kit.save(shot.with_name("箱.blend"))
    environment = os.environ | {"PYTHONIOENCODING": encoding, "PYTHONPATH": str(kit.ROOT)}
    options = {"env": environment, "cwd": shot.parent, "errors": "replace"}
    result = kit.python("-c", AS_INSTALLED, *command.split(), **options)
    assert result.returncode == 0, result.stderr
    assert "\\u7bb1" in result.stdout or "\\u9580" in result.stdout


def test_check_lists_unknown_keys_and_run_names_the_misspelt(tmp_path, capfd):
    ball = {"Mass": 3, "team": "red", "colliders": [{"shape": {"type": "sphere", "radius": 1}}]}
    record = {"format": "velora-world", "version": 2, "up": "y", "bodies": [ball], "Joints": []}
    (path := tmp_path / "world.json").write_text(json.dumps(record))
    assert main(["check", str(path)]) == 0
    assert capfd.readouterr().err.splitlines() == [
        'Warning: world: "Joints" is unknown, and is ignored. Did you mean "joints"?',
        'Warning: bodies[0]: "Mass" is unknown, and is ignored. Did you mean "mass"?',
        'Notice: bodies[0]: "team" is unknown, and is ignored.',
    ]
    assert main(["run", str(path), "--seconds", "0"]) == 0
    printed = capfd.readouterr().err
    assert ('"Mass"' in printed, '"team"' in printed) == (True, False)


def test_overwrite_bakes_in_place_and_keeps_a_backup(shot):
    original = shot.read_bytes()
    assert main(["bake", shot.name, "-o", shot.name, "--overwrite"]) == 0
    assert kit.reopen(shot).velora.is_baked
    assert shot.with_suffix(".blend1").read_bytes() == original


# It waits in the middle of the simulation, and says so.
PAUSING = """
import time, velora_core
step = velora_core.World.step_once
def step_once(world, *seconds):
    if world.step_count == 50:
        print("halfway", flush=True)
        time.sleep(200)
    step(world, *seconds)
velora_core.World.step_once = step_once
"""


@pytest.mark.skipif(os.name != "posix", reason="it sends signals")
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_an_interrupted_or_killed_bake_leaves_every_file_as_it_was(shot, name, status):
    before = {path: path.read_bytes() for path in shot.parent.iterdir()}
    # A shell starts background jobs with the signal ignored.
    listening = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    script = listening + PAUSING + AS_INSTALLED
    command = [sys.executable, "-c", script, "bake", shot, "-o", shot, "--overwrite"]
    with subprocess.Popen(command, cwd=kit.ROOT, stdout=subprocess.PIPE, text=True) as process:
        assert "halfway\n" in process.stdout
        process.send_signal(getattr(signal, name))
        assert process.wait() == status
    assert {path: path.read_bytes() for path in shot.parent.iterdir()} == before


def test_a_files_scripts_are_not_run(shot, capfd):
    text = bpy.data.texts.new("start.py")
    text.write("open('ran', 'w').close()")
    text.use_module = True
    kit.save(shot)
    assert main(["bake", "shot.blend", "-o", "out.blend"]) == 0
    assert not shot.with_name("ran").exists()
    assert "scripts are off" in capfd.readouterr().err


def test_run_and_check_work_on_an_export_with_no_blender(shot):
    assert main(["export", "shot.blend", "-o", "level.json"]) == 0
    no_bpy = f"import sys; sys.modules['bpy'] = None; {AS_INSTALLED}"
    level, end = shot.with_name("level.json"), shot.with_name("end.json")
    assert "1 dynamic" in kit.python("-c", no_bpy, "check", level).stdout
    assert "Asleep: 1 of 1" in kit.python("-c", no_bpy, "run", level, "-o", end).stdout
    assert load_world(end).bodies[0].position == pytest.approx((0, 0.5, 0), abs=1e-3)
    refused = kit.python("-c", no_bpy, "bake", shot, "-o", shot.with_name("out.blend"))
    assert (refused.returncode, '"blender" extra' in refused.stderr) == (1, True)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("bake missing.blend -o out.blend", "does not exist"),
        ("bake . -o out.blend", "is not a file"),
        ("bake text.blend -o out.blend", "could not be opened"),
        ("bake cut.blend -o out.blend", "could not be opened"),
        ("bake shot.blend -o ./shot.blend", "add --overwrite"),
        ("bake shot.blend -o link.blend", "add --overwrite"),
        ("bake shot.blend -o missing/out.blend", "does not exist"),
        ("bake shot.blend -o out.json", "must be a .blend"),
        ("bake shot.blend -o out.blend --convert", "no rigid bodies"),
        ("bake shot.blend -o out.blend --scene Moon", 'no scene "Moon"'),
        ("export shot.blend -o out.blend", "must be a .json"),
        ("run missing.json", "does not exist"),
        ("run shot.velora.json -o shot.velora.json", "never overwritten"),
        ("check text.blend", "text.blend"),
        ("check shot.blend", "shot.blend"),
        ("demo -o shot.blend", "is a file"),
    ],
)
def test_bad_input_gets_a_message_and_changes_nothing(shot, capfd, command, cause):
    shot.with_name("text.blend").write_text("not a scene")
    shot.with_name("cut.blend").write_bytes(shot.read_bytes()[:30000])
    shot.with_name("link.blend").hardlink_to(shot)
    before = {path: path.read_bytes() for path in shot.parent.iterdir()}
    assert main(command.split()) == 1
    assert cause in capfd.readouterr().err
    assert {path: path.read_bytes() for path in shot.parent.iterdir()} == before


@pytest.mark.parametrize("settings", [{"fixed_step": 0}, {"backend": "rapier"}], ids=str)
@pytest.mark.filterwarnings("error")
def test_run_takes_any_world_that_can_be_saved(tmp_path, settings):
    if "backend" in settings:
        pytest.importorskip("rapier3d")
    world = World(gravity=10, **settings)
    world.add(RigidBody(collider=BoxCollider()))
    start, end = tmp_path / "start.json", tmp_path / "end.json"
    save_world(world, start, solver_state=False)
    assert main(["run", str(start), "--seconds", "1", "-o", str(end)]) == 0
    assert load_world(end).bodies[0].velocity.y == pytest.approx(-10, rel=1e-4)


@pytest.mark.parametrize("seconds", ["-1", "nan", "inf", "1e308", "soon"])
def test_a_bad_duration_is_refused(capfd, seconds):
    with pytest.raises(SystemExit, match="2"):
        main(["run", "level.json", f"--seconds={seconds}"])
    assert "not a number of seconds" in capfd.readouterr().err


@pytest.mark.parametrize(("command", "output"), [("bake", "out.blend"), ("export", "out.json")])
def test_an_object_that_is_left_out_stops_the_command_unless_allowed(shot, capfd, command, output):
    kit.box("Hollow").data.clear_geometry()
    kit.save(shot)
    assert main([command, "shot.blend", "-o", output]) == 1
    assert '"Hollow": Its mesh has no vertices' in capfd.readouterr().err
    assert not shot.with_name(output).exists()
    assert main([command, "shot.blend", "-o", output, "--keep-going"]) == 0
    assert shot.with_name(output).exists()


def test_a_level_that_cannot_be_written_is_reported_with_the_other_problems(shot, capfd):
    shot.with_name("out.velora.json").mkdir()
    assert main(["bake", "shot.blend", "-o", "out.blend"]) == 0
    assert "could not be written" in capfd.readouterr().err


def test_the_demo_breaks_its_pillars_topples_its_tower_and_writes_its_files(tmp_path):
    small = "from velora_addon._commands import demo; demo._PICTURE_SIZE = 64, 36"
    result = kit.python("-c", f"{small}; {AS_INSTALLED}", "demo", "-o", tmp_path / "demo")
    assert result.returncode == 0, result.stderr
    assert kit.coverage(tmp_path / "demo" / "demo.png").shape == (36, 64)
    assert len(load_world(tmp_path / "demo" / "demo.velora.json").bodies) > 250

    scene = kit.reopen(tmp_path / "demo" / "demo.blend")
    assert scene.velora.problems == []
    assert (tmp_path / "demo" / "demo.html").exists() == PLAYER.exists()
    broken = [name for each in scene.velora.breaks for name in each.objects]
    assert min(broken.count("Pillar"), broken.count("Pillar.001")) > 20
    bricks = [obj for obj in scene.objects if obj.name.startswith("Brick")]
    # Before the ball flies, the dominoes are well on their way.
    assert kit.position(scene.objects["Domino.008"], 48)[2] < 0.3
    # The picture catches the tower as it bursts: most bricks are under way, its top still high.
    kit.go(64)
    assert sum(brick.delta_location.length > 0.05 for brick in bricks) > len(bricks) / 2
    assert min(kit.position(brick)[2] for brick in bricks if brick.location.z > 3) > 2
    kit.go(scene.frame_end)
    assert max(kit.position(brick)[2] for brick in bricks) < 2
