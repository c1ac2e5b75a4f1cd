"""Runs in a Blender of its own, which cannot see the checkout: `installing.py SCENARIO ARGUMENTS`.

What a scenario returns is written to `found.json`.
"""

import gc
import json
import os
import sys
import traceback
from pathlib import Path

sys.path[:] = [path for path in sys.path if not Path(path, "velora_core").is_dir()]
sys.meta_path[:] = [finder for finder in sys.meta_path if "editable" not in repr(finder).lower()]

import bpy  # noqa: E402

MODULE = "bl_ext.user_default.velora"


def refusal_of(operator, **options):
    try:
        operator(**options)
    except RuntimeError as error:
        return str(error)
    return None


def install(archive):
    operator = bpy.ops.extensions.package_install_files
    return refusal_of(operator, filepath=archive, repo="user_default", enable_on_install=True)


def drop_cubes(count):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.mesh.primitive_plane_add(size=100)
    bpy.context.object.velora.type = "STATIC"
    bpy.ops.mesh.primitive_cube_add(size=1, location=(0, 0, 3))
    cube = bpy.context.object
    cube.velora.type = "DYNAMIC"
    for index in range(1, count):
        copy = cube.copy()
        copy.location.xy = 2 * (index % 20), 2 * (index // 20)
        bpy.context.scene.collection.objects.link(copy)
    return cube


def thread_count():
    """Linux lists them. Blender's own are started first, and stay."""
    return len(os.listdir("/proc/self/task")) if sys.platform == "linux" else 0


def traces():
    """All that the add-on has hooked into Blender."""
    lists = {name: getattr(bpy.app.handlers, name) for name in dir(bpy.app.handlers)}
    types = {name: getattr(bpy.types, name) for name in dir(bpy.types)}
    lists |= {
        name: getattr(getattr(cls, "draw", 0), "_draw_funcs", 0) for name, cls in types.items()
    }
    found = [
        f"{name}: {function.__name__}"
        for name, functions in lists.items()
        if isinstance(functions, list)
        for function in functions
        if "velora" in function.__module__
    ]
    found += [name for name in types if "velora" in name.lower()]
    for owner in (bpy.types.Object, bpy.types.Scene):
        found += [name for name in owner.bl_rna.properties.keys() if "velora" in name]  # noqa: SIM118
    return sorted(found)


def bake(archive):
    import addon_utils

    install(archive)
    cube = drop_cubes(1)
    bpy.ops.velora.bake()
    bpy.ops.wm.save_as_mainfile(filepath=os.path.abspath("shot.blend"))
    bpy.ops.velora.apply_character_preset(name="Shooter")
    bpy.context.preferences.addons[MODULE].preferences.key_jump = "RIGHTMOUSE"
    found = {
        "speed": bpy.context.scene.velora.character.speed,
        "keys": sys.modules[f"{MODULE}._settings.preferences"].bound_keys(),
        "warnings": addon_utils._extensions_warnings_get(),
        "files": [
            module.__file__
            for name, module in sys.modules.items()
            if "velora" in name and getattr(module, "__file__", None) and "editable" not in name
        ],
    }
    bpy.ops.preferences.addon_disable(module=MODULE)
    bpy.context.scene.frame_set(100)
    return found | {
        "height": cube.matrix_world.translation.z,
        "registered": hasattr(cube, "velora"),
    }


def switch(archive, newer):
    """Simulate before each change, with enough bodies to start the engine's threads."""
    gc.disable()  # or a lucky collection could free a world that the add-on had left behind
    found = {}

    def note(moment, simulate=False, **more):
        if simulate:
            cube = drop_cubes(400)
            bpy.context.scene.frame_set(30)
            more["height"] = cube.matrix_world.translation.z
        found[moment] = {"traces": traces(), "threads": thread_count(), **more}

    install(archive)
    drop_cubes(400)
    note("idle")
    note("installed", simulate=True)
    bpy.ops.preferences.addon_disable(module=MODULE)
    note("disabled")
    import velora_core

    worlds = [each for each in gc.get_objects() if isinstance(each, velora_core.World)]
    found["disabled"]["worlds"] = len(worlds)
    bpy.ops.preferences.addon_enable(module=MODULE)
    note("enabled", simulate=True)
    note("reinstalled", refusal=install(archive), simulate=True)
    bpy.context.preferences.addons[MODULE].preferences.key_jump = "RIGHTMOUSE"
    note("upgraded", refusal=install(newer))
    bpy.ops.wm.save_userpref()
    return found


def resume():
    """The next start of Blender."""
    if bpy.app.version >= (4, 3):
        bpy.ops.wm.read_userpref()  # which the module, unlike the program, does not do by itself
    else:
        bpy.ops.preferences.addon_enable(module=MODULE)
    cube = drop_cubes(1)
    bpy.context.scene.frame_set(100)
    key = bpy.context.preferences.addons[MODULE].preferences.key_jump
    return [sys.modules["velora_core"].__version__, key, cube.matrix_world.translation.z]


def attempt(archive):
    return {"refusal": install(archive), "traces": traces()}


def install_twice(archive: str) -> dict[str, object]:
    """Install a copy into a second repository, and then do as its refusal says."""
    install(archive)
    found: dict[str, object] = {"alone": traces()}
    repositories = bpy.context.preferences.extensions.repos
    repositories.new(name="Second", module="second")
    operator = bpy.ops.extensions.package_install_files
    refusal = refusal_of(operator, filepath=archive, repo="second", enable_on_install=True)
    found |= {"refusal": refusal, "refused": traces()}
    first = repositories["User Default"].directory
    bpy.ops.extensions.package_uninstall(repo_directory=first, pkg_id="velora")
    bpy.ops.preferences.addon_enable(module="bl_ext.second.velora")
    cube = drop_cubes(1)
    bpy.context.scene.frame_set(100)
    return found | {"replaced": traces(), "height": cube.matrix_world.translation.z}


def subscribe(url):
    bpy.context.preferences.system.use_online_access = True  # Blender asks it of a file URL too
    repositories = bpy.context.preferences.extensions.repos
    repositories.new(name="Velora", module="updates", remote_url=url)
    index = len(repositories) - 1
    bpy.ops.extensions.repo_sync(repo_index=index)
    bpy.ops.extensions.package_install(repo_index=index, pkg_id="velora", enable_on_install=True)
    cube = drop_cubes(1)
    bpy.context.scene.frame_set(100)
    return cube.matrix_world.translation.z


if __name__ == "__main__":
    status = 0
    try:
        Path("found.json").write_text(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
    except Exception:
        traceback.print_exc()
        status = 1
    sys.stdout.flush()
    os._exit(status)
