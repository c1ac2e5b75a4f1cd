# The position constraints that make room for growing bodies: see behaviors/growth.py. All scratch.

from velora_core.kernel.base.algebra cimport Array, Doubles, Ints, Vec3, Vec6

# A contact point, or one side of a joint's limit. Index 0 is the first body's, and 1 the second's.
cdef struct GrowthConstraint:
    int bodies[2]  # the number of bodies stands for the world
    Vec3 normal  # from the first to the second, or zero for an angle
    Vec3 moments[2]  # arm x normal, or the axis of an angle
    double penetration  # how far the bodies must part; negative for a gap
    Vec6 responses[2]  # the move for a unit push
    double push  # accumulated over the passes

cdef cppclass Growth:
    Array[GrowthConstraint] constraints
    Array[Vec6] moves  # a translation and a rotation vector for each body, and then for the world
    # A cluster that grows and has no anchor makes its leader's move, and does not turn.
    Ints movers  # by body: the one whose move it makes
    Doubles cluster_masses  # by body, and for the world: 0 unless it leads such a cluster

# How a projection weighs the bodies.
cdef enum:
    BY_MASS, EQUALLY, WALLS_ONLY

ctypedef GrowthConstraint* GrowthConstraintRef
ctypedef Growth* GrowthRef
