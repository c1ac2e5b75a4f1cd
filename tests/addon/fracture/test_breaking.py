"""How fractured objects break under loads, blows, triggers and fields."""

import bpy
import numpy as np
import pytest

from velora_addon._reading.reader import read_timeline
from velora_addon._simulation.driver import Simulation

from ..support import bullet, kit
from ..support import fracturing as fr


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("share", "breaks"), [(0.8, False), (1.2, True)])
def test_a_cantilever_breaks_near_the_length_that_its_strength_gives(scene, seed, share, breaks):
    """The stress at its root is 3 density g length^2 / height."""
    length = share * (3e6 * 0.3 / (3 * 2300 * 9.81)) ** 0.5
    kit.box("Wall", (-0.5, 0, 0), (1, 2, 2), "STATIC")
    beam = fr.fracture(fr.block((length, 0.3, 0.3), (length / 2, 0, 0)), pieces=150, seed=seed)
    assert (fr.shown(beam, 24).points[:, 2].min() < -0.5) == breaks


def test_weaker_material_never_gives_less_damage(scene):
    pillar, broken = fr.struck_pillar(pieces=60), []
    for strength in (3e6, 3e4, 3000, 300, 3):
        pillar.velora.glue_strength = strength
        kit.go(10)
        broken.append(len(scene.velora.breaks))
    assert broken == sorted(broken)
    assert broken[0] == 0 < broken[1] < broken[-1]


def balcony(**settings):
    kit.box("Wall", (-0.5, 0, 0), (1, 2, 2), "STATIC")
    return fr.fracture(fr.block((1.5, 1, 0.2), (0.75, 0, 0)), pieces=40, **settings)


def test_a_keyed_strength_lets_go_at_its_frame(scene):
    kit.key(balcony(), "velora.glue_strength", {10: 5000, 11: 1})
    kit.go(14)
    assert 10 < min(each.frame for each in scene.velora.breaks) <= 11.5


def test_a_moving_trigger_breaks_off_what_it_passes_over(scene):
    balcony()
    zone = kit.box("Zone", (3, 0, 0), (1, 2, 2), "TRIGGER")
    zone.velora.trigger.weakening = 1
    kit.key(zone, "location", {5: (3, 0, 0), 10: (1.8, 0, 0)})
    kit.go(12)
    assert min(each.frame for each in scene.velora.breaks) > 5
    assert min(each.position[0] for each in scene.velora.breaks) > 0.7


@pytest.mark.parametrize(
    ("reinforcement", "seed", "hangs"),
    [(0, 1, False), (2, 1, False), (200, 1, True), (500, 3, True), (500, 5, True)],
)
def test_reinforcement_lets_a_cracked_slab_hang_until_it_tears(scene, reinforcement, seed, hangs):
    balcony(reinforcement=reinforcement, chips=0, seed=seed)
    zone = kit.box("Zone", (0.6, 0, 0), (0.02, 2, 2), "TRIGGER")
    zone.velora.trigger.weakening = 1
    # It leaves, or the slab would swing through it and lose all its bonds.
    kit.key(zone, "location", {2: (0.6, 0, 0), 3: (0.6, 9, 0)})
    tips = [rigid for _, rigid in fr.cache().pairs if rigid.position.x > 1.3]
    kit.go(48)
    tip = np.array([rigid.position.z for rigid in tips])
    assert tip.max() < -0.2
    assert (tip.min() > -2) == hangs
    assert not [each for each in scene.velora.problems if "broke" in each.cause]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("reinforcement", [400, 1000])
def test_reinforced_splinters_gain_no_energy_from_a_shot(reinforcement, seed):
    """The bars can hold ten thousand times a splinter's weight."""
    kit.floor()
    board = fr.block((0.5, 0.02, 0.4), (0, 0, 0.2))
    fr.fracture(board, "WOOD", 90, seed, reinforcement=reinforcement).velora.glue_strength = 600
    kit.ball("Shot", (0, -0.1, 0.28), 0.06, density=7800, initial_velocity=(0, 35, 0))
    bodies = [rigid for _, rigid in fr.cache().pairs if rigid.type == "dynamic"]

    def energy(frame):
        kit.go(frame)
        return sum(body.kinetic_energy + body.mass * 9.81 * body.position.z for body in bodies)

    start = 7800 * 4 / 3 * np.pi * 0.06**3 * 35**2 / 2
    assert max(energy(frame) for frame in range(2, 7)) < 1.01 * start


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("pattern", "size", "speed", "is_glued"),
    [
        ("CONCRETE", (1, 0.3, 0.06), 0.5, False),
        ("WOOD", (2.6, 0.15, 0.15), 0.5, False),
        ("WOOD", (2.6, 0.15, 0.15), 0.5, True),
        ("WOOD", (2.6, 0.15, 0.15), 3, True),
    ],
)
def test_an_animated_blade_snaps_a_beam_and_does_not_shatter_it(
    scene, pattern, size, speed, is_glued, seed
):
    """The blade's force on the rigid beam has no limit, but the first crack relieves it."""
    length, width, depth = size
    kit.floor()
    for x in (-0.45 * length, 0.45 * length):
        kit.box("Support", (x, 0, 1), (0.1 * length, 1.5 * width, 2), type="STATIC")
    beam = fr.fracture(fr.block(size, (0, 0, 2 + depth / 2)), pattern, 100, seed)
    beam.velora.glue_to_static = is_glued
    blade = kit.box(
        "Blade", (0, 0, 2.1 + depth + speed / 12), (0.05, 1.2 * width, 0.2), type="KINEMATIC"
    )
    blade.driver_add("delta_location", 2).driver.expression = f"(1 - frame) * {speed / 24}"
    kit.go(3 + round(24 * (depth + length / 8) / speed))
    world = fr.cache().world
    chunks = {body: {body} for body in world.bodies if body.type == "dynamic"}
    total = sum(body.mass for body in chunks)
    for bond in world.joints:
        if bond.body_b in chunks and bond.body_a in chunks:
            joined = chunks[bond.body_a] | chunks[bond.body_b]
            chunks |= dict.fromkeys(joined, joined)
    masses = sorted(
        sum(b.mass for b in each) / total for each in {*map(frozenset, chunks.values())}
    )
    assert 0.2 < masses[-1] < 0.6


@pytest.mark.parametrize("seed", range(4))
def test_a_press_does_not_shoot_the_pieces_out_like_bullets(seed):
    """It closes to a third of their size, and a squeezed rigid wedge could have any speed."""
    kit.floor()
    bpy.ops.mesh.primitive_monkey_add(size=0.3, location=(0, 0, 0.15))
    fr.fracture(bpy.context.object, "CONCRETE", 200, seed)
    bpy.ops.mesh.primitive_cylinder_add(radius=0.25, depth=0.4, location=(0, 0, 0.52))
    press = bpy.context.object
    press.velora.type = "KINEMATIC"
    press.driver_add("delta_location", 2).driver.expression = "max((1 - frame) / 24, -0.305)"
    for frame in range(2, 16):
        kit.go(frame)
        assert np.linalg.norm(fr.cache().world.velocities()[:, :3], axis=1).max() < 20


@pytest.mark.parametrize("seed", [0, 2])
def test_a_press_does_not_shoot_out_reinforced_pieces_either(seed):
    kit.floor()
    fr.fracture(fr.block(0.3, (0, 0, 0.15)), "CONCRETE", 200, seed, reinforcement=500)
    press = kit.box("Press", (0, 0, 0.52), (0.5, 0.5, 0.4), "KINEMATIC")
    press.driver_add("delta_location", 2).driver.expression = "max((1 - frame) / 24, -0.29)"
    for frame in range(2, 14):
        kit.go(frame)
        assert np.linalg.norm(fr.cache().world.velocities()[:, :3], axis=1).max() < 30


@pytest.mark.parametrize("seed", range(3))
def test_a_heap_of_rubble_falls_asleep(scene, seed):
    kit.floor()
    block = fr.fracture(fr.block(1, (0, 0, 0.51)), "CONCRETE", 300, seed)
    block.velora.glue_strength, block.velora.initial_spin = 0.1, (0, 0, 3)
    kit.go(120)
    assert fr.cache().world.sleeping().sum() > 270


@pytest.mark.parametrize("as_objects", [False, True])
@pytest.mark.parametrize("weight", [1, 0.5])
def test_the_pieces_share_a_field_in_proportion_to_their_areas(scene, weight, as_objects):
    scene.use_gravity = False
    block = fr.fracture(fr.block((1, 1, 1), (0, 0, 0)), "CONCRETE", 40)
    block.velora.direction.field_weight = weight
    if as_objects:
        bpy.ops.velora.pieces_to_objects()
    bullet.field("WIND", (0, 0, -5), strength=100)
    world = Simulation(read_timeline(scene)).world
    masses = world.masses()
    for bond in world.joints:
        world.remove(bond)
    for index, body in enumerate(world.bodies):
        body.position = (2 * index, 0, 0)
    world.step_once()
    forces = masses * world.velocities()[:, 2] / world.time
    assert masses.max() > 30 * masses.min()
    assert forces.sum() == pytest.approx(100 * weight)
    areas = masses ** (2 / 3)
    assert forces / forces.mean() == pytest.approx(areas / areas.mean(), rel=0.01)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("strength", [1.6e7, 4e7, 8e7])
def test_a_blast_of_one_frame_throws_a_wall_and_no_stronger_one_leaves_it_standing(strength, seed):
    kit.floor()
    fr.fracture(fr.block((5, 0.3, 3), (0, 0, 1.5)), "CONCRETE", 400, seed)
    field = bullet.field("FORCE", (0, 0.4, 1.5), use_max_distance=True, distance_max=1.2).field
    for frame, value in ((2, 0), (3, strength), (4, 0)):
        field.strength = value
        field.keyframe_insert("strength", frame=frame)
    kit.go(5)
    world = fr.cache().world
    assert world.masses() @ world.velocities()[:, 1] < -3 * 2300 * 5 * 0.3 * 3


@pytest.mark.parametrize("speed", [20, 90])
def test_a_hit_in_the_first_step_is_not_taken_for_an_overlap(scene, speed):
    fr.fracture(fr.block((0.4, 0.01, 0.4), (0, 0, 0)), "GLASS", pieces=80)
    kit.ball("Ball", (0, -0.06, 0), 0.04, density=7800, initial_velocity=(0, speed, 0))
    kit.go(2)
    assert scene.velora.breaks
    assert not [each for each in scene.velora.problems if "inside" in each.cause]
