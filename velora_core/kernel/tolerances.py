"""Every tolerance of the step, with its reason.

A pair's *size* is the least width of its thinnest dynamic collider. Lengths are shares of that, so
a tile and a slab are treated alike.
"""

import cython

# Overlaps under this are shallow: the last normal is trusted, and an edge may be passed over.
SLOP: float = 0.004
# Points nearer than this become contacts even at rest, so that a nudge finds them waiting.
SPECULATIVE_MARGIN: float = 0.02
# A manifold is reused until its pair has moved this far ("contact recycling", from Box3D).
RECYCLE_DISTANCE: float = 0.004
# On a round shape a reused point lags the true one, which acts as rolling resistance.
ROUND_RECYCLE_DISTANCE: float = 0.0001
# Pairs that move farther in a step get the normal where they will meet, not that of the gap now,
# which would deflect a bullet that only flies past.
SWEPT_CONTACT_TRAVEL: float = 0.1
# The distance search ends when it can gain no more than this.
DISTANCE_PRECISION: float = 1e-8
# Overlapping shapes are pulled this far clear, where the distance search has a direction to give.
CLEARANCE: float = 1e-4
# A normal within about 0.1 degrees of a face's is that face's.
SAME_NORMAL_COSINE: float = 1 - 2e-6
# Mesh contacts within about 2 degrees of each other share a manifold, unless they are a ball's.
CLUSTER_COSINE: float = 0.9994
# Two tiles within about 0.8 degrees of each other are level.
COPLANAR_COSINE: float = 0.9999
# As a slope: how far a neighbouring triangle may rise through a contact plane at an edge.
EDGE_SLOPE: float = 0.002
# The triangles of a gentle slope are within about 32 degrees of its mean...
PATCH_COSINE: float = 0.85
# ...there are at least this many...
PATCH_MIN_TRIANGLES: cython.int = 4
# ...and the shape on it has at most this many corners, and goes no farther along it in a step.
PATCH_MAX_VERTICES: cython.int = 40
PATCH_MAX_TRAVEL: float = 0.15
# On a slope, a place that would touch after tipping this much more than foreseen is a contact.
PATCH_TILT_MARGIN: float = 0.03
# An edge that bends by less is flat.
FLAT_SINE: float = 1e-5
# Share of a collider's radius by which its box in the tree is padded, to be moved less often.
FAT_AABB_MARGIN: float = 0.15
# It also reaches this many steps farther ahead.
FAT_AABB_STEPS: float = 4.0

# A tree is rebuilt once this many colliders have been added since, as each query tries them all.
TREE_REBUILD_COUNT: cython.int = 24
# Shapes this near each other touch, for queries.
TOUCH_PRECISION: float = 1e-7
# Without pushing, a pair collides once it is this near, and until it is SLOP apart.
TOUCH_DISTANCE: float = 0.0002

# Bodies that move farther in a step are swept. Under a half, so no centre crosses a sheet.
CCD_TRAVEL: float = 0.3
# The sweep stops a body this deep. Shallower, and it would hold up bodies that the solver has met.
CCD_PENETRATION: float = 0.15
# A body pressed deeper than this into something thin and immovable is put back, whatever the load.
MAX_PENETRATION: float = 0.25

# A contact is a spring of this stiffness, in effective mass per substep squared. Two solver passes
# a substep cannot make a stack stiffer than 2; near that its slow modes lose their damping.
STIFFNESS: float = 1.0
# Each substep a contact gives up a share of its impulse, which damps the island. The share is this
# times the island's pitch. Less, and a heavy box bounces off a light one; more, and it sinks in.
DAMPING_PER_PHASE: float = 1.2
MIN_CONTACT_DAMPING: float = 0.01
MAX_CONTACT_DAMPING: float = 0.5
# In m/s for a size of 1 m, and like a fall by the root of the size: overlaps ooze apart.
PUSH_OUT_SPEED: float = 0.3
# A body that is deep in solid ground rises by this share of its depth a second, up to a speed.
DEPENETRATION_RATE: float = 4.0
MAX_DEPENETRATION_SPEED: float = 3.0
# Curved motion is followed only to first order, so a wobbling coin or a ball in a drum sinks. That
# speed is raised by this share of theirs, unless they were put down overlapping.
CURVED_MOTION_BIAS: float = 0.3
# Past this share of that speed the spring is this much weaker, so that a hard blow does not wind it
# up and throw the load back off.
SOFTENING_THRESHOLD: float = 0.25
SOFTENED_STIFFNESS: float = 0.1
# The knee is never under this many times a body's weight, which a small one at rest would pass.
MIN_SOFTENING_WEIGHTS: float = 8.0
# A contact in XPBD gives way by this share of its own response. With none, stacks tremble.
XPBD_COMPLIANCE: float = 0.5
# It creeps this many times as far as friction could pull back in a substep, before it slides.
XPBD_MAX_CREEP: float = 2.0
# XPBD undoes at once this many times the overlap that the load of the last substep would cause.
XPBD_LOAD_HEADROOM: float = 2.0
# Below this size the bounce threshold shrinks, or a marble would land dead.
FULL_BOUNCE_THRESHOLD_SIZE: float = 0.2

# An island whose centre of mass sags by more than this, on contacts or welds, gets more substeps...
MAX_SAG: float = 0.001
# ...unless that is less than this many times the sag of a lone body, which nobody can see...
MIN_SAG_RATIO: float = 1.5
# ...and so does one in which any contact is compressed by more than this.
MAX_COMPRESSION: float = 0.05
# Substeps cost more on large islands, so past this many manifolds the allowed sag grows in step,
# up to a multiple.
SAG_SCALE_MANIFOLDS: float = 64.0
MAX_SAG_SCALE: float = 4.0
# An island's manifolds times its substep multiple stay under this, which bounds a step's time.
# But any island may double its substeps: the largest are the deepest, and sag the most.
MANIFOLD_BUDGET: cython.int = 32768
# The multiple is at most 2 to this power.
MAX_SUBSTEP_LEVEL: cython.int = 6
# An island steps down a tier after this many steps in which the lower one would have done with
# room to spare. Stepping down at once would make it breathe.
LEVEL_DOWN_STEPS: cython.int = 8
LEVEL_DOWN_ERROR: float = 0.6
# A body took a blow if its contacts pushed it this many times as hard as gravity.
IMPACT_ACCELERATION: float = 3.0

# A joint's size is how far its smaller body reaches from the centre of mass, up to this.
MAX_JOINT_SIZE: float = 1.0
# An island gets more substeps if a joint opens by this share of its size, or by this angle...
MAX_JOINT_STRETCH: float = 0.004
MAX_JOINT_BEND: float = 0.01
# ...if its centre of mass droops by this share, as all its joints bend...
MAX_JOINT_SAG: float = 0.004
# ...if a limb turns by more than this in a substep...
MAX_ROTATION_PER_SUBSTEP: float = 0.25
# ...or if a taut link would quiver by more than this many radians of phase in one. At 2 it bursts.
MAX_PHASE_PER_SUBSTEP: float = 1.0
# A joint may keep this many times its allowed gap from lower tiers, while it is under load.
MAX_SLACK: float = 1.5
# New joints start at this tier, so that a heavy load has not dropped before it is noticed.
NEW_JOINT_LEVEL: cython.int = 3
# A joint that is out of place closes at the push-out speed, plus this share of its gap a second.
CLOSING_RATE: float = 10.0
# Glue yields at its strength, and breaks once it has opened this many times as far as a joint may.
# If it broke at once, every small face would, as load is shared out by mass and not by area.
GLUE_BREAK_OPENING: float = 2.5
# A welded structure sways far more slowly than it rings under its weight, and so leaks less.
WELD_DAMPING_SCALE: float = 0.2
# What a joint costs, in manifolds.
JOINT_COST: cython.int = 1
# A drive is no stiffer than this, in its own mass per substep, which is rigid in single precision.
RIGID: float = 1e7
# A limit this far away, or a gain or a force this large, is none.
UNLIMITED: float = 1e12
UNBOUNDED: float = 1e19

# A body may sleep once it has stayed this near one pose, in radii (up to a metre) and in radians,
# for this long. Any looser, and a slab freezes on its edge as it starts to topple.
REST_DISTANCE: float = 0.0007
REST_SECONDS: float = 0.5
# Or this near for this long, which a body that is gathering speed cannot do but a tremor can.
JITTER_DISTANCE: float = 0.01
JITTER_SECONDS: float = 3.0
# A body that touches nothing may stray only this share of those.
FREE_BODY_SLEEP_SCALE: float = 0.01

# A body's floor lets it sink this far if scenery is under it, so that a real floor at the same
# height takes the weight, and gives friction.
FLOOR_MARGIN: float = 0.1
NO_FLOOR: float = -1e300

# A walker keeps this share of its half width from everything, so that no seam can catch it.
SKIN: float = 0.001
# It looks this much farther than it moves, which holds it still in a corner of 2 degrees or more.
LOOK_AHEAD: float = 0.03
# In a walker's radii. A wall with ledges narrower than this is no stair.
MIN_TREAD: float = 0.25
# In its half widths: how far above a moving platform a walker may be put down, and be on it.
PLATFORM_SNAP_DISTANCE: float = 0.35
# A shove is passed on through a row of this many bodies, and only through contacts after that.
MAX_PUSH_CHAIN: cython.int = 6
# A walker bears on loose ground with at most this many times that ground's mass, or it would squirt
# pebbles out from under its feet.
MAX_GROUND_MASS_RATIO: float = 20.0

# A step takes on at most this many pairs of nearby colliders, and this many more for each collider.
MAX_PAIRS: cython.int = 3000000
MAX_PAIRS_PER_COLLIDER: cython.int = 32
# Two bodies that were put down overlapping wait their turn if each has this many such contacts.
MAX_INITIAL_OVERLAPS: cython.int = 32

# Speeds are capped, so that single precision cannot overflow.
MAX_SPEED: float = 1e7
MAX_ANGULAR_SPEED: float = 1e4

# Islands are bundled into jobs of about this many manifolds, whose batches stay in a core's cache.
JOB_COST: cython.int = 384
# An island of more than this many is cut into parts that have no more. It must be a job of its
# own, so this is never under JOB_COST.
PARTITION_COST: cython.int = 800
# In both of those, a joint takes the room of this many manifolds.
JOINT_CACHE_COST: cython.int = 2
# More batches than this do not stay in a core's cache between passes.
CACHED_BATCHES: cython.int = 256
# Links are dealt out to the workers anew at least this often.
WORK_ORDER_STEPS: cython.int = 16
# The least of each that is worth handing to another thread.
BATCH_GRAIN: cython.int = 6
BODY_GRAIN: cython.int = 48
PAIR_GRAIN: cython.int = 32
SEARCH_GRAIN: cython.int = 8
