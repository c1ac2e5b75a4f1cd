"""Thresholds of joints. A joint's size is the reach of its smaller body from the centre of mass."""

import cython

# In m: the cap on a joint's size, so that a huge body's joint does not open visibly.
MAX_JOINT_SIZE: float = 1.0
# In joint sizes. An island gets more substeps if a joint opens farther.
MAX_JOINT_STRETCH: float = 0.004
# In joint sizes: the least `max_gap`. Any less is rounding error.
MIN_JOINT_GAP: float = 1e-5
# In radians. An island gets more substeps if a locked or limited angle gives by more.
MAX_JOINT_BEND: float = 0.01
# In joint sizes. An island gets more substeps if its centre of mass sinks farther as its joints
# bend.
MAX_JOINT_SAG: float = 0.004
# In radians. An island gets more substeps if a jointed body turns by more in one.
MAX_ROTATION_PER_SUBSTEP: float = 0.25
# Largest omega * h for the transverse mode of a joint under tension. Unstable at 2.
MAX_PHASE_PER_SUBSTEP: float = 1.0
# In allowed gaps: how much of a gap that opened at a lower substep level a loaded joint may keep.
MAX_SLACK: float = 1.5
# The substep level at which new joints start, so that a heavy load does not drop before it is
# measured.
NEW_JOINT_LEVEL: cython.int = 3
# In 1/s. A displaced joint closes at the push-out speed plus this times its gap.
CLOSING_RATE: float = 10.0
# In 1/s: the same for a strained joint. It may be able to close only by opening another, and a
# mechanism whose joints do that in turn shakes at a multiple of their closing speed.
STRAINED_CLOSING_RATE: float = 0.5
# A joint is strained if its load at the end of the last step was over this fraction of its yield
# load.
STRAINED_RATIO: float = 0.1
# An XPBD joint's headroom counts its load up to this fraction of the yield load.
XPBD_YIELD_RATIO: float = 0.75
# A spring whose target is past a limit may use this fraction of the limit's allowed gap, at the
# highest substep level.
SPRING_LIMIT_FRACTION: float = 0.25
# The floor on cos(swing / 2) in the twist's Jacobian, which is singular at a swing of 180 degrees.
MIN_SWING_COSINE: float = 0.1
# In radians: the cap on the correction for the curvature of a cone limit's rim, which is only first
# order.
MAX_CONE_BEND: float = 0.125
# Largest (omega * h)^2 at which a jointed body gets its gyroscopic term. The explicit rule diverges
# at high speeds.
MAX_GYROSCOPIC_PHASE_SQUARED: float = 0.25
# Scales the contact damping for welds. A welded structure sways far more slowly than it vibrates
# under its weight.
WELD_DAMPING_SCALE: float = 0.2
# The cap on a drive's stiffness and damping, in units of its effective mass and the substep. It is
# rigid in single precision.
RIGID: float = 1e7
# Joints yield at this many times the applied forces on their island, gravity included. That leaves
# room for the leverage of a taut bridge or a crane.
YIELD_PER_APPLIED_FORCE: float = 200.0
# Added to that: this many times the force that would stop the whole island in one step.
YIELD_PER_MOMENTUM: float = 4.0
# And this many times the strongest joint's own load, which leaves room for a reduction gear.
YIELD_PER_JOINT_LOAD: float = 32.0
# In island sizes: the arm that turns the yield force into the yield torque.
YIELD_ARM: float = 0.25
# In joint sizes. An island under animation is torn if a joint has opened farther.
TORN_GAP: float = 0.02
# Scales the yield load of a torn island, whose levers would else fling its parts about.
TORN_YIELD_SCALE: float = 0.2
# An XPBD island that needs more substeps is solved again as torn, if its motion changed by more
# than this fraction of what the yield load gives in a step.
BURST_FRACTION: float = 0.05
# A motor of unlimited force stalls at this fraction of the yield load, before it opens its joint.
MOTOR_STALL_FRACTION: float = 0.125
# A joint also yields at the load at which its transverse mode has this omega * h.
YIELD_PHASE: float = 1.2
# In radians a step. A breakable joint in debris breaks if one of its bodies turns by more. Their
# contacts keep their levers for the step, and would add energy.
MAX_DEBRIS_TURN: float = 3.0
# Each pass takes this fraction off the impulse beyond the yield load.
YIELD_FRACTION: float = 0.5
# A component under this share of its arm, rotation or inertia is rounding error, and is taken as
# zero. In a planar mechanism the products of such errors would be subnormal, and slow.
ROUNDING_SHARE: float = 1e-10
# In m or radians. A limit this far away is no limit.
UNLIMITED: float = 1e12
# A gain or a force this large is infinite. Its square still fits in single precision.
UNBOUNDED: float = 1e19
# In radians. Swing angles are singular at pi, so an axis whose range exceeds this is made the twist
# axis, which can count whole turns.
MAX_SWING: float = 2.6
# A cone with a smaller half angle, or a smaller ratio of its two half angles, becomes a separate
# limit on each axis. The normal of its ellipse would change too fast for the solver.
MIN_CONE_ANGLE: float = 1e-3
MIN_CONE_ASPECT: float = 0.05
# In m. Faces that were placed flush can penetrate by this much through rounding alone.
OVERLAP_TOLERANCE: float = 1e-5
