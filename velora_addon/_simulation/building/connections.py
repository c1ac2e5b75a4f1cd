"""Adds a description's joints, glue, cables and ragdolls to a world that has its bodies."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

import velora_core as core
from velora_core._joints.frame_joints import frames_at
from velora_core._world.copies import joint_like

from ..._model import spatial
from ..._model.description import Body, Description, at_step
from ..._model.joints import Joint
from ..._model.problems import Problem, UnusableError
from .cables import CableBuilder
from .facets import facets_of, overlapping_aabbs
from .glue import Bond, find_bonds
from .joints import make_joint
from .piece_bonds import BondOptions, piece_bonds, reinforced_groups, reinforcement
from .reuse import BuildCache

_Pair = tuple[Body, core.RigidBody]


class BondOwner(NamedTuple):
    """The `owner` of a glue joint, or of reinforcement."""

    objects: tuple[str, ...]  # the names of the one or two objects that it joins
    is_fracture: bool  # whether it is meant to break: it is a bar, or one of them is fractured


@dataclass
class Connections:
    joints: list[tuple[Joint, core.Joint]] = field(default_factory=list)
    bond_count: int = 0  # without those of fractured objects
    bonds_by_body: dict[int, int] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)


def connect(
    world: core.World, description: Description, bodies: list[Body], cache: BuildCache
) -> Connections:
    """Add joints, glue and ragdoll collision filters. `bodies` must be in the world's order."""
    pairs = list(zip(bodies, world.bodies, strict=True))
    made = Connections()
    _add_joints(world, description.joints, pairs, made)
    _add_glue(world, description, pairs, made, cache)
    cables = CableBuilder(world, pairs if description.cables else [])
    for cable in description.cables:
        cables.add(cable)
    made.problems += cables.problems
    by_key = {pair[0].key: pair for pair in pairs}
    joined = {frozenset((joint.body, joint.base)) for joint, _ in made.joints}
    for ragdoll in description.ragdolls:
        parts = [by_key[key] for key in dict.fromkeys(ragdoll.carriers) if key in by_key]
        for (one, a), (other, b) in _overlapping(parts, ragdoll.release_step):
            if frozenset((one.key, other.key)) not in joined:
                # Disable collisions between overlapping parts, whose contacts would fight the
                # ragdoll's joints. A joint with all axes free does that, because glTF can export it
                # and has no equivalent of `set_collisions_between`.
                free: Any = ("free", "free", "free")
                world.add(
                    core.SixDofJoint(a, b, linear=free, angular=free, collide_connected=False)
                )
    # Adding a joint wakes its bodies.
    for body, rigid in pairs if world.joints else ():
        if body.type == "dynamic" and body.physics.start_asleep:
            rigid.sleep()
    return made


def _add_joints(
    world: core.World, joints: list[Joint], pairs: list[_Pair], made: Connections
) -> None:
    rigids: dict[int | None, core.RigidBody] = {body.key: rigid for body, rigid in pairs}
    taken = {body.name for body, _ in pairs}
    for joint in joints:
        if not all(key in rigids for key in (joint.body, joint.base) if key is not None):
            cause = "One of the joint's bodies is the player, or was refused by the engine."
            refusal = UnusableError(cause, "Attach it to another body.")
            made.problems.append(refusal.problem(joint.name))
            continue
        label = f"{joint.name} (joint)" if joint.name in taken else joint.name
        ends = rigids[joint.body], rigids.get(joint.base)
        try:
            made.joints.append(
                (joint, world.add(make_joint(joint, *ends, world.meters_per_unit, label)))
            )
        except core.VeloraError as error:
            cause = f"The engine refused the joint: {str(error).rstrip('.')}."
            made.problems.append(UnusableError(cause, "Check its settings.").problem(joint.name))
            continue
        settings = joint.settings[0]
        if ends[1] and settings.collide == "NEVER" and not settings.collide_when_off:
            world.set_collisions_between(ends[0], ends[1], False)


def _add_glue(
    world: core.World,
    description: Description,
    pairs: list[_Pair],
    made: Connections,
    cache: BuildCache,
) -> None:
    counts = made.bonds_by_body = {
        b.key: 0 for b, _ in pairs if b.physics.glue and not (b.piece or b.physics.glue.is_implied)
    }
    found, bodies = find_bonds(pairs, cache), [body for body, _ in pairs]
    bonds = [_options_of(each, pairs, cache) for each in found]
    model: core.GlueJoint | None = None
    for first, second, options in bonds + piece_bonds(description.fractures, bodies):
        (one, a), (other, b) = pairs[first], pairs[second]
        owner = _owner(one, other, bool(one.piece or other.piece))
        settings = options | _material(one, other, options)
        model = model or core.GlueJoint(a, b, **settings)
        world.add(joint_like(model, a, b, settings, owner))
        made.bond_count += not owner.is_fracture
        for key in (one.key, other.key):
            if key in counts:
                counts[key] += 1
    reinforced = description.fractures + reinforced_groups(found, bodies)
    for first, second, options in reinforcement(reinforced, bodies):
        (one, a), (other, b) = pairs[first], pairs[second]
        world.add(core.SixDofJoint(a, b, **options, owner=_owner(one, other, True)))
    for body, rigid in pairs:
        if body.physics.glue_scale != 1:
            rigid.glue_scale = body.physics.glue_scale
    if loose := tuple(body.name for body, _ in pairs if counts.get(body.key) == 0):
        cause = "It has glue, but no face of its shape lies against another piece or the ground."
        fix = "Raise the glue's Gap, move it closer, or check its Group."
        made.problems.append(Problem("NOTICE", loose, cause, fix))


def _options_of(bond: Bond, pairs: list[_Pair], cache: BuildCache) -> BondOptions:
    (one, a), (other, b) = pairs[bond.first], pairs[bond.second]
    inputs = one.path[0], other.path[0], bond.center, bond.normal
    key = "frames", b"".join(each.tobytes() for each in inputs)
    frame_a, frame_b = cache.get(key, frames_at, a, b, bond.center, bond.normal)
    options = {"frame_a": frame_a, "frame_b": frame_b, "area": bond.area, "strength": bond.strength}
    return bond.first, bond.second, options


def _owner(one: Body, other: Body, is_fracture: bool) -> BondOwner:
    first, second = one.subject, other.subject
    return BondOwner((first,) if first == second else (first, second), is_fracture)


def _material(one: Body, other: Body, options: dict[str, Any]) -> dict[str, Any]:
    """Return a bond's shear and compression strengths and toughness, from its weaker side."""
    glue = min(filter(None, (one.physics.glue, other.physics.glue)), key=lambda it: it.strength)
    strength = options["strength"]
    return {
        "shear_strength": None if glue.shear == 1 else strength * glue.shear,
        # Paint, grain and mortar weaken a bond against pulling, and hardly against pressure.
        "compression_strength": max(strength, glue.strength) * glue.compression,
        "toughness": glue.toughness,
    }


def _overlapping(parts: list[_Pair], step: int) -> list[tuple[_Pair, _Pair]]:
    """Return the pairs of a ragdoll's parts that overlap at a step of its animation."""
    solids = [
        (row, facets.placed(spatial.matrix_of(at_step(body.path, step))))
        for row, (body, rigid) in enumerate(parts)
        for facets in facets_of(body, rigid)
    ]
    boxes = np.array([facets.bounds for _, facets in solids]).reshape(-1, 2, 3)
    found = {
        (solids[i][0], solids[j][0])
        for i, j in overlapping_aabbs(boxes[:, 0], boxes[:, 1])
        if not any(solids[a][1].separates(solids[b][1].points) for a, b in ((i, j), (j, i)))
    }
    return [(parts[first], parts[second]) for first, second in sorted(found) if first != second]
