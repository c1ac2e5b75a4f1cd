"""Thresholds of contacts that turn within a step."""

import cython

# In radians. An island takes several collision steps in a step if a contact would turn by more. A
# ball leaves a bat in a direction that is wrong by up to this angle.
MAX_TURN: float = 0.1
# In radians. The largest omega * dt for a link that one pair of colliders pulls on. A link's load
# is shared by up to eight pairs, so its own omega is up to three times as high.
MAX_TENSION_PHASE: float = 0.3
# In pair sizes: how far a pair that is about to bounce may close in a collision step.
MAX_BOUNCE_TRAVEL: float = 1.0
# Scales the turn of a body with no joints. Its contacts need only the second-order correction to
# hold, which it does for twice MAX_TURN.
FREE_TURN_WEIGHT: float = 0.5
# The share of a spin about a round shape's own axis that counts as turning. That moves no contact,
# but the shape nutates at a like rate.
AXIAL_SPIN_WEIGHT: float = 0.5
# A body that travels d along a surface tumbles by up to this times d over its bounding radius.
TUMBLING_SHARE: float = 2.0
# A hull of at most this many vertices cannot roll smoothly.
COARSE_HULL: cython.int = 32
# The squared sine of the least tilt at which a rim has one lowest point. A flatter cap rests on
# several.
MIN_RIM_SINE_SQUARED: float = 1e-5
# Facets within about 6 degrees of each other stand for one smooth surface.
FINE_FACET_COSINE: float = 0.995
# A facet is met gently at less than the speed that gravity gives in this many substeps.
FINE_FACET_SUBSTEPS: float = 2.0
# The least substep level of a small island in which a round shape runs onto such a facet.
FINE_FACET_LEVEL: cython.int = 2
# In manifolds times collision steps: what any island may spend.
COLLISION_STEP_BUDGET: cython.int = 128
# Added to that budget for each collision step that a pair needs. So a gear train gets its steps,
# but one spinning pebble does not slow a whole pile.
BUDGET_PER_TURNING_PAIR: cython.int = 8
# With compound bodies, an island's manifolds count against that budget up to this many a body.
MANIFOLDS_PER_BODY: cython.int = 8
# In pair sizes. A contact whose path leaves its tangent by less in a step is solved as if straight.
MIN_PATH_DEVIATION: float = 1e-5
# In radians. A contact that turns by more in a collision step gets no second-order correction,
# which would not converge.
MAX_FOLLOWED_TURN: float = 0.5
# A sine. An edge or a face that is within this of the contact plane lies in it.
FLAT_FEATURE_SINE: float = 0.005
# A sine. A many-cornered face that is tilted by less lies flat, and does not roll round its rim.
MIN_ROLLING_TILT: float = 5e-4
# In pair sizes: the radius of curvature that stands for a straight line.
STRAIGHT_RADIUS: float = 1e3
# A body gets its gyroscopic term in every substep if that changes its angular velocity by more than
# this fraction in a step.
MIN_GYROSCOPIC_CHANGE: float = 1e-4
# In radians: just under half a turn. A smaller rotation can be told from its two end poses.
MAX_UNAMBIGUOUS_TURN: float = 3.0
