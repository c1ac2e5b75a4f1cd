"""Writes a level's bodies and joints onto a node tree."""

from typing import Any

import numpy as np

from .._model import spatial
from .._model.spatial import Array
from . import joints
from .nodes import GltfNodeTree
from .shapes import NodeShape

Record = dict[str, Any]
OMI_BODY, OMI_SHAPE, OMI_JOINT = "OMI_physics_body", "OMI_physics_shape", "OMI_physics_joint"
KHR_BODY, KHR_SHAPE = "KHR_physics_rigid_bodies", "KHR_implicit_shapes"


def _matrix(placed: Record) -> Array:
    return spatial.matrix_of(np.array([*placed["position"], *placed.get("rotation", (0, 0, 0, 1))]))


class PhysicsWriter:
    def __init__(self, tree: GltfNodeTree, meshes: list[int]) -> None:
        """`meshes` maps each index into `Shapes.meshes` to the mesh's index in the glTF file."""
        self._tree, self._meshes = tree, meshes
        self.root: dict[str, Record] = {}
        self.used: set[str] = set()
        self._indices: dict[str, int] = {}
        self._bodies: dict[str | None, tuple[int | None, Array]] = {None: (None, np.eye(4))}

    def _shared(self, extension: str, key: str, value: Record) -> int:
        """Return the index of a value in an extension's top-level list, appending it if new."""
        items = self.root.setdefault(extension, {}).setdefault(key, [])
        index = self._indices.setdefault(repr((extension, key, value)), len(items))
        items += [value] * (index == len(items))
        self.used.add(extension)
        return index

    def _extend(self, index: int, extension: str, value: Record) -> None:
        node = self._tree.nodes[index]
        node.extensions = (node.extensions or {}) | {extension: value}
        self.used.add(extension)

    def add_body(self, body: Record, pieces: list[list[NodeShape]], index: int | None) -> None:
        """Add a body.

        `parts` has a list for each collider, and `index` is its object's node or None.
        """
        tree, pose, name = self._tree, _matrix(body), body["name"] or body["id"]
        if index is None:
            index = tree.add(name, None, pose)
        if body["type"] == "dynamic":
            tree.make_unanimated_root(index)
        tree.move_scale_to_child(index)
        self._bodies[body["id"]] = index, pose
        tree.nodes[index].extras = body.get("extras", {}) | {"velora_id": body["id"]}
        triggers = []
        for collider, parts in zip(body["colliders"], pieces, strict=True):
            for piece in parts:
                child = tree.add(f"{name} Shape", index, pose @ spatial.matrix_of(piece.pose))
                self._add_piece(child, piece, collider)
                triggers += [child] * collider["trigger"]
        if body["type"] == "static" and triggers:
            self._extend(index, OMI_BODY, {"trigger": {"nodes": triggers}})
        else:
            self._add_motion(index, body, np.linalg.pinv(tree.world(index)) @ pose)

    def _add_motion(self, index: int, body: Record, to_node: Array) -> None:
        # A character is exported as kinematic, since the game's own controller moves its capsule.
        kind = "kinematic" if body["stands"] else body["type"]
        shared: Record = {}
        velocities = {
            "linearVelocity": body["velocity"],
            "angularVelocity": body["angular_velocity"],
        }
        to_local = to_node[:3, :3] @ _matrix(body)[:3, :3].T
        if kind == "dynamic":
            mass, rotation = body["computed"], to_node[:3, :3]
            moments, axes = np.linalg.eigh(rotation @ np.array(mass["inertia"]) @ rotation.T)
            shared = {
                "mass": mass["mass"],
                "centerOfMass": (to_node @ (*mass["center"], 1))[:3].tolist(),
                "inertiaDiagonal": moments.tolist(),
                "inertiaOrientation": spatial.from_matrix(axes * np.linalg.det(axes)).tolist(),
                "gravityFactor": body["gravity_scale"],
            }
        # Godot (OMI) reads velocities in world space. The Khronos specification has them in node
        # space.
        self._extend(index, OMI_BODY, {"motion": {"type": kind, **shared, **velocities}})
        if kind != "static":
            local = {key: (to_local @ value).tolist() for key, value in velocities.items()}
            motion = {"isKinematic": kind == "kinematic", **shared, **local}
            self._extend(index, KHR_BODY, {"motion": motion})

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
            material = dict.fromkeys(("staticFriction", "dynamicFriction"), collider["friction"])
            material |= {"restitution": collider["restitution"], "restitutionCombine": "maximum"}
            found["physicsMaterial"] = self._shared(extension, "physicsMaterials", material)
        systems = {"collisionSystems": [f"layer {n}" for n in collider["layers"]] or ["none"]}
        if collider["collides_with"] or not collider["layers"]:
            accepted = [f"layer {n}" for n in collider["collides_with"]]
            systems["collideWithSystems"] = accepted if collider["layers"] else ["nothing"]
        return found | {"collisionFilter": self._shared(extension, "collisionFilters", systems)}

    def add_joint(self, joint: Record) -> None:
        settings = joints.settings_of(joint)
        if not joint["enabled"] or not any(settings.values()):
            return
        ends = []
        for side in "ab" if joint["body_b"] else "ba":
            index, pose = self._bodies[joint[f"body_{side}"]]
            frame = joint.get(f"frame_{side}") or {"position": joint[f"anchor_{side}"]}
            name = f"{joint['name'] or joint['id']} {side.upper()}"
            ends.append(self._tree.add(name, index, pose @ _matrix(frame)))
        link = {"connectedNode": ends[1], "enableCollision": joint["collide_connected"]}
        number = self._shared(OMI_JOINT, "physicsJoints", settings)
        self._extend(ends[0], OMI_JOINT, link | {"joint": number})
        number = self._shared(KHR_BODY, "physicsJoints", settings)
        self._extend(ends[0], KHR_BODY, {"joint": link | {"joint": number}})
        # OMI's schema still requires this, the list's old name.
        self.root[OMI_JOINT]["constraints"] = [{"extras": {"see": "physicsJoints"}}]
