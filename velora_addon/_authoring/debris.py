"""Add Dust and Grit: two objects whose Geometry Nodes throw debris from the points of breaks.

Every position is a closed form of the frame, so nothing needs a cache or the add-on.
"""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from .._bpy_helpers.nodes import NodeTreeBuilder
from .._channels.stored_pieces import holder_of
from .._model.description import Environment
from .._model.joints import Break
from .._model.problems import RefusedError
from .._outputs.break_cloud import break_clouds, write_break_cloud
from .._playback.session import require_not_playing, session_of
from .._reading.environment import read_environment
from .._reading.geometry.meshes import corners_of
from .._settings.body import body_type
from .._settings.scene import is_baked

_MARK = "velora_debris"
# The default number of particles for each break, and the limit on their default total.
_GRIT, _MAX_GRIT = 12.0, 40_000
_PUFFS, _MAX_PUFFS = 2.0, 4000


class BreakSearch:
    """Simulates the preview to its last frame, so that all its breaks are known.

    A baked scene has stored its breaks, and is not simulated.
    """

    def __init__(self, scene: Any) -> None:
        require_not_playing()
        session = session_of(scene)
        session.invalidate()
        session.refresh(scene, even_if_hidden=True)
        self._cache = session.preview.cache if session.preview and not is_baked(scene) else None

    @property
    def status(self) -> str:
        return f"frame {self._cache.clock.frame_at(self._cache.reached):.0f}" if self._cache else ""

    def advance(self, seconds: float = np.inf) -> bool:
        return not self._cache or self._cache.extend(self._cache.clock.last_step, seconds)


def add_debris(scene: Any, breaks: Sequence[Break]) -> int:
    """Update the points of the breaks, and add the objects that are missing. Return the count."""
    if not (bonds := [each for each in breaks if each.is_bond]):
        raise RefusedError("No bond breaks in this shot, so there is nothing to throw dust from.")
    mesh = write_break_cloud(scene, bonds)
    present = {obj.get(_MARK) for obj in break_clouds(scene)}
    environment = read_environment(scene)
    for name, build in (("Grit", _grit), ("Dust", _dust)):
        if name not in present:
            obj: Any = bpy.data.objects.new(name, mesh)
            obj[_MARK] = name
            scene.collection.objects.link(obj)
            group = build(_ParticleTree(name, environment, bonds), scene)
            obj.modifiers.new(name, "NODES").node_group = group
    return len(bonds)


class _ParticleTree(NodeTreeBuilder):
    """A node group whose first part turns each break into particles."""

    def __init__(self, name: str, environment: Environment, breaks: list[Break]) -> None:
        super().__init__(name)
        self.group.is_modifier = True
        self.environment, self.breaks = environment, breaks
        self.meters = environment.meters_per_unit
        self.mean_area = float(np.mean([each.area for each in breaks]))
        self.width = self.mean_area**0.5 / self.meters  # of a typical crack, in Blender units

    def of_break(self, name: str, kind: str = "FLOAT") -> Any:
        return self.attribute(f"break_{name}", kind)

    def vector(self, operation: str, *values: Any) -> Any:
        return self.add("ShaderNodeVectorMath", dict(enumerate(values)), operation=operation)

    def random(self, seed: int, low: float, high: float) -> Any:
        return self.add("FunctionNodeRandomValue", {"Min": low, "Max": high, "Seed": seed})

    def scatter(self, seed: int, size: Any) -> Any:
        """A random vector up to `size` long."""
        inputs = {"Min": (-1, -1, -1), "Max": (1, 1, 1), "Seed": seed}
        direction = self.vector(
            "NORMALIZE", self.add("FunctionNodeRandomValue", inputs, data_type="FLOAT_VECTOR")
        )
        return self.vector(
            "SCALE", direction, self.math("MULTIPLY", size, self.random(seed + 1, 0.2, 1))
        )

    def particles(self, each: float, most: int, speed: float) -> tuple[Any, Any, Any, Any]:
        """Return the points, and their start, velocity and age in seconds."""
        math, clock = self.math, self.environment.clock
        amount = self.add_float_input(
            "Amount",
            min(each, most / len(self.breaks)),
            "How many come from a break of average area",
        )
        speed = self.add_float_input("Speed", speed / self.meters, "How fast they scatter")
        inherit = self.add_float_input("Inherit", 0.6, "Their share of the pieces' velocity")
        share = math("MINIMUM", math("DIVIDE", self.of_break("area"), self.mean_area), 5)
        count = math("FLOOR", math("MULTIPLY_ADD", share, amount, self.random(1, 0, 1)))
        points = self.add("GeometryNodeDuplicateElements", {0: self.geometry, "Amount": count})
        radius = math("MULTIPLY", math("SQRT", self.of_break("area")), 0.6 / self.meters)
        in_crack = self.vector(
            "CROSS_PRODUCT", self.scatter(2, radius), self.of_break("normal", "FLOAT_VECTOR")
        )
        start = self.vector("ADD", self.add("GeometryNodeInputPosition"), in_crack)
        carried = self.vector("SCALE", self.of_break("velocity", "FLOAT_VECTOR"), inherit)
        frames = math(
            "SUBTRACT",
            self.add("GeometryNodeInputSceneTime", output="Frame"),
            self.of_break("frame"),
        )
        age = math(
            "MULTIPLY", math("MAXIMUM", frames, 0), clock.step_seconds * clock.steps_per_frame
        )
        return points, start, self.vector("ADD", carried, self.scatter(4, speed)), age

    def height(self, vector: Any) -> Any:
        return self.add("ShaderNodeSeparateXYZ", {0: vector}, "Z")


def _grit(tree: _ParticleTree, scene: Any) -> Any:
    """Small stones on ballistic paths, which stop at the height of the floor."""
    math, vector = tree.math, tree.vector
    points, start, velocity, age = tree.particles(_GRIT, _MAX_GRIT, 2.0)
    size = tree.add_float_input("Size", 0.1 * tree.width, "The radius of the largest stones")
    floor = tree.add_float_input(
        "Floor", _floor(scene, tree.breaks), "The height where they land", -1e9
    )
    gravity = tree.environment.gravity
    pull, rise = max(-gravity[2], 1e-6), tree.height(velocity)
    drop = math("MAXIMUM", math("SUBTRACT", tree.height(start), floor), 0)
    root = math("SQRT", math("MULTIPLY_ADD", rise, rise, math("MULTIPLY", drop, 2 * pull)))
    flight = math("MINIMUM", age, math("DIVIDE", math("ADD", rise, root), pull))
    mean = vector("ADD", velocity, vector("SCALE", gravity, math("MULTIPLY", flight, 0.5)))
    place = vector("ADD", start, vector("SCALE", mean, flight))
    # Stones that are not yet thrown have no size. Their number is constant, as motion blur needs.
    scale = math("MULTIPLY", math("POWER", tree.random(6, 0.55, 1), 3), size)
    scale = math("MULTIPLY", scale, math("GREATER_THAN", age, 0))
    # The time of flight depends on where a stone starts, so the stones are made there and moved.
    inputs = {
        "Points": points,
        "Instance": tree.add("GeometryNodeMeshIcoSphere", {"Subdivisions": 1}),
        "Rotation": tree.scatter(7, math("MULTIPLY_ADD", flight, 25, 3)),
        "Scale": vector("SCALE", (1.0, 0.75, 0.5), scale),
    }
    stones = tree.add("GeometryNodeInstanceOnPoints", inputs)
    stones = tree.add("GeometryNodeSetPosition", {"Geometry": stones, "Position": place})
    return tree.finish(
        tree.add("GeometryNodeSetMaterial", {0: stones, "Material": _inside(scene, tree.breaks)})
    )


def _dust(tree: _ParticleTree, _scene: Any) -> Any:
    """A volume of puffs that slow down, swell and then shrink away."""
    math = tree.math
    points, start, velocity, age = tree.particles(_PUFFS, _MAX_PUFFS, 1.2)
    size = tree.add_float_input("Size", 1.2 * tree.width, "The radius that a puff swells to")
    life = tree.add_float_input("Life", 2.5, "The seconds that the longest puffs last")
    drag = 2.5  # per second
    travel = math(
        "DIVIDE", math("SUBTRACT", 1, math("EXPONENT", math("MULTIPLY", age, -drag))), drag
    )
    place = tree.vector("ADD", start, tree.vector("SCALE", velocity, travel))
    spent = math("DIVIDE", age, math("MULTIPLY", life, tree.random(6, 0.4, 1)))
    swell = math(
        "MULTIPLY", math("POWER", spent, 0.4), math("SUBTRACT", 1, math("POWER", spent, 3))
    )
    radius = math("MULTIPLY", math("MULTIPLY", swell, size), tree.random(7, 0.6, 1.4))
    points = tree.add(
        "GeometryNodeMeshToPoints", {"Mesh": points, "Position": place, "Radius": radius}
    )
    radius = tree.add("GeometryNodeInputRadius")
    points = tree.add(
        "GeometryNodeDeleteGeometry", {0: points, "Selection": math("LESS_THAN", radius, 1e-6)}
    )
    volume = tree.add(
        "GeometryNodePointsToVolume", {"Points": points, "Voxel Amount": 128, "Radius": radius}
    )
    return tree.finish(
        tree.add("GeometryNodeSetMaterial", {0: volume, "Material": _dust_material(tree.width)})
    )


def _broken_objects(scene: Any, breaks: list[Break]) -> list[Any]:
    names = {name for each in breaks for name in each.objects}
    return [obj for obj in scene.objects if obj.name_full in names and body_type(obj) == "DYNAMIC"]


def _inside(scene: Any, breaks: list[Break]) -> Any:
    objects = _broken_objects(scene, breaks)
    inner = (each.data.materials[-1] for each in filter(None, map(holder_of, objects)))
    return next(filter(None, (*inner, *(obj.active_material for obj in objects))), None)


def _floor(scene: Any, breaks: list[Break]) -> float:
    """Return the top of the highest static body under the breaks, or else the lowest break."""
    places = np.array([each.position for each in breaks])
    middle, lowest = np.median(places, axis=0), float(places[:, 2].min())
    boxes = (corners_of(obj) for obj in scene.objects if body_type(obj) == "STATIC")
    tops = [
        float(box[:, 2].max())
        for box in boxes
        if (box.min(axis=0) <= middle).all() and (box.max(axis=0)[:2] >= middle[:2]).all()
        if box[:, 2].max() <= middle[2]
    ]
    return max(tops, default=lowest)


def _dust_material(width: float) -> Any:
    """A volume whose density is broken up by noise. `width` is that of a typical crack."""
    material: Any = bpy.data.materials.new("Dust")
    if material.node_tree is None:
        material.use_nodes = True
    nodes, links = material.node_tree.nodes, material.node_tree.links
    nodes.clear()
    kinds = ("TexCoord", "TexNoise", "MapRange", "VolumePrincipled", "OutputMaterial")
    place, noise, density, volume, output = made = [
        nodes.new(f"ShaderNode{kind}") for kind in kinds
    ]
    for column, node in enumerate(made):
        node.location = 260 * column, 0
    noise.inputs["Scale"].default_value, noise.inputs["Detail"].default_value = 0.8 / width, 5.0
    for name, value in (("From Min", 0.45), ("From Max", 0.75), ("To Max", 0.9 / width)):
        density.inputs[name].default_value = value
    volume.inputs["Color"].default_value = 0.75, 0.71, 0.65, 1.0
    links.new(place.outputs["Object"], noise.inputs["Vector"])
    links.new(noise.outputs[0], density.inputs[0])
    links.new(density.outputs[0], volume.inputs["Density"])
    links.new(volume.outputs[0], output.inputs["Volume"])
    return material
