"""Thresholds of the stress in glue, and of how it breaks."""

import cython

# The material

# The friction coefficient of masonry on mortar: pressure adds this much to the shear strength.
GLUE_FRICTION: float = 0.6
# In piece sizes, and in radians. A bond whose two frames lie farther apart is broken, as when one
# of its bodies was placed elsewhere, or two anchors draw apart.
MAX_BOND_GAP: float = 0.02
# In sides of its face: the least length of the material that a bond stands for.
MIN_BOND_LENGTH: float = 0.25
# In m/s: the speed of sound in glued matter, which gives its natural frequencies. It is between
# 1,500 and 5,000 for masonry, concrete, wood, glass and steel.
SOUND_SPEED: float = 2000.0

# Impacts and pushes

# In 1/s. An impulse acts as a force for 1 / this long, unless the energy of its impact or the
# cluster's inertia say otherwise. So damage does not grow with the step rate.
IMPACT_RATE: float = 120.0
# In m/s. An impact lasts at least a piece's size divided by this.
MAX_IMPACT_SPEED: float = 200.0
# The share of an impact's energy that becomes elastic strain at once. The rest goes into the other
# body and into crushing.
STRAIN_ENERGY_SHARE: float = 0.05
# The least share of a sudden load that the bonds take up in one step.
MIN_RESPONSE: float = 0.1
# In m/s. The energy of a smaller change of velocity is not traced through other bodies.
MIN_BLOW_SPEED: float = 0.3
# In m/s. A faster blow breaks what it touches before the rest can bend. The stress right around it
# is raised in proportion to its speed, by at most MAX_BOOST.
FAST_BLOW: float = 5.0
MAX_BOOST: float = 5.0
# The overload that a load reaches however slowly it grows, so that a crack runs on within a step.
SLOW_OVERLOAD: float = 4.0
# A force gives a slender object at most about this many times force * radius / volume in stress.
BENDING_FACTOR: float = 10.0
# The share of a wedge's forces that a crack feels in their own directions.
WEDGE_SHARE: float = 0.05
# In piece sizes: the depth at which a kinematic body presses on an anchored piece with the piece's
# capacity. The force grows with the square of the depth.
PUSH_DEPTH: float = 0.02
# In m/s. A kinematic body that closes on an anchored piece more slowly only slides past it.
MIN_PUSH_SPEED: float = 1e-4

# When the stress is solved for, and over what range

# A cluster is left alone while its loads differ from those that its bonds carry by less than this
# share of their sum.
SETTLED_CHANGE: float = 0.005
# A change of load is sudden, and is solved for in its own step, if it passes this share of the sum
# of the loads, or on some piece this share of its capacity. Others wait for up to GRADUAL_STEPS.
SUDDEN_CHANGE: float = 0.5
SUDDEN_PIECE_LOAD: float = 0.05
GRADUAL_STEPS: cython.int = 4
# The share of the sum of the loads that is rounding error, since bonds keep theirs as floats.
LOAD_NOISE: float = 1e-6
# A sudden load that leaves every bond under this overload is taken up whole, which saves solves.
HARMLESS_OVERLOAD: float = 0.25
# Once a piece's load passes this share of its capacity, the stress around it is solved for first.
LOCAL_PIECE_LOAD: float = 1.0
# In the first such solve the mass term is this share of the struck pieces' stiffness. In each of
# the LOCAL_STAGES it is RANGE_STEP times smaller than in the last, so the stress reaches farther.
FIRST_LOCAL_SHIFT: float = 0.03
RANGE_STEP: float = 30.0
LOCAL_STAGES: cython.int = 2
# A lesser overload near a hit is left to the stress of the whole, which may snap first.
LOCAL_OVERLOAD: float = 2.5
# A hit that overloads a bond by more than this will surely go on. All the pieces in its path are
# then loaded at once, and not one after another.
SURE_OVERLOAD: float = 4.0

# The solve

# Relative errors in the energy norm: of a first solution, and of one that comes near breaking,
# which is above NEAR_OVERLOAD.
ROUGH_ERROR: float = 0.2
FINE_ERROR: float = 0.03
NEAR_OVERLOAD: float = 0.4
# The most iterations of one solve.
MAX_ITERATIONS: cython.int = 40
# The same for a cracked cluster, near a hit and as a whole. Its loads are mostly noise.
CRACKED_LOCAL_ITERATIONS: cython.int = 4
CRACKED_ITERATIONS: cython.int = 8
# A residual whose energy is under this share of the solution's is single-precision rounding error.
ROUNDING_ENERGY: float = 1e-6
# Two tiny bonds make a hinge, which would be singular within rounding. The preconditioner gives it
# this share of the stiffness of its other axes.
MIN_HINGE_STIFFNESS: float = 1e-6
# Multigrid. Nodes are grouped over links of at least this share of their strongest. Rigid groups
# are too stiff, so the links between them are scaled.
STRONG_LINK: float = 0.25
COARSE_STIFFNESS: float = 0.65

# Cracking

# A round of cracking breaks the bonds whose overload passes the square root of the greatest, or
# passes this. So a slight overload makes one crack, and a great one many.
MAX_BREAK_THRESHOLD: float = 20.0
# How many times that threshold is raised, when an impact lacks the energy for all those bonds.
THRESHOLD_ATTEMPTS: cython.int = 5
# If it lacks the energy for any, the greatest overload is brought down to this.
EASED_OVERLOAD: float = 0.9
# A break takes the work of its bond's strength over this share of its face's width. That is far
# more than the energy of one clean crack, since a piece stands for many, and for their friction.
CRACK_OPENING: float = 0.02
# A cluster has this many rounds in a step, divided by its number of bonds, within these limits.
ROUND_BUDGET: cython.int = 30000
MIN_ROUNDS: cython.int = 2
MAX_ROUNDS: cython.int = 16
# Cracking stops for this step once this share of the loads has left with loose pieces.
RELIEVING_SHARE: float = 0.6
# Loose pieces pass all their load on if this share of their cross-section is in their way.
BLOCKING_AREA: float = 0.5
# In pair sizes. Near a hit, the faces of a crack crumble by this much for each unit of overload, up
# to the limit, and so may overlap. Perfectly rigid pieces would jam, and split all that is around
# them. Any other crack gives the least, which only marks its pieces as debris.
MIN_CRUMBLING: float = 1e-6
CRUMBLING: float = 0.03
MAX_CRUMBLING: float = 0.1
# In m/s. A bond weaker than the stress of a blow at this speed crumbles as if it had that strength.
CRUMBLING_SPEED: float = 0.05
# In piece radii: the overlap that every crack allows. Cracked masonry sinks by this much in each
# course.
CRACK_WIDTH: float = 0.002
# In piece radii. A thinner piece is a shard.
SHARD_THICKNESS: float = 0.2
# The same overlap for shards, and its limit in pair sizes. With less, those of a cracked pane often
# stand in their frame as an arch.
SHARD_CRACK_WIDTH: float = 0.008
MAX_SHARD_CRACK: float = 0.2
# In 1/s: how fast two pieces that move together lose the overlap that they are allowed and have not
# used. It must be gone before gravity makes them fall into it.
WITHDRAWAL_RATE: float = 120.0
# In m/s: how fast a squeezed piece may leave, beyond what a hit would give it. The elastic energy
# of concrete at its crushing stress gives about this speed.
MAX_EJECTION_SPEED: float = 10.0

# Loose pieces that fit exactly

# In m/s. A hit that would change a piece's velocity by more opens the cracks around it.
CRACK_OPENING_SPEED: float = 1.0
# Two faces are oblique if the sine times the cosine of their angle is more: from 6 to 84 degrees.
OBLIQUE_PRODUCT: float = 0.1
# A piece is wedged if this many of the faces that it shares are oblique to the one before. A crate
# in a stack has none, and a stone in an arch has one.
MIN_OBLIQUE_FITS: cython.int = 2

# Giving momentum back

# Momentum is given back once the pieces that came off bore this share of the loads.
YIELDING_SHARE: float = 0.03
# Momentum is given back through this many contacts in a row, each with at least this share of the
# greatest impulse on the cluster.
RETURN_DEPTH: cython.int = 4
RETURN_IMPULSE_SHARE: float = 0.02
# In piece sizes. A step is taken again if a break held a body back by more than this. That happens
# at most MAX_REPEATS times in a step, and REPEAT_BUDGET divided by the number of awake bodies.
MAX_LOST_TRAVEL: float = 0.2
MAX_REPEATS: cython.int = 3
REPEAT_BUDGET: cython.int = 2000
