"""Tuning for caches and threads. What decides the physics is in `kernel/tolerances/`.

The first six set the order in which constraints are solved, or how ties are broken. Changing them
changes the bits of a result, though never with the number of threads. The rest change only speed.
"""

import cython

# In manifolds. Small islands are bundled into jobs of about this size, whose batches stay in a
# core's cache.
JOB_COST: cython.int = 384
# In manifolds. A larger island is split into leaves no larger. It must be a job of its own, so this
# is never under JOB_COST.
PARTITION_COST: cython.int = 800
# What a joint counts for in JOB_COST and PARTITION_COST, in manifolds.
JOINT_CACHE_COST: cython.int = 2
# A cluster's network is divided into at most MAX_PARTS parts, of at least PART_NODES nodes each.
PART_NODES: cython.int = 768
MAX_PARTS: cython.int = 8
# A support search tries every vertex of a hull that has no more, and climbs a larger one's edges.
MAX_SCANNED_VERTICES: cython.int = 128
# More contact batches than this do not stay in a core's cache between passes, and are prefetched.
CACHED_BATCHES: cython.int = 256
# A hull with no more vertices is prefetched whole before its contacts are found.
PREFETCHED_VERTICES: cython.int = 32
# This many pairs that need new manifolds are gathered, so that their hulls can be prefetched.
REBUILD_BATCH: cython.int = 32
# Pairs are assigned to workers again after this many steps.
WORK_ORDER_STEPS: cython.int = 16
# The fewest batches, bodies, pairs and tree searches that are worth handing to another thread.
BATCH_GRAIN: cython.int = 6
BODY_GRAIN: cython.int = 48
PAIR_GRAIN: cython.int = 32
SEARCH_GRAIN: cython.int = 8
# The same for clusters and bonds, and for a loop that only copies a field or two of each item.
CLUSTER_GRAIN: cython.int = 8
BOND_GRAIN: cython.int = 512
COPY_GRAIN: cython.int = 2048
# All the workers find one cluster's stresses together if it has this share of the active bonds.
SHARED_CLUSTER: float = 0.7
# In collider radii: the margin of a fat AABB, so that it is moved in the tree less often.
FAT_AABB_MARGIN: float = 0.15
# A fat AABB also covers this many steps of the collider's present motion.
FAT_AABB_STEPS: float = 4.0
# A broad-phase tree is rebuilt once this many colliders have been added, as each query tests those
# one by one.
TREE_REBUILD_COUNT: cython.int = 24
# The most items in a leaf of a BVH.
BVH_LEAF_ITEMS: cython.int = 4
# A glued cluster tests each of its colliders against at most this many, without a tree.
MAX_SWEEP_CANDIDATES: cython.int = 200
