"""Settings that depend on mass start from the body's, and typed values stay."""

import bpy
import pytest

from ..support import kit


def hung(size, kind="FIXED"):
    body = kit.box("Load", (0, 0, 5), size)
    joint = kit.empty("Joint", (0, 0, 5)).velora.joint
    joint.type, joint.body = kind, body
    return body, joint


@pytest.mark.parametrize("size", [0.02, 2])
def test_a_breakable_joint_holds_its_body_but_not_twenty_times_its_weight(scene, size):
    body, joint = hung(size)
    joint.use_break = True
    assert kit.position(body, 24)[2] == pytest.approx(5, abs=1e-2)
    body.velora.gravity_scale = 20
    assert kit.position(body, 24)[2] < 0


def test_connect_fits_the_limits_and_the_switch_fits_them_again():
    body = kit.box("Load", size=2)
    body.select_set(True)
    bpy.context.view_layer.objects.active = body
    bpy.ops.velora.connect(type="FIXED")
    joint = bpy.data.objects["Fixed Load"].velora.joint
    assert joint.break_force == 780_000
    body.velora.density, joint.break_torque = 100, 5
    joint.use_break = True
    assert (joint.break_force, joint.break_torque) == (78_000, 5)


def test_a_limited_motor_lifts_its_body():
    body, joint = hung(2, "SIX_DOF")
    axis = joint.linear_z
    axis.lock, axis.use_drive, axis.use_max_force = False, True, True
    assert kit.position(body, 25)[2] == pytest.approx(6, abs=0.1)


def test_a_spring_drive_sags_by_a_fifth_of_the_bodys_size():
    body, joint = hung(2, "SIX_DOF")
    axis = joint.linear_z
    axis.lock, axis.use_drive, axis.drive = False, True, "SPRING"
    assert kit.position(body, 250)[2] == pytest.approx(4.6, abs=0.02)


def test_ticking_set_mass_starts_from_the_density_and_a_script_still_gets_one_kilogram():
    cube, typed = kit.box("Cube", size=2), kit.box("Typed", mass=3)
    cube.scale.z = 0.5
    window = bpy.context.window_manager.windows[0]
    panel = next(area for area in window.screen.areas if area.type == "PROPERTIES")
    with bpy.context.temp_override(window=window, area=panel):
        cube.velora.use_mass = typed.velora.use_mass = True
    assert (cube.velora.mass, typed.velora.mass) == (4000, 3)
    assert kit.box("Scripted", use_mass=True).velora.mass == 1
