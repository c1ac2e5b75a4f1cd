"""Settle, triggers, impacts and plain keyframes."""

from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty, FloatProperty, IntProperty

from .._authoring.impacts import ImpactSearch, write_cloud, write_markers
from .._authoring.settle import Settle
from .._authoring.triggers import add_trigger
from .._baking.bake_to_keyframes import bake_to_keyframes
from .._model.problems import Problem, count
from .._model.tasks import Task
from .._outputs.break_cloud import break_clouds, write_break_cloud
from .._reading.environment import read_environment
from .actions import Action, DialogJob, ModalJob, Result, TaskJob
from .widgets import settings_layout


class VELORA_OT_settle(ModalJob, bpy.types.Operator):
    """Drop the selection on the rest of the scene, and leave it where it comes to rest"""

    bl_idname = "velora.settle"
    bl_label = "Settle Selected"
    bl_options = {"REGISTER", "UNDO"}
    doing = "settling"

    if TYPE_CHECKING:
        max_seconds: float
    else:
        max_seconds: FloatProperty(
            name="Time Limit",
            description="Simulated seconds after which it stops, even if something still moves",
            default=30.0,
            min=0.1,
            soft_max=120.0,
            unit="TIME_ABSOLUTE",
        )

    def start(self, context: Any) -> Settle:
        return Settle(context, self.max_seconds)

    def finish(self, work: Settle, context: Any) -> Result:
        moved, problems = work.finish(context)
        return self.done(f"Settled {count(moved, 'object')}", problems)


class VELORA_OT_add_trigger(Action, bpy.types.Operator):
    """Add a box at the 3D cursor, and hold the selected bodies until it reaches them"""

    bl_idname = "velora.add_trigger"
    bl_label = "Add Trigger"
    bl_options = {"REGISTER", "UNDO"}

    def run(self, context: Any) -> Result:
        trigger, waiting = add_trigger(context)
        return self.done(f'Made {count(waiting, "object")} wait for "{trigger.name}"')


class VELORA_OT_find_impacts(DialogJob, bpy.types.Operator):
    """Make a point cloud for dust and sparks, and timeline markers for sound, from the impacts"""

    bl_idname = "velora.find_impacts"
    bl_label = "Find Impacts"
    bl_options = {"REGISTER", "UNDO"}
    doing = "finding impacts"

    if TYPE_CHECKING:
        min_speed: float
        use_cloud: bool
        use_markers: bool
        marker_gap: int
    else:
        min_speed: FloatProperty(
            name="Minimum Speed",
            description="Bodies that meet more slowly than this make no impact",
            default=0.2,
            min=0.0,
            soft_max=10.0,
            unit="VELOCITY",
        )
        use_cloud: BoolProperty(
            name="Point Cloud",
            description="Make a mesh with a vertex for each impact, with its frame and its speed",
            default=True,
        )
        use_markers: BoolProperty(
            name="Markers",
            description="Mark the fastest impacts on the timeline, in place of earlier such marks",
            default=True,
        )
        marker_gap: IntProperty(
            name="Marker Gap",
            description="The fewest frames from one marker to the next",
            default=4,
            min=1,
            max=10000,
            soft_max=48,
        )

    def start(self, context: Any) -> ImpactSearch:
        return ImpactSearch(context.scene, self.min_speed)

    def finish(self, work: ImpactSearch, context: Any) -> Result:
        scene = context.scene
        impacts = work.impacts(scene)
        summary = f"Found {count(len(impacts), 'impact')}"
        if self.use_cloud:
            summary += f', now in "{write_cloud(scene, impacts).name}"'
            if any(each.is_bond for each in work.breaks) or break_clouds(scene):
                write_break_cloud(scene, work.breaks)
        if self.use_markers:
            meters = read_environment(scene).meters_per_unit
            markers = write_markers(scene, impacts, self.marker_gap, meters)
            summary += f", and set {count(markers, 'marker')}"
        work.store_fingerprint(scene)
        return self.done(summary)


class VELORA_OT_bake_to_keyframes(DialogJob, TaskJob, bpy.types.Operator):
    """End the simulation, and leave its motion as ordinary keys on location and rotation"""

    bl_idname = "velora.bake_to_keyframes"
    bl_label = "Convert to Plain Keys"
    bl_options = {"REGISTER", "UNDO"}
    doing = "baking"
    partly_done = "Cancelled; the simulation is baked, but has no plain keys"

    if TYPE_CHECKING:
        tolerance: float
    else:
        tolerance: FloatProperty(
            name="Tolerance",
            description="Leave out keys while no point of a body strays further. 0 keeps them all",
            min=0.0,
            soft_max=0.1,
            step=0.1,
            precision=4,
            subtype="DISTANCE",
        )

    def draw(self, _context: Any) -> None:
        layout = settings_layout(self)
        layout.prop(self, "tolerance")
        layout.label(text="The objects leave the simulation.", icon="INFO")

    def task(self, context: Any) -> Task[tuple[int, int, list[Problem]]]:
        return bake_to_keyframes(context.scene, self.tolerance)

    def conclude(self, result: tuple[int, int, list[Problem]]) -> Result:
        objects, keys, problems = result
        return self.done(f"Gave {count(objects, 'object')} {count(keys, 'key')}", problems)


CLASSES = (
    VELORA_OT_settle,
    VELORA_OT_add_trigger,
    VELORA_OT_find_impacts,
    VELORA_OT_bake_to_keyframes,
)
