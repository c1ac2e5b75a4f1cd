"""Builds the engine's world from a description."""

from dataclasses import dataclass, field, replace

import velora_core as core
from velora_core._base.garbage import gc_paused

from ..._model.description import Body, Clock, Description, Surface
from ..._model.problems import Problem, UnusableError
from ..threads import thread_limit
from .bodies import rigid_body_of, wheel_placeholder
from .colliders import Up, collider_mesh
from .connections import Connections, connect
from .deforming_collider import DeformingCollider
from .reuse import BuildCache


@dataclass
class BuiltWorld:
    world: core.World
    cache: BuildCache
    # The bodies that the engine accepted, in the world's order.
    bodies: list[Body] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    connections: Connections = field(default_factory=Connections)
    deforming: list[DeformingCollider] = field(default_factory=list)

    def pairs(self) -> list[tuple[Body, core.RigidBody]]:
        """Pair each described body with its `RigidBody`. Call before adding more to the world."""
        return list(zip(self.bodies, self.world.bodies, strict=True))


@gc_paused()
def build_world(
    description: Description, up: Up = "z", earlier: BuildCache | None = None
) -> BuiltWorld:
    """The world at the first frame. `up` names the description's vertical; nothing is converted.

    What `earlier` has for unchanged bodies is not worked out again.
    """
    environment = description.environment
    built = BuiltWorld(
        core.World(
            gravity=environment.gravity,
            up=up,
            fixed_step=environment.clock.step_seconds,
            solver_substeps=environment.solver_substeps,
            meters_per_unit=environment.meters_per_unit,
            threads=thread_limit(),
        ),
        BuildCache(earlier),
    )
    wheels = description.behaviors.wheel_keys
    for body in description.bodies:
        try:
            rigid = (
                wheel_placeholder(body)
                if body.key in wheels
                else rigid_body_of(body, up, built.cache)
            )
            built.world.add(rigid)
        except core.VeloraError as error:
            cause = f"The engine refused it: {str(error).rstrip('.')}."
            refusal = UnusableError(cause, "Check its size, its mesh and its settings.")
            built.problems.append(refusal.problem(body.subject))
        else:
            built.bodies.append(_with_surface(body, rigid, environment.clock))
    built.connections = connect(built.world, description, built.bodies, built.cache)
    built.problems += built.connections.problems
    for body, rigid in built.pairs():
        if body.surface:
            # The original body stays, with its collider disabled, because joints and glue attach to
            # it.
            built.deforming.append(DeformingCollider(built.world, body))
            built.bodies += built.deforming[-1].bodies
            rigid.colliders[0].enabled = False
    built.cache.drop_unused()
    return built


def _with_surface(body: Body, rigid: core.RigidBody, clock: Clock) -> Body:
    """Turn a solid non-dynamic primitive or hull with animated scale into a deforming surface.

    Its growth then has a velocity, and pushes other bodies.
    """
    if body.scaling is None or len(rigid.colliders) != 1:
        return body
    if body.type == "dynamic" or body.physics.is_trigger or body.instance:
        return body
    mesh = collider_mesh(rigid.colliders[0])
    surface = Surface(mesh.positions[None], mesh.indices, body.scaling, clock.steps_per_frame)
    return replace(body, surface=surface, scaling=None)
