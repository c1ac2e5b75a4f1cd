"""Buoyancy and water drag, summed over the blocks of a hull."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import (
    Vec3,
    Vec6,
    splat3,
    unit_axis,
    vec3,
)
from cython.cimports.velora_core.kernel.behaviors.forced_body import (
    begin_forcing,
    finish_forcing,
    implicit_load,
)
from cython.cimports.velora_core.kernel.behaviors.hull_cells import update_cells
from cython.cimports.velora_core.kernel.behaviors.media import mean_height, vertical_axis
from cython.cimports.velora_core.kernel.behaviors.spatial import (
    add_damper,
    clear_matrix,
    load_at,
    matrix_times,
    spatial_sum,
    spatial_zero,
)
from cython.cimports.velora_core.kernel.bodies.integration import velocity_at
from cython.cimports.velora_core.kernel.geometry.series import inverse_power
from cython.cimports.velora_core.kernel.state.behaviors import (
    BehaviorRef,
    BuoyancySettings,
    CellBlockRef,
    ForcedBody,
    HullCellsRef,
    ImmersionRef,
    Immersions,
    MediumSampleRef,
    SpatialMatrix,
)
from cython.cimports.velora_core.kernel.state.bodies import BodyRef
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.behaviors import SAMPLE_SPREAD


def place_hull_samples(world: WorldRef, behavior: BehaviorRef) -> cython.void:
    update_cells(world, behavior)
    behavior.samples.resize(behavior.cells.blocks.size())
    index: cython.int
    for index in range(behavior.samples.size()):
        block: CellBlockRef = behavior.cells.blocks.ref(index)
        behavior.samples[index].point = world.bodies[behavior.body].pose.apply(block.center)
        behavior.samples[index].spread = SAMPLE_SPREAD * block.radius


def apply_buoyancy(world: WorldRef, behavior: BehaviorRef, whole: float) -> cython.void:
    """`whole` is how many times its own size the body is, with all that is glued to it."""
    body: BodyRef = world.bodies.ref(behavior.body)
    settings: BuoyancySettings = behavior.buoyancy
    cells: HullCellsRef = cython.address(behavior.cells)
    volume: float = 0
    index: cython.int
    axis: cython.int
    for index in range(cells.blocks.size()):
        volume += cells.blocks[index].count * cells.blocks[index].cell_volume
    if volume == 0:
        return
    scale: float = settings.volume / volume if settings.volume > 0 else 1
    immersions: Immersions
    gravity: float = world.gravity.length()
    bobbing_term: float = 0  # (omega dt)^2 of its bobbing, times its mass
    displaced: float = 0
    for index in range(cells.blocks.size()):
        wet: ImmersionRef = immersions.add()
        _immerse(world, body, cells, index, behavior.samples.ref(index), wet)
        displaced += wet.volume
        bobbing_term += (
            behavior.samples[index].density * scale * wet.area * gravity * world.dt * world.dt
        )
    # If the bobbing frequency is too high for the step, extra damping keeps it stable.
    extra_damping: float = 2 * world.dt * bobbing_term / (bobbing_term + body.mass)
    # Slamming is quadratic drag in the vertical. Its area is the wet volume over the cube root of
    # the whole's volume.
    slam: float = 0.5 * settings.slam_coefficient / _cube_root(volume * scale * whole)

    forced: ForcedBody
    begin_forcing(world, behavior, cython.address(forced))
    damping: SpatialMatrix
    clear_matrix(cython.address(damping))
    load: Vec6 = spatial_zero()
    water_mass: float = 0
    for index in range(cells.blocks.size()):
        wet = immersions.ref(index)
        if wet.volume == 0:
            continue
        sample: MediumSampleRef = behavior.samples.ref(index)
        mass: float = sample.density * scale * wet.volume
        stiffness: float = sample.density * scale * wet.area * gravity
        arm: Vec3 = wet.center - body.center
        rise: float = (mean_height(sample, 4) - mean_height(sample, 0)) / world.dt
        flow: Vec3 = (
            sample.velocity + world.up * (rise * wet.wave_share) - velocity_at(body, wet.center)
        )
        slamming: float = mass * slam * abs(flow.dot(world.up))
        vertical: float = mass * settings.heave_damping + stiffness * extra_damping + slamming
        force: Vec3 = (world.gravity + wet.slope * (gravity * wet.wave_share)) * -mass
        force += flow * (mass * settings.linear_drag) + world.up * (vertical * flow.dot(world.up))
        load = spatial_sum(load, load_at(arm, force), 1)
        vertical += slamming + stiffness * (world.dt / 2)
        for axis in range(3):
            rate: float = mass * settings.linear_drag + vertical * world.up.at(axis)
            add_damper(cython.address(damping), load_at(arm, unit_axis(axis)), rate)
        water_mass += mass

    spin_rate: float = settings.angular_drag * water_mass / body.mass
    load.angular -= matrix_times(cython.address(forced.mass), forced.motion).angular * spin_rate
    for index in range(3, 6):
        for axis in range(3, 6):
            damping.at[index][axis] += forced.mass.at[index][axis] * spin_rate
    behavior.reading, behavior.last_force = displaced / volume, load.linear
    load = implicit_load(cython.address(forced), load, cython.address(damping), world.dt)
    finish_forcing(world, cython.address(forced), load, displaced > 0, False)


def _cube_root(value: float) -> float:
    """To full precision, unlike `cube_root` in series.py."""
    return inverse_power(1 / value, 1 / 3.0) if value < 1 else 1 / inverse_power(value, 1 / 3.0)


def _immerse(
    world: WorldRef,
    body: BodyRef,
    cells: HullCellsRef,
    index: cython.int,
    sample: MediumSampleRef,
    wet: ImmersionRef,
) -> cython.void:
    block: CellBlockRef = cells.blocks.ref(index)
    depth: float = mean_height(sample, 0) - sample.point.dot(world.up)
    # Slopes are clipped, so that a discontinuity in the surface gives no large sideways force.
    wet.slope = unit_axis(0) * (sample.heights[0] - sample.heights[1])
    wet.slope += unit_axis(3 - vertical_axis(world)) * (sample.heights[2] - sample.heights[3])
    wet.slope = (wet.slope * (0.5 / sample.spread)).max(splat3(-1)).min(splat3(1))
    relative_depth: float = max(depth, 0.0) / (8 * block.radius)
    wet.center, wet.wave_share = sample.point, 1 / (1 + relative_depth * relative_depth)
    inwards: Vec3 = body.pose.rotation.apply_inverse(wet.slope - world.up)  # the depth's gradient
    margin: float = block.radius * inwards.length()
    if sample.density == 0 or depth <= -margin:
        return
    if depth >= margin:
        # A submerged block has no waterplane. Its volume over its depth is used instead, which
        # keeps one step from throwing a tiny body clear of the surface.
        wet.volume = block.count * block.cell_volume
        wet.area = wet.volume / depth
        return
    # A cell goes from dry to wet over its own height.
    height: float = vec3(
        block.edges[0].dot(inwards), block.edges[1].dot(inwards), block.edges[2].dot(inwards)
    ).length()
    rate: Vec3 = inwards * (1 / height)
    middle: float = depth / height + 0.5
    moment: Vec3 = splat3(0)
    cell: cython.int
    for cell in range(block.first, block.first + block.count):
        share: float = cells.offsets[cell].dot(rate) + middle
        if share > 0:
            wet.area += share <= 1
            wet.volume += min(share, 1.0)
            moment += cells.offsets[cell] * min(share, 1.0)
    wet.center += body.pose.rotation.apply(moment * (1 / max(wet.volume, 1e-300)))
    wet.volume *= block.cell_volume
    wet.area *= block.cell_volume / height
