"""Thresholds of integration, sleeping and floors."""

import cython

# In m/s. Speeds are clamped so that single precision cannot overflow.
MAX_SPEED: float = 1e7
# In rad/s: the clamp on angular speeds, so that single precision cannot overflow.
MAX_ANGULAR_SPEED: float = 1e4
# In m/s and rad/s. The solver starts from zero in place of less. Motion that dies away would else
# reach subnormal numbers, on which some processors are many times slower.
MIN_SPEED: float = 1e-12
# The gyroscopic term is integrated in this many intervals for each radian turned, which keeps its
# iteration convergent.
GYROSCOPIC_INTERVALS_PER_RADIAN: cython.int = 4
# The most such intervals in a step, which bounds the time that a fast spin takes.
MAX_GYROSCOPIC_INTERVALS: float = 4096.0
# Limit of the fixed-point iteration in each interval.
GYROSCOPIC_ITERATIONS: cython.int = 16
# In body radii, and in radians. A body may sleep once it has stayed this near one pose for
# REST_SECONDS. Any looser, and a slab freezes on its edge as it starts to topple.
REST_DISTANCE: float = 0.0007
REST_SECONDS: float = 0.5
# A body may also sleep after JITTER_SECONDS within this looser distance, which a jittering body can
# do and an accelerating one cannot.
JITTER_DISTANCE: float = 0.01
JITTER_SECONDS: float = 3.0
# For a small body that distance grows with the mean radius in its island, by at most this factor.
MAX_JITTER_SCALE: float = 10.0
# In m/s^2: a load of about 100 times a body's weight. Such a body moves with what presses on it,
# and else only jitters by the solver's error, as a coin under a stack of crates does.
CLAMPING_LOAD: float = 1000.0
# Stands for both sleep distances of a body under such a load.
CLAMPED_DISTANCE: float = 0.1
# In 1/s: the drag on a body of a heap while it turns back within JITTER_DISTANCE.
RETURN_DRAG: float = 30.0
# An island of this many bodies is a heap.
HEAP_BODIES: cython.int = 8
# This many broken pieces on the ground are rubble. Some of so many always rock or creep, as a
# crushed chip does, and would keep the rest awake for ever.
RUBBLE_BODIES: cython.int = 64
# Stands for REST_DISTANCE in rubble. In m it has a limit, since a large piece topples slowly.
RUBBLE_REST_DISTANCE: float = 0.03
MAX_RUBBLE_CREEP: float = 0.005
# Rubble may sleep while this share of its mass still moves, at under CREEP_SPEED in m/s.
MAX_CREEPING_SHARE: float = 0.03
CREEP_SPEED: float = 0.05
# In m: the cap on the radius in both sleep tests, so that a large body does not freeze while
# visibly moving.
MAX_SLEEP_RADIUS: float = 1.0
# Scales both sleep distances for a body that touches nothing. It has no solver jitter, so its
# motion is real.
FREE_BODY_SLEEP_SCALE: float = 0.01
# The floor height of a body that has none.
NO_FLOOR: float = -1e300
# In collider thicknesses. A body with immovable support may sink this far below its floor, so that
# real ground at the same height takes the weight and gives friction.
FLOOR_MARGIN: float = 0.1
# A contact supports a body, for FLOOR_MARGIN, if its normal is within 60 degrees of up.
SUPPORT_COSINE: float = 0.5
# The least principal moment of a body, as a fraction of the trace of its inertia. A wire's moment
# about its length is smaller, and in single precision its inverse would swamp the other two. This
# is reached at a slenderness of about 1:200.
MIN_MOMENT_FRACTION: float = 2.5e-5
