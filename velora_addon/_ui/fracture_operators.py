"""The operators for fractured objects."""

import math
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import EnumProperty, FloatProperty, IntProperty

from .._authoring.debris import BreakSearch, add_debris
from .._authoring.first_hit import HitSearch
from .._authoring.fracture import fracture
from .._authoring.piece_objects import pieces_to_objects
from .._authoring.rest_coordinates import pin_textures
from .._baking.baker import known_breaks
from .._model.problems import Problem, RefusedError, count
from .._model.tasks import Task
from .._settings.fracture import PATTERNS, PIECES, SEED
from .actions import Action, ModalJob, Result, TaskJob


class VELORA_OT_fracture(TaskJob, bpy.types.Operator):
    """Make the selected objects Dynamic and breakable. Their meshes do not change"""

    bl_idname = "velora.fracture"
    bl_label = "Fracture"
    bl_options = {"REGISTER", "UNDO"}
    doing = "fracturing"

    if TYPE_CHECKING:
        pattern: str
        pieces: int
        seed: int
    else:
        pattern: EnumProperty(
            name="Pattern", description="The shapes of the pieces", items=PATTERNS
        )
        pieces: IntProperty(**PIECES)
        seed: IntProperty(**SEED, max=2**30, options={"SKIP_SAVE"})

    def task(self, context: Any) -> Task[tuple[int, list[Problem]]]:
        varies = not self.properties.is_property_set("seed")
        return fracture(context, self.pattern, self.pieces, self.seed, varies)

    def conclude(self, result: tuple[int, list[Problem]]) -> Result:
        pieces, notices = result
        return self.done(f"Cut {count(pieces, 'piece')}", notices)


class VELORA_OT_find_first_hit(ModalJob, bpy.types.Operator):
    """Simulate until the selected fractured objects are hit, and make their pieces smaller there"""

    bl_idname = "velora.find_first_hit"
    bl_label = "Find First Hit"
    bl_options = {"REGISTER", "UNDO"}
    doing = "looking for the first hit"

    if TYPE_CHECKING:
        min_speed: float
    else:
        min_speed: FloatProperty(
            name="Minimum Speed (m/s)",
            description="Slower contacts are no hits",
            default=1.0,
            min=0.01,
        )

    def start(self, context: Any) -> HitSearch:
        return HitSearch(context, self.min_speed)

    def finish(self, work: HitSearch, context: Any) -> Result:
        frame, problems = work.finish(context.scene)
        return self.done(f"Found the first hit at frame {math.ceil(frame)}", problems)


class VELORA_OT_pieces_to_objects(Action, bpy.types.Operator):
    """Replace each selected fractured object by a glued object for each of its pieces"""

    bl_idname = "velora.pieces_to_objects"
    bl_label = "Pieces to Objects"
    bl_options = {"REGISTER", "UNDO"}

    def run(self, context: Any) -> Result:
        return self.done(f"Made {count(pieces_to_objects(context), 'object')}")


class VELORA_OT_pin_textures(Action, bpy.types.Operator):
    """Add a node to the selection's materials, so that procedural textures move with the pieces"""

    bl_idname = "velora.pin_textures"
    bl_label = "Pin Textures"
    bl_options = {"REGISTER", "UNDO"}

    def run(self, context: Any) -> Result:
        if not (changed := pin_textures({*context.selected_objects, context.object} - {None})):
            raise RefusedError("No selected material uses Object or Generated coordinates.")
        return self.done(f"Pinned the textures of {count(changed, 'material')}")


class VELORA_OT_add_debris(ModalJob, bpy.types.Operator):
    """Throw dust and grit from where bonds break, with Geometry Nodes that you can edit"""

    bl_idname = "velora.add_debris"
    bl_label = "Add Dust and Grit"
    bl_options = {"REGISTER", "UNDO"}
    doing = "finding the breaks"

    def start(self, context: Any) -> BreakSearch:
        return BreakSearch(context.scene)

    def finish(self, work: BreakSearch, context: Any) -> Result:
        work.advance()
        breaks = add_debris(context.scene, known_breaks(context.scene))
        return self.done(f"Dust and grit come from {count(breaks, 'break')}")


CLASSES = (
    VELORA_OT_fracture,
    VELORA_OT_find_first_hit,
    VELORA_OT_pieces_to_objects,
    VELORA_OT_pin_textures,
    VELORA_OT_add_debris,
)
