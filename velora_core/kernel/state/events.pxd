# Collision and trigger events.

from libc.stdint cimport uint64_t
from velora_core.kernel.base.algebra cimport Array, Vec3

# An event mask has a bit for each phase of collisions, and then one for each phase of triggers.
cdef enum:
    ENTER, STAY, EXIT, PHASES

# Two colliders in contact, or a trigger (a) and a collider in it. The normal points from b to a.
cdef struct Touch:
    uint64_t key
    int a, b  # -1 once either is removed
    Vec3 point, normal
    double speed, impulse  # of the impact, in m/s; over the step, in N s

cdef struct Event:
    int kind  # the phase, plus PHASES for a trigger
    Touch touch

# The touches of one kind that someone listens to, before and after a step, sorted by key.
cdef cppclass TouchTracker:
    bint active  # someone listens
    bint outdated  # the listeners have changed
    Array[Touch] before, now

ctypedef Touch* TouchRef
ctypedef Array[Touch]* TouchesRef
ctypedef Event* EventRef
ctypedef TouchTracker* TouchTrackerRef
