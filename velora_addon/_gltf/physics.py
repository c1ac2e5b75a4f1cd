"""Writes a level's bodies and joints onto a node tree."""

import math
from typing import Any, NamedTuple

import numpy as np

from .._model import spatial
from .._model.spatial import Array
from . import joints, level_extension
from .inertia import inertia_of
from .nodes import GltfNodeTree, matrix_of
from .shapes import NodeShape

Record = dict[str, Any]
OMI_BODY, OMI_SHAPE, OMI_JOINT = "OMI_physics_body", "OMI_physics_shape", "OMI_physics_joint"
KHR_BODY, KHR_SHAPE = "KHR_physics_rigid_bodies", "KHR_implicit_shapes"


class _PlacedBody(NamedTuple):
    node: int
    pose: Array
    is_dynamic: bool


class PhysicsWriter:
    def __init__(self, tree: GltfNodeTree, meshes: list[int]) -> None:
        """`meshes` maps each index into `Shapes.meshes` to the mesh's index in the glTF file."""
        self._tree, self._meshes = tree, meshes
        self.root: dict[str, Record] = {}
        self.used: set[str] = set()
        self._indices: dict[str, int] = {}
        self._bodies: dict[str | None, _PlacedBody] = {}

    def _shared(self, extension: str, key: str, value: Record) -> int:
        """Return the index of a value in an extension's top-level list, appending it if new."""
        items = self.root.setdefault(extension, {}).setdefault(key, [])
        index = self._indices.setdefault(repr((extension, key, value)), len(items))
        items += [value] * (index == len(items))
        self.used.add(extension)
        return index

    def _extend(self, index: int, extension: str, value: Record) -> None:
        self._tree.extend(index, extension, value)
        self.used.add(extension)

    def add_body(
        self, body: Record, pieces: list[list[NodeShape]], index: int, is_uniform: bool
    ) -> None:
        """Add a body at its node.

        `pieces` has a list for each collider. See `inertia_of` for `is_uniform`.
        """
        tree, pose, name = self._tree, matrix_of(body), body["name"] or body["id"]
        self._bodies[body["id"]] = _PlacedBody(index, pose, _is_dynamic(body))
        omi_triggers, khr_triggers = [], []
        for collider, parts in zip(body["colliders"], pieces, strict=True):
            for piece in parts:
                child = tree.add(f"{name} Shape", index, pose @ spatial.matrix_of(piece.pose))
                self._add_piece(child, piece, collider)
                level_extension.tag(
                    tree, child, collider=collider["id"], is_placeholder=piece.khr is None
                )
                if collider["trigger"]:
                    omi_triggers.append(child)
                    khr_triggers += [child] if piece.khr else []
        omi, khr = _motions(body, is_uniform)
        if omi_triggers:
            # With a motion as well, Godot would make a separate area of each shape.
            omi = {"trigger": {"nodes": omi_triggers}}
            khr |= {"trigger": {"nodes": khr_triggers}}
        self._extend(index, OMI_BODY, omi)
        if khr:
            self._extend(index, KHR_BODY, khr)

    def _add_piece(self, index: int, piece: NodeShape, collider: Record) -> None:
        role = "trigger" if collider["trigger"] else "collider"
        if piece.omi:
            shape = self._shared(OMI_SHAPE, "shapes", self._with_mesh(piece.omi))
            self._extend(
                index, OMI_BODY, {role: {"shape": shape, **self._surface(OMI_BODY, collider)}}
            )
        if piece.khr:
            kind, shape_of_file = piece.khr["type"], self._with_mesh(piece.khr)
            if "mesh" in piece.khr[kind]:
                geometry = shape_of_file[kind] | {"convexHull": kind == "convex"}
            else:
                geometry = {"shape": self._shared(KHR_SHAPE, "shapes", piece.khr)}
            surface = self._surface(KHR_BODY, collider)
            self._extend(index, KHR_BODY, {role: {"geometry": geometry, **surface}})

    def _with_mesh(self, shape: Record) -> Record:
        sizes = shape[shape["type"]]
        return (
            shape | {shape["type"]: {"mesh": self._meshes[sizes["mesh"]]}}
            if "mesh" in sizes
            else shape
        )

    def _surface(self, extension: str, collider: Record) -> Record:
        found = {}
        if not collider["trigger"]:
            # The product of two square roots is the geometric mean that Velora takes.
            root = math.sqrt(collider["friction"])
            material = {
                "staticFriction": root,
                "dynamicFriction": root,
                "frictionCombine": "multiply",
                "restitution": collider["restitution"],
                "restitutionCombine": "maximum",
            }
            found["physicsMaterial"] = self._shared(extension, "physicsMaterials", material)
        systems = {"collisionSystems": [f"layer {n}" for n in collider["layers"]] or ["none"]}
        if collider["collides_with"] or not collider["layers"]:
            accepted = [f"layer {n}" for n in collider["collides_with"]]
            systems["collideWithSystems"] = accepted if collider["layers"] else ["nothing"]
        return found | {"collisionFilter": self._shared(extension, "collisionFilters", systems)}

    def add_joint(self, joint: Record) -> None:
        """The extensions measure the second end from the first, which must be on a moving body."""
        sides = "ab" if joint["body_b"] else "ba"
        is_dynamic = [
            bool(id := joint[f"body_{side}"]) and self._bodies[id].is_dynamic for side in sides
        ]
        settings = joints.settings_of(joint)
        if not (joint["enabled"] and any(is_dynamic) and any(settings.values())):
            return
        if not is_dynamic[0]:
            sides, settings = sides[::-1], joints.from_other_end(settings)
        ends = [self._add_joint_end(joint, side) for side in sides]
        link = {"connectedNode": ends[1], "enableCollision": joint["collide_connected"]}
        number = self._shared(OMI_JOINT, "physicsJoints", settings)
        self._extend(ends[0], OMI_JOINT, link | {"joint": number})
        number = self._shared(KHR_BODY, "physicsJoints", settings)
        self._extend(ends[0], KHR_BODY, {"joint": link | {"joint": number}})
        # OMI's schema still requires this, the list's old name.
        self.root[OMI_JOINT]["constraints"] = [{"extras": {"see": "physicsJoints"}}]

    def _add_joint_end(self, joint: Record, side: str) -> int:
        body = self._bodies.get(joint[f"body_{side}"]) or self._add_world()
        frame = joint.get(f"frame_{side}") or {"position": joint[f"anchor_{side}"]}
        name = f"{joint['name'] or joint['id']} {side.upper()}"
        index = self._tree.add(name, body.node, body.pose @ matrix_of(frame))
        level_extension.tag(self._tree, index, joint=joint["id"], is_placeholder=True)
        return index

    def _add_world(self) -> _PlacedBody:
        """OMI wants a body at both ends of a joint, so the world is a static one with no shape."""
        index = self._tree.add("World", None, np.eye(4))
        self._extend(index, OMI_BODY, {"motion": {"type": "static"}})
        level_extension.tag(self._tree, index, is_placeholder=True)
        return self._bodies.setdefault(None, _PlacedBody(index, np.eye(4), False))


def _is_dynamic(body: Record) -> bool:
    """A character is not, since the game's own controller moves its capsule."""
    return body["type"] == "dynamic" and not body["stands"]


def _motions(body: Record, is_uniform: bool) -> tuple[Record, Record]:
    """Return a body's extension for OMI, and for Khronos."""
    if body["type"] == "static":
        return {"motion": {"type": "static"}}, {}
    if not _is_dynamic(body):
        return {"motion": {"type": "kinematic"}}, {"motion": {"isKinematic": True}}
    mass = body["computed"]
    shared = {
        "mass": mass["mass"],
        "centerOfMass": mass["center"],
        "gravityFactor": body["gravity_scale"],
    }
    # Godot (OMI) reads velocities in world space. Khronos has them in the node's space.
    in_world = {"linearVelocity": body["velocity"], "angularVelocity": body["angular_velocity"]}
    in_node = {key: (value @ matrix_of(body)[:3, :3]).tolist() for key, value in in_world.items()}
    omi_inertia, khr_inertia = inertia_of(body, is_uniform)
    return (
        {"motion": {"type": "dynamic", **shared, **omi_inertia, **in_world}},
        {"motion": {"isKinematic": False, **shared, **khr_inertia, **in_node}},
    )
