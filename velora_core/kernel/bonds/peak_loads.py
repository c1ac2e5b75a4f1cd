"""Estimates the peak of a cluster's loads in a step, of which the solver gives only the mean."""

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.velora_core.kernel.bonds.equilibrium import impedance_of, youngs_modulus
from cython.cimports.velora_core.kernel.bonds.stress import breaking_force, glue_scale_of
from cython.cimports.velora_core.kernel.geometry.series import cube_root
from cython.cimports.velora_core.kernel.state.bonds import BlowsRef, BondRef, ClusterRef
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.bonds import (
    BENDING_FACTOR,
    FAST_BLOW,
    IMPACT_RATE,
    MAX_BOOST,
    MAX_IMPACT_SPEED,
    STRAIN_ENERGY_SHARE,
)


def impact_gain(world: WorldRef, cluster: ClusterRef) -> float:
    """The factor from the mean load of a step to its peak, for the motion that was solved for.

    The peak stores a share of the impact's energy as strain, as in the textbook impact factor.
    """
    stored: float = 0.5 * cluster.network.energy / youngs_modulus(world, cluster)
    by_energy: float = sqrt(_strain_energy(cluster) / max(stored, 1e-300))
    by_energy = min(by_energy * cluster.remaining, _max_gain(world, cluster))
    return max(by_energy, min(1.0, IMPACT_RATE * world.dt))


def peak_force_ratio(world: WorldRef, cluster: ClusterRef, mean_force: float) -> float:
    """An estimate of `impact_gain` before any solve, from the stiffness of one piece."""
    stiffness: float = youngs_modulus(world, cluster) * cluster.pieces[0].size
    peak: float = sqrt(2 * _strain_energy(cluster) * stiffness)
    return max(1.0, min(peak / max(mean_force, 1e-300), _max_gain(world, cluster)))


def fast_blow_boost(world: WorldRef, cluster: ClusterRef) -> float:
    return max(1.0, min(cluster.blows.striker_speed / (FAST_BLOW * world.meter), MAX_BOOST))


def applied_share(world: WorldRef, cluster: ClusterRef) -> float:
    """The share of the forces on it that come from fields and scripts. No crack relieves those."""
    blows: BlowsRef = cython.address(cluster.blows)
    reactions: float = blows.total_impulse / world.dt + blows.joint_force
    return blows.applied_force / max(blows.applied_force + reactions, 1e-300)


def overload_limit(world: WorldRef, cluster: ClusterRef) -> float:
    """The greatest overload that the step's loads can cause before the first cracks relieve it.

    A contact force is a reaction, and between rigid bodies it has no limit: a slab under a slow
    press would have all its bonds overloaded at once. In an elastic solid, a change of velocity v
    gives a stress of only density * sound speed * v. Weight and applied forces add theirs.
    """
    blows: BlowsRef = cython.address(cluster.blows)
    # The energy is half of impulse times closing speed, and supports take as much impulse again.
    closing: float = 4 * blows.energy / max(blows.total_impulse, 1e-300)
    speed: float = max(closing, blows.striker_speed, blows.change_of_speed)
    speed *= fast_blow_boost(world, cluster)
    weight: float = cluster.mass.stiffness * world.gravity.length()
    force: float = weight + blows.applied_force + blows.joint_force
    bending: float = BENDING_FACTOR * force * cluster.radius / cluster.volume
    stress: float = impedance_of(world, cluster) * speed + bending
    return stress * _mean_inverse_strength(cluster) / min(cluster.toughness, 1.0)


def _mean_inverse_strength(cluster: ClusterRef) -> float:
    total: float = 0
    index: cython.int
    for index in range(cluster.bonds.size()):
        bond: BondRef = cluster.bonds.ref(index)
        total += bond.area / max(breaking_force(bond, glue_scale_of(cluster, bond)), 1e-30)
    return total / cluster.bonds.size()


def _strain_energy(cluster: ClusterRef) -> float:
    return STRAIN_ENERGY_SHARE / cluster.toughness * cluster.blows.energy


def _max_gain(world: WorldRef, cluster: ClusterRef) -> float:
    size: float = cube_root(cluster.volume / cluster.pieces.size())
    return world.dt * MAX_IMPACT_SPEED * world.meter / (size * sqrt(cluster.toughness))
