"""From a body to its cluster and its piece."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Pose, Vec3, Vec6, vec6
from cython.cimports.velora_core.kernel.state.bonds import ClusterPieceRef, ClusterRef
from cython.cimports.velora_core.kernel.state.world import WorldRef


def activate_cluster_of(world: WorldRef, slot: cython.int) -> cython.void:
    if slot >= 0 and world.bonds.cluster_of[slot] >= 0:
        world.bonds.clusters[world.bonds.cluster_of[slot]].is_active = True


def add_piece_load(
    world: WorldRef, slot: cython.int, point: Vec3, force: Vec3, torque: Vec3
) -> cython.void:
    """In world axes. Does nothing unless the body is in an active cluster."""
    cluster: ClusterRef = active_cluster_of(world, slot)
    if cluster:
        piece_of(world, slot).load += in_cluster_frame(world, cluster, point, vec6(force, torque))


def in_cluster_frame(world: WorldRef, cluster: ClusterRef, point: Vec3, load: Vec6) -> Vec6:
    frame: Pose = world.bodies[cluster.pieces[0].body].pose
    torque: Vec3 = load.angular + (point - frame.apply(cluster.mass.point)).cross(load.linear)
    return vec6(frame.rotation.apply_inverse(load.linear), frame.rotation.apply_inverse(torque))


def active_cluster_of(world: WorldRef, slot: cython.int) -> ClusterRef:
    """NULL if the body is in none."""
    if slot < 0 or world.bonds.cluster_of[slot] < 0:
        return cython.NULL
    cluster: ClusterRef = world.bonds.clusters.ref(world.bonds.cluster_of[slot])
    return cluster if cluster.is_active else cython.NULL


def piece_of(world: WorldRef, slot: cython.int) -> ClusterPieceRef:
    return world.bonds.clusters[world.bonds.cluster_of[slot]].pieces.ref(world.bonds.piece_of[slot])
