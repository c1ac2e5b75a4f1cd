"""Thresholds of the contact solver and of adaptive substeps. h is the length of a substep."""

import cython

# A contact is a spring of this stiffness, in units of effective mass / h^2. Two passes a substep
# cannot make a stack stiffer than 2, and near that its slow modes lose their damping.
STIFFNESS: float = 1.0
# In each substep a contact loses a fraction of its impulse, which damps the island. The fraction is
# this times omega * h, for the island's natural frequency omega. With less a heavy box bounces off
# a light one; with more it sinks in.
DAMPING_PER_PHASE: float = 1.2
# The least contact damping. The spring's bias rate is proportional to it, so it must not vanish.
MIN_CONTACT_DAMPING: float = 0.01
# The greatest contact damping, and the one that a body starts with.
MAX_CONTACT_DAMPING: float = 0.5
# The most speed with which penetration is removed, in m/s for a pair size of 1 m. It scales with
# sqrt(size), as the speed of a fall does.
PUSH_OUT_SPEED: float = 0.3
# In pair sizes. A body pressed deeper into something thin and immovable is moved back, whatever the
# load.
MAX_PENETRATION: float = 0.25
# In pair sizes. An obstacle is thin, so that a body could be pressed through it, under this.
THIN_OBSTACLE: cython.int = 4
# In 1/s. A body that is deeper than MAX_PENETRATION in solid ground rises at this times the excess.
DEPENETRATION_RATE: float = 4.0
# In m/s: the cap on the speed from DEPENETRATION_RATE, so that a buried body is not thrown out.
MAX_DEPENETRATION_SPEED: float = 3.0
# The solver follows curved motion to first order only, so a wobbling coin or a ball in a drum
# sinks. This fraction of their surface speed is added to the push-out speed.
CURVED_MOTION_BIAS: float = 0.3
# A contact spring softens once the separation speed that it demands exceeds this fraction of the
# push-out speed. Otherwise an impact would store energy in the spring and bounce the load off.
SOFTENING_THRESHOLD: float = 0.25
# A contact's stiffness beyond the softening threshold, as a fraction of its stiffness below it.
SOFTENED_STIFFNESS: float = 0.1
# The softening threshold is at least this many times a body's weight, or a small body would pass it
# at rest.
MIN_SOFTENING_WEIGHTS: float = 8.0
# A point joins the block solve if its predicted gap is under this fraction of what the push-out
# speed covers in a step.
BLOCK_GAP_FRACTION: float = 0.25
# Added to the diagonal of a manifold's K, as a fraction of its first entry. Four coplanar points
# have three degrees of freedom, so K alone is singular.
BLOCK_REGULARIZATION: float = 3e-4
# In a step's last pass a gap may close in h over this. Looking a whole substep past the step would
# brake a body for a near miss.
LAST_PASS_GAP_SCALE: cython.int = 8
# A contact between bodies that were placed overlapping is skipped in this step if both already have
# this many such contacts.
MAX_INITIAL_OVERLAPS: cython.int = 32
# A friction force under this share of its load is kept as zero, before it becomes subnormal.
MIN_FRICTION_SHARE: float = 1e-12
# The compliance of an XPBD contact, as a fraction of its inverse effective mass. With none, stacks
# jitter.
XPBD_COMPLIANCE: float = 0.5
# An XPBD contact creeps this many times as far as friction can pull it back in a substep, and then
# slides.
XPBD_MAX_CREEP: float = 2.0
# XPBD removes at once up to this many times the penetration that the last substep's load explains,
# and the rest at the push-out speed.
XPBD_LOAD_HEADROOM: float = 2.0
# In s. A hit does not bounce if the force that presses the pair together would give it that speed
# in less. Under gravity that is a drop of 1.4 mm.
MIN_BOUNCE_SECONDS: float = 1 / 60
# In pair sizes a second. A slower hit never bounces: it may be the solver's own error.
MIN_BOUNCE_RATE: float = 0.01
# In m/s^2. A contact whose load would give its bodies more is a support: it holds firm against a
# blow, and does not pass it on in a wave.
MAX_RELAY_LOAD: float = 2.5
# The most by which applied forces may speed up a rebound in the rest of its step.
MAX_REBOUND_SCALE: float = 2.0
# In m. Below this pair size a world's own bounce threshold shrinks with sqrt(size), or a marble
# would not bounce.
FULL_BOUNCE_THRESHOLD_SIZE: float = 0.2
# The fewest passes of restitution, which is what a large job gets.
MIN_RESTITUTION_PASSES: cython.int = 3
# The most passes of restitution. Passing an impact on through a light body takes many.
MAX_RESTITUTION_PASSES: cython.int = 48
# In batches times passes: sets the number of restitution passes between those two limits.
RESTITUTION_BUDGET: cython.int = 512
# The most passes in one wave of an impact.
MAX_WAVE_PASSES: cython.int = 8
# A wave reflects the contacts that close at this fraction of their island's fastest, or more.
WAVE_SPEED_RATIO: float = 0.25
# In batches times passes: what all the waves of a step may take.
WAVE_BUDGET: cython.int = 4096
# In pair sizes. An island whose centre of mass sinks farther, on contacts or welds, gets more
# substeps.
MAX_SAG: float = 0.001
# The allowed sag is at least this many times that of one body resting alone, which is too small to
# see.
MIN_SAG_RATIO: float = 1.5
# In pair sizes. An island also gets more substeps if any one contact is compressed by more.
MAX_COMPRESSION: float = 0.05
# Past this many manifolds the allowed sag grows in proportion, as substeps cost more there.
SAG_SCALE_MANIFOLDS: float = 64.0
# The greatest factor by which a large island's allowed sag grows.
MAX_SAG_SCALE: float = 4.0
# An island's manifolds times its substep multiple stay under this, which bounds a step's time. But
# any island may double its substeps: the largest are the deepest, and sag the most.
MANIFOLD_BUDGET: cython.int = 32768
# The same for an island that is mostly broken pieces, whose chips may as well be crushed. A large
# one stays at the lowest level.
DEBRIS_BUDGET: cython.int = 4096
# What a joint counts for, in manifolds, in SAG_SCALE_MANIFOLDS and MANIFOLD_BUDGET.
JOINT_COST: cython.int = 1
# An island takes at most 2 to this power times the world's substeps.
MAX_SUBSTEP_LEVEL: cython.int = 6
# A multirate island has at least this substep level, and this many manifolds.
MIN_MULTIRATE_LEVEL: cython.int = 3
MIN_MULTIRATE_MANIFOLDS: cython.int = 48
# Its heaviest body has at least this many times the mass of its lightest.
MIN_MASS_CONTRAST: float = 32.0
# Its coarse contacts run at least this many levels lower.
MIN_COARSENING: cython.int = 2
# A body's demand falls by one level in this many steps. Any faster, and loaded stacks bob.
DEMAND_STEPS: cython.int = 16
# A contact demands a lower level than it had only if its error there would be under this.
DEMAND_DOWN_ERROR: float = 0.2
# An island whose coarse contacts fail more often in one step is solved at one rate.
MAX_RETRIES: cython.int = 2
# An island drops a substep level after this many steps in which the lower level would have done.
# Dropping at once would make it alternate between levels, and bob.
LEVEL_DOWN_STEPS: cython.int = 8
# A lower substep level is good enough if its error ratio is under this. Nearer 1, a tall tower
# sways.
LEVEL_DOWN_ERROR: float = 0.6
# Under this error ratio an island is far too stiff, and drops a level in two steps.
NEGLIGIBLE_ERROR: float = 0.04
# In multiples of gravity. A body that its contacts accelerate by more has had an impact.
IMPACT_ACCELERATION: float = 3.0
