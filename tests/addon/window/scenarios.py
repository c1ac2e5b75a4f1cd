"""What a user does in play mode, and what must be true afterwards."""

import gc
import math
import sys
from pathlib import Path
from types import MethodType

import bpy

import velora_addon
from velora_addon._overlays import draw_handler, joint_overlay
from velora_addon._play.walking import WalkingGame
from velora_addon._play.window import PlayWindow
from velora_addon._playback import timer

from . import (
    cables,
    clicking,
    directing,
    driver,
    driving,
    edits,
    emitting,
    fracturing,
    game,
    interrupting,
    joints,
    level,
    readout,
    saving,
    sidebar,
    updating,
    waiting,
)
from .driver import in_area, play, send, steps, stopped, tap, until, viewport, window

OUTPUT = Path(sys.argv[-1])


def draw_references():
    return [sys.getrefcount(draw) for draw in (joint_overlay.draw, draw_handler._draw)]


UNHOOKED = draw_references()


def view_state(space):
    view = space.region_3d
    return (
        (view.view_location[:], view.view_rotation[:], view.view_distance, view.view_perspective),
        (view.is_orthographic_side_view, view.view_camera_zoom, space.lock_object),
        (
            space.lens,
            space.clip_start,
            space.clip_end,
            space.show_gizmo,
            space.overlay.show_overlays,
        ),
    )


def scene_state():
    scene = window().scene
    objects = {
        obj.name: ([row[:] for row in obj.matrix_world], obj.delta_location[:], obj.visible_get())
        for obj in scene.objects
    }
    status = bpy.types.STATUSBAR_HT_header.draw.__module__.startswith("bl_ui")
    return (
        objects,
        scene.frame_current_final,
        scene.cursor.location[:],
        len(bpy.data.actions),
        status,
    )


def state():
    window().view_layer.update()
    return view_state(viewport().spaces.active), scene_state()


def walk(game, key="W", distance=1.0):
    start = game.player.feet
    send(key)
    yield from until(lambda: game.player.feet.distance_to(start) > distance)
    send(key, "RELEASE")
    yield from until(lambda: game.stats.speed == 0)


def set_up():
    velora_addon.register()
    level.build()
    space = viewport().spaces.active
    space.region_3d.view_rotation = (math.cos(0.6), math.sin(0.6), 0, 0)
    space.shading.show_shadows = space.shading.show_cavity = True
    space.show_region_toolbar = False
    with in_area(viewport()):
        bpy.ops.wm.save_as_mainfile(filepath=str(OUTPUT / "level.blend"))
    yield


def keys_and_mouse_walk_the_level_and_esc_restores_it():
    before = state()
    game = yield from play()
    view = viewport().spaces.active.region_3d
    assert abs(view.view_location.z - 1.65) < 0.05
    yield from walk(game, "W", 2.5)
    assert abs(game.player.feet.x) < 1 < 2.3 < game.player.feet.y
    assert abs(view.view_location.y - game.player.feet.y) < 0.05
    assert bpy.data.objects["Crate"].matrix_world.translation.y > 2.2
    assert bpy.data.objects["Lift"].matrix_world.translation.z > 0.2

    tap("SPACE")
    yield from until(lambda: game.stats.last_jump)
    assert abs(game.stats.last_jump.height - 1.27) < 0.05
    send("C")
    yield from until(lambda: view.view_location.z < 1.1)
    send("C", "RELEASE")
    send("MOUSEMOVE", "NOTHING", right=10)
    send("MOUSEMOVE", "NOTHING", right=260)
    yield from until(lambda: game.camera.yaw < -0.5)
    assert abs(view.view_rotation.to_euler().z + math.radians(30)) < 0.03

    tap("ESC")
    yield from stopped()
    assert state() == before


def tuning_applies_while_the_mouse_is_free():
    scene, space = window().scene, viewport().spaces.active
    scene.velora.play.view, space.show_region_ui = "THIRD", True
    game = yield from play()
    send("W")
    yield from until(lambda: game.stats.speed > 3.9)
    # The key is never released: it must not stay down when the window loses the focus.
    send("WINDOW_DEACTIVATE", "NOTHING")
    yield from until(lambda: game.stats.speed == 0 and len(window().modal_operators) == 1)
    scene.velora.character.speed = 1.0
    (sidebar,) = (region for region in viewport().regions if region.type == "UI")
    sidebar.active_panel_category = "Velora"
    tap("LEFTMOUSE")
    yield from until(lambda: PlayWindow.current.has_mouse)
    tap("R")
    send("W")
    yield from until(lambda: game.respawns and game.player.feet.y > 3)
    assert abs(game.stats.speed - 1) < 0.01
    send("W", "RELEASE")
    tap("SPACE")
    yield from until(lambda: game.stats.last_jump)
    assert game.triggers.around_player() == ["Checkpoint"]
    yield from driver.screenshot(OUTPUT / "play.png")
    tap("TAB")
    yield from until(lambda: len(window().modal_operators) == 1)
    tap("ESC")
    yield from stopped()
    scene.velora.character.speed, space.show_region_ui = 4, False
    space.shading.show_shadows = space.shading.show_cavity = False


def side_camera_and_quad_views_come_back():
    scene, space = window().scene, viewport().spaces.active
    scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(scene.camera)
    bpy.context.preferences.view.smooth_view = 0
    space.lock_camera, space.lock_object = True, bpy.data.objects["Wall"]
    for change in (
        lambda: bpy.ops.view3d.view_axis(type="TOP"),
        bpy.ops.view3d.view_camera,
        bpy.ops.screen.region_quadview,
    ):
        with in_area(viewport()):
            change()
        yield
        before = state()
        game = yield from play()
        yield from steps(game, 2)
        assert PlayWindow.current.viewport.region.data == space.region_3d
        assert space.region_3d.view_perspective == "PERSP"
        tap("ESC")
        yield from stopped()
        assert state() == before
    with in_area(viewport()):
        bpy.ops.screen.region_quadview()
    space.lock_camera, space.lock_object = False, None


def it_starts_from_a_panel_and_stops_the_timeline():
    (properties,) = (area for area in window().screen.areas if area.type == "PROPERTIES")
    with in_area(viewport()):
        bpy.ops.screen.animation_play()
    game = yield from play(properties)
    assert not window().screen.is_animation_playing
    assert not bpy.ops.velora.play.poll()
    yield from walk(game, "S", 0.2)
    tap("ESC")
    yield from stopped()


def an_exception_restores_everything():
    window().scene.frame_set(7)
    before, advance = state(), WalkingGame.advance
    yield from walk((yield from play()), "D", 0.2)
    WalkingGame.advance = lambda *_: {}["a deliberate error"]
    yield from stopped()
    WalkingGame.advance = advance
    assert state() == before


def a_recording_is_one_undo_step():
    with in_area(viewport()):
        bpy.ops.ed.undo_push()
    before = state()
    game = yield from play(record=True)
    yield from walk(game, "A")
    tap("ESC")
    yield from stopped()
    window().scene.frame_set(250)
    assert bpy.data.objects["Velora Player"].matrix_world.translation.length > 1
    window().scene.frame_set(7)
    with in_area(viewport()):
        bpy.ops.ed.undo()
    assert "Velora Camera" not in bpy.data.objects
    assert not window().scene.velora.is_baked
    window().scene.frame_set(7)
    assert state() == before


def closing_the_area_restores_the_scene():
    with in_area(viewport()):
        bpy.ops.screen.area_split(direction="VERTICAL", factor=0.7)
    yield from until(lambda: min(area.width for area in window().screen.areas) > 9)
    before = state()[1]
    yield from walk((yield from play()), "D", 0.2)
    with in_area(viewport()):
        bpy.ops.screen.area_close()
    yield from stopped()
    assert state()[1] == before


def another_editor_in_the_area_restores_its_view():
    before, area = state(), viewport()
    yield from steps((yield from play()), 2)
    area.type = "CONSOLE"
    yield from stopped()
    area.type = "VIEW_3D"
    assert state() == before


def loading_a_file_restores_the_view():
    for load_ui in (False, True):
        before = state()[0]
        yield from walk((yield from play()), "D", 0.2)
        with in_area(viewport()):
            bpy.ops.wm.open_mainfile(filepath=str(OUTPUT / "level.blend"), load_ui=load_ui)
        yield from stopped()
        assert load_ui or state()[0] == before
        assert state()[1][1:] == (7, (0, 0, 0), 1, True)
        assert viewport().spaces.active.overlay.show_overlays


def hooks():
    """Blender lists no draw callbacks, but it holds a reference to each one that it has."""
    calls = [each for each in gc.get_objects() if type(each) is MethodType]
    return [
        *(now > alone for now, alone in zip(draw_references(), UNHOOKED, strict=True)),
        any(call.__func__ is PlayWindow._guarded for call in calls),
        bpy.app.timers.is_registered(timer.tick),
    ]


def turning_the_addon_off_restores_everything():
    window().scene.frame_set(1)
    before = state()
    yield from walk((yield from play()), "D", 0.2)
    assert all(hooks())
    velora_addon.unregister()
    yield
    yield
    assert state() == before
    assert not any(hooks())
    velora_addon.register()
    yield from steps((yield from play()), 2)
    tap("ESC")
    yield from stopped()


SCENARIOS = (
    set_up,
    keys_and_mouse_walk_the_level_and_esc_restores_it,
    tuning_applies_while_the_mouse_is_free,
    readout.the_readout_stays_clear_of_the_panels_of_a_narrow_viewport,
    side_camera_and_quad_views_come_back,
    it_starts_from_a_panel_and_stops_the_timeline,
    an_exception_restores_everything,
    a_recording_is_one_undo_step,
    closing_the_area_restores_the_scene,
    another_editor_in_the_area_restores_its_view,
    loading_a_file_restores_the_view,
    turning_the_addon_off_restores_everything,
    updating.the_request_for_a_restart_is_drawn_without_any_input,
    joints.every_joint_has_its_panel_and_its_lines,
    joints.a_ragdoll_renders_and_bakes_as_it_previews,
    directing.a_baked_shot_gets_every_overlay,
    directing.settle_runs_between_events,
    directing.a_dialog_starts_work_that_esc_cancels,
    game.the_example_level_is_completed,
    fracturing.the_fracture_button_cuts_and_undoes,
    fracturing.a_second_blender_unites_shells_and_makes_the_same_mesh,
    sidebar.the_sidebar_is_drawn_for_every_type,
    cables.a_chain_hangs_and_can_be_edited_and_undone,
    emitting.emit_pours_the_selection_and_undoes,
    driving.a_car_is_driven_and_recorded,
    driving.every_role_has_its_panel,
    saving.a_save_builds_only_what_was_edited,
    waiting.a_jump_keeps_the_last_poses_until_the_worker_has_the_new_ones,
    edits.shortcuts_in_mid_simulation_keep_the_start,
    edits.esc_cancels_a_bake_and_leaves_the_earlier_one,
    edits.random_edits_and_renders_during_playback,
    interrupting.esc_cancels_a_cut_that_the_worker_has_not_finished,
    interrupting.a_bake_ends_at_an_undo_a_deletion_or_a_load,
    interrupting.random_edits_come_while_the_scene_is_half_read,
    clicking.the_first_guide_is_followed_by_clicks,
    clicking.bake_can_be_pressed_again_without_leaving_its_button,
    clicking.the_file_browser_sees_a_godot_project_and_completes_the_name,
)


def main():
    driver.run(SCENARIOS, OUTPUT / "results.json")
