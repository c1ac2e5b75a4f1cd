"""The operators that write a level for a game, and read one back."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty, StringProperty

from .._export.level import export_level
from .._export.sidecar import kept_file, note_replaced, write_over_kept
from .._gltf.export import export_gltf
from .._gltf.godot_plugin import project_of
from .._importing.importer import import_level
from .._model.problems import RefusedError, count
from .._page.export import export_page
from .actions import Action, Result


class _FileAction(Action):
    if TYPE_CHECKING:
        filepath: str
    suffix = ".velora.json"

    def invoke(self, context: Any, event: Any) -> Result:
        if not self.filepath:
            self.filepath = str(Path(bpy.data.filepath or "untitled").with_suffix(self.suffix))
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def path(self) -> Path:
        if not self.filepath:
            raise RefusedError("No file was named.")
        return Path(bpy.path.abspath(self.filepath))


class _Export(_FileAction):
    extensions: tuple[str, ...]

    if not TYPE_CHECKING:
        filepath: StringProperty(
            name="File Path", description="Where the file is to be written", subtype="FILE_PATH"
        )
        check_existing: BoolProperty(
            description="Warn before writing over a file", default=True, options={"HIDDEN"}
        )

    def check(self, _context: Any) -> bool:
        """Add the extension to a name that was typed without it.

        The file browser keeps `filepath` up to date only for an operator that has this method.
        """
        name = os.path.basename(self.filepath).lower()
        if name and not name.endswith(self.extensions):
            self.filepath = self.filepath.rstrip(".") + self.extensions[0]
        return True  # draws the options again, which depend on the folder


def _filter(pattern: str) -> Any:
    props: Any = bpy.props  # its stubs have no return types
    return props.StringProperty(
        description="Which files the browser lists", default=pattern, options={"HIDDEN"}
    )


class VELORA_OT_export_world(_Export, bpy.types.Operator):
    """Write the scene's first frame as a Y-up world JSON file for a game"""

    bl_idname = "velora.export_world"
    bl_label = "Export Velora World"
    suffix = ".level.json"  # differs from the sidecar's name, which each save writes
    extensions = (".json",)

    if not TYPE_CHECKING:
        filter_glob: _filter("*.json")

    def run(self, context: Any) -> Result:
        problems = export_level(context.scene, self.path())
        note_replaced(context.scene, self.path())
        return self.done(f"Wrote {self.path()}", problems)


class VELORA_OT_export_gltf(_Export, bpy.types.Operator):
    """Write the scene as a .glb with its bodies, shapes and joints, for Godot and others"""

    bl_idname = "velora.export_gltf"
    bl_label = "Export Physics glTF"
    suffix = ".glb"
    extensions = (".glb",)

    if TYPE_CHECKING:
        install_godot_plugin: bool
    else:
        filter_glob: _filter("*.glb")
        install_godot_plugin: BoolProperty(
            name="Install Godot Plugin",
            description="Copy Velora's plugin into the Godot project that the file is in, and "
            "enable it. It imports joints, materials, layers, platforms and the player",
        )

    def invoke(self, context: Any, event: Any) -> Result:
        # The file browser shows the choice. A script has to ask for it.
        if not self.properties.is_property_set("install_godot_plugin"):
            self.install_godot_plugin = True
        return super().invoke(context, event)

    def draw(self, _context: Any) -> None:
        layout: Any = self.layout
        project = project_of(self.path()) if self.filepath else None
        row = layout.row()
        row.active = project is not None
        row.prop(self, "install_godot_plugin")
        text = f"Into {project.name}" if project else "Not in a Godot project"
        layout.label(text=text, icon="INFO", translate=False)

    def run(self, context: Any) -> Result:
        path = self.path()
        problems = export_gltf(context.scene, path, installs_plugin=self.install_godot_plugin)
        return self.done(f"Wrote {path}", problems)


class VELORA_OT_export_page(_Export, bpy.types.Operator):
    """Write one HTML file that plays the scene in a browser, as play mode does"""

    bl_idname = "velora.export_page"
    bl_label = "Export Web Page"
    suffix = ".html"
    extensions = (".html", ".htm")

    if not TYPE_CHECKING:
        filter_glob: _filter("*.html")

    def run(self, context: Any) -> Result:
        return self.done(f"Wrote {self.path()}", export_page(context.scene, self.path()))


class VELORA_OT_import_world(_FileAction, bpy.types.Operator):
    """Update objects from a world JSON file by their ids, and create the missing ones"""

    bl_idname = "velora.import_world"
    bl_label = "Import Velora World"
    bl_options = {"REGISTER", "UNDO"}

    if not TYPE_CHECKING:
        filepath: StringProperty(
            name="File Path", description="The world JSON file to read", subtype="FILE_PATH"
        )
        filter_glob: _filter("*.json")

    def run(self, context: Any) -> Result:
        outcome = import_level(context, self.path())
        summary = f"Created {count(len(outcome.created), 'object')}, updated {len(outcome.updated)}"
        return self.done(summary, outcome.problems)


class VELORA_OT_overwrite_sidecar(Action, bpy.types.Operator):
    """Write the scene's file beside the .blend over the one that the last save kept"""

    bl_idname = "velora.overwrite_sidecar"
    bl_label = "Write Over the Kept File"
    bl_options = {"INTERNAL"}

    def run(self, context: Any) -> Result:
        return self.done(f"Wrote {write_over_kept(context.scene)}")


def draw_export_items(menu: Any, _context: Any) -> None:
    menu.layout.operator("velora.export_world", text="Velora World (.json)")
    menu.layout.operator("velora.export_gltf", text="Velora glTF with Physics (.glb)")
    menu.layout.operator("velora.export_page", text="Velora Web Page (.html)")


def draw_import_item(menu: Any, _context: Any) -> None:
    menu.layout.operator("velora.import_world", text="Velora World (.json)")


def draw_kept_file(layout: Any, scene: bpy.types.Scene) -> None:
    if path := kept_file(scene):
        box = layout.box()
        box.label(text=f"{path.name} was not written over", icon="ERROR")
        row = box.row()
        row.operator_context = "EXEC_DEFAULT"
        row.operator("velora.import_world", text="Load It").filepath = str(path)
        row.operator("velora.overwrite_sidecar", text="Write Over It")


CLASSES = (
    VELORA_OT_export_world,
    VELORA_OT_export_gltf,
    VELORA_OT_export_page,
    VELORA_OT_import_world,
    VELORA_OT_overwrite_sidecar,
)
