"""Builds the engine's world from a description."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal
from weakref import WeakKeyDictionary

import numpy as np

import velora_core as core
from velora_core._base.garbage import gc_paused

from .._model import spatial
from .._model.description import Body, Clock, Description, Physics, Shape, Surface
from .._model.problems import Problem, UnusableError
from .._model.spatial import Array
from .connections import Connections, connect
from .skins import Skin

Up = Literal["y", "z"]

# Hulls and mesh trees are slow to build, and most edits leave most shapes as they were.
_prototypes: WeakKeyDictionary[Shape, list[core.Collider]] = WeakKeyDictionary()

# A heightfield is solid this share of its width below its lowest point.
_GROUND_THICKNESS = 0.02
# A centre of mass or an inertia within this share of the shape's own differs only by rounding.
_ROUNDING = 1e-6
_AXIAL = {
    "CAPSULE": core.CapsuleCollider,
    "CYLINDER": core.CylinderCollider,
    "CONE": core.ConeCollider,
}


@dataclass
class BuiltWorld:
    world: core.World
    bodies: list[Body] = field(default_factory=list)  # those accepted, in the world's order
    problems: list[Problem] = field(default_factory=list)
    connections: Connections = field(default_factory=Connections)
    skins: list[Skin] = field(default_factory=list)

    def pairs(self) -> list[tuple[Body, core.RigidBody]]:
        """Each body with the engine's. Call before anything else is added to the world."""
        return list(zip(self.bodies, self.world.bodies, strict=True))


@gc_paused()
def build_world(description: Description, up: Up = "z") -> BuiltWorld:
    """The world at the first frame. `up` names the description's vertical; nothing is converted."""
    environment = description.environment
    built = BuiltWorld(
        core.World(
            gravity=environment.gravity,
            up=up,
            fixed_step=environment.clock.step_seconds,
            solver_substeps=environment.solver_substeps,
            meters_per_unit=environment.meters_per_unit,
        )
    )
    wheels = description.craft.wheel_keys
    for body in description.bodies:
        try:
            rigid = _stand_in(body) if body.key in wheels else _rigid_body(body, up)
            built.world.add(rigid)
        except core.VeloraError as error:
            cause = f"The engine refused it: {str(error).rstrip('.')}."
            refusal = UnusableError(cause, "Check its size, its mesh and its settings.")
            built.problems.append(refusal.problem(body.subject))
        else:
            built.bodies.append(_with_surface(body, rigid, environment.clock))
    built.connections = connect(built.world, description, built.bodies)
    built.problems += built.connections.problems
    for body, rigid in built.pairs():
        if body.surface:
            # The body itself stays, for the joints and the glue that hold on to it.
            built.skins.append(Skin(built.world, body, rigid.colliders[0]))
            built.bodies += built.skins[-1].bodies
            rigid.colliders[0].enabled = False
    return built


def _with_surface(body: Body, rigid: core.RigidBody, clock: Clock) -> Body:
    """A primitive or a hull whose scale is animated moves as a surface, so that it pushes."""
    is_solid = body.type != "dynamic" and not body.physics.is_trigger
    if body.scaling is None or not is_solid or len(rigid.colliders) != 1:
        return body
    mesh = outline_of(rigid.colliders[0])
    surface = Surface(mesh.positions[None], mesh.indices, body.scaling, clock.steps_per_frame)
    return replace(body, surface=surface, scaling=None)


def outline_of(collider: core.Collider, segments: int = 32) -> core.TriangleMesh:
    """A collider's surface in its body's frame."""
    mesh, turn = collider.to_geometry(segments), np.array(collider.rotation)
    return core.TriangleMesh(
        spatial.rotate(turn, mesh.positions) + np.array(collider.position), mesh.indices
    )


def _stand_in(body: Body) -> core.RigidBody:
    """It only holds a pose, which its vehicle gives it."""
    return core.RigidBody(**_name_and_pose(body), kinematic=True)


def _name_and_pose(body: Body) -> dict[str, Any]:
    pose = body.path[0].tolist()
    return {"id": body.name, "name": body.name, "position": pose[:3], "rotation": pose[3:]}


def _rigid_body(body: Body, up: Up) -> core.RigidBody:
    physics = body.physics
    options: dict[str, Any] = {body.type: True}
    if body.type == "dynamic":
        options = {
            "velocity": physics.velocity,
            "angular_velocity": physics.spin,
            "drag": physics.drag,
            "angular_drag": physics.angular_drag,
            "gravity_scale": physics.gravity_scale,
            "lock_position": physics.lock_location,
            "lock_rotation": physics.lock_rotation,
            **({"density": physics.density} if physics.mass is None else {"mass": physics.mass}),
        }
        if solid := _solid(body.shape, up):
            mass = options.pop("mass", None) or options.pop("density") * solid.mass
            options["mass_properties"] = solid.with_mass(mass)
    colliders = colliders_of(body.shape, physics, up)
    rigid = core.RigidBody(**_name_and_pose(body), collider=colliders, **options)
    if body.type == "dynamic" and (physics.has_center_at_origin or physics.moments):
        _distribute_mass(rigid, body)
    if body.type == "dynamic" and physics.start_asleep:
        rigid.sleep()
    return rigid


def _distribute_mass(rigid: core.RigidBody, body: Body) -> None:
    """Move the centre of mass and replace the inertia, as far as the settings ask for it.

    A centre that is moved keeps the inertia about it, as in Blender.
    """
    physics, solid = body.physics, rigid.mass_properties
    center, inertia = np.array(solid.center), np.array(solid.inertia)
    if physics.has_center_at_origin and np.abs(center).max() > _ROUNDING * body.shape.reach:
        center = np.zeros(3)
    if physics.moments:
        wanted = solid.mass * np.diag(physics.moments)
        # Less inertia than the shape's makes stacks wobble, and changes a fall only a little.
        is_enough = wanted.trace() > (1 - _ROUNDING) * inertia.trace()
        if is_enough and np.abs(wanted - inertia).max() > _ROUNDING * wanted.trace():
            inertia = wanted
    if (center != solid.center).any() or (inertia != solid.inertia).any():
        rigid.mass_properties = core.MassProperties(solid.mass, center.tolist(), inertia.tolist())
        rigid.velocity = physics.velocity


def _solid(shape: Shape, up: Up) -> core.MassProperties | None:
    """At a density of 1, if the colliders would not add up to it: convex parts overlap."""
    if not any(piece.solid for piece, _ in shape.pieces):
        return shape.solid
    solids = []
    for piece, pose in shape.pieces:
        colliders = colliders_of(piece, Physics(), up)
        if piece.solid or colliders[0].volume:
            solid = piece.solid or core.RigidBody(collider=colliders, density=1).mass_properties
            solids.append(solid.placed(pose[:3], pose[3:]))
    return core.MassProperties.combine(solids)


def colliders_of(
    shape: Shape, physics: Physics, up: Up, pose: Array | None = None
) -> list[core.Collider]:
    """New colliders for a shape, placed at `pose` in their body's frame."""
    if shape.pieces or shape.kind == "NONE":
        return [c for piece, at in shape.pieces for c in colliders_of(piece, physics, up, at)]
    place = np.concatenate([shape.center, shape.rotation])
    values = tuple((place if pose is None else spatial.compose(pose, place)).tolist())
    options: dict[str, Any] = {
        "position": values[:3],
        "rotation": values[3:],
        "friction": physics.friction,
        "restitution": physics.restitution,
        "rolling_resistance": physics.rolling_resistance if shape.is_round else 0.0,
        "trigger": physics.is_trigger,
        **layer_options(physics),
    }
    # The engine checks each option of each part, and most are as the prototypes have them.
    prototypes = _prototypes_of(shape, up)
    changes = {key: value for key, value in options.items() if value != getattr(prototypes[0], key)}
    return [prototype.copy(**changes) for prototype in prototypes]


def layer_options(physics: Physics) -> dict[str, Any]:
    # To the engine an empty `collides_with` means everything, so "nothing" is having no layer.
    return {
        "layers": physics.layers if physics.collides_with else (),
        "collides_with": physics.collides_with if len(physics.collides_with) < 32 else (),
    }


def _prototypes_of(shape: Shape, up: Up) -> list[core.Collider]:
    if shape not in _prototypes:
        if shape.original and shape.linear_map is not None and shape.kind != "HEIGHTFIELD":
            originals: list[Any] = _prototypes_of(shape.original, up)
            parts = [each.transformed(shape.linear_map.tolist()) for each in originals]
        else:
            parts = [core.ConvexCollider(part) for part in shape.parts]
        _prototypes[shape] = parts or [_prototype(shape, up)]
    return _prototypes[shape]


def _prototype(shape: Shape, up: Up) -> core.Collider:
    x, y, z = shape.size.tolist()
    if shape.kind == "BOX":
        return core.BoxCollider(x, y, z)
    if shape.kind == "SPHERE":
        return core.SphereCollider(x / 2)
    if shape.kind == "CONVEX":
        return core.ConvexCollider(shape.points)
    if shape.kind == "MESH":
        return core.MeshCollider(shape.points, shape.triangles)
    if shape.kind == "PLANE":
        return core.PlaneCollider(axis=up)
    if shape.kind == "HEIGHTFIELD":
        (rows, columns), depth = shape.heights.shape, y if up == "z" else z
        heights, scale, axis = shape.heights, 1.0, "xyz".index(up)
        if shape.original and shape.linear_map is not None:
            heights, scale = shape.original.heights, abs(shape.linear_map[axis, axis])
        return core.HeightfieldCollider(
            heights,
            x / (columns - 1),
            height_scale=scale,
            cell_depth=depth / (rows - 1),
            thickness=_GROUND_THICKNESS * min(x, depth),
            axis=up,
        )
    return _AXIAL[shape.kind](x / 2, z if up == "z" else y, axis=up)
