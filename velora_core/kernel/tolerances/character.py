"""Thresholds of the character controller. Lengths are in half widths of the character, or skins."""

import cython

# In half widths: the gap that a character keeps from everything, so that no edge between two floor
# tiles can catch it.
SKIN: float = 0.001
# In skins. A shape this near touches the character.
TOUCH_SKINS: cython.int = 2
# In skins. A character nearer to a shape than this is moved back out to a whole skin.
DEPENETRATION_SKINS: float = 0.75
# In half widths: how much farther it casts than it moves. That holds it still in a corner of 2
# degrees or more.
LOOK_AHEAD: float = 0.03
# The most surfaces that one move in the air slides along.
SLIDE_ITERATIONS: cython.int = 8
# The most slopes, steps and walls that one move on the ground meets.
WALK_ITERATIONS: cython.int = 16
# Whatever the slope limit, a surface within 0.6 degrees of vertical is a wall.
MIN_WALKABLE_COSINE: float = 0.01
# A normal with a smaller upward part gives no support at all, and one with a larger downward part
# is an overhang.
WALL_COSINE: float = 1e-3
# In radii of the character's capsule. A wall with narrower ledges is not a stair.
MIN_TREAD: float = 0.25
# In half widths. A contact is on a face, not an edge, if the surface goes on this far downhill.
EDGE_PROBE: float = 0.05
# A character on the edge of a ledge stands if it heads onto the ledge within 73 degrees.
MOUNTING_COSINE: float = 0.3
# Touching triangles of one collider within 3.6 degrees count as one surface in finding the ground.
SAME_SURFACE_COSINE: float = 0.998
# Contacts of one pair within 8 degrees are reported as one.
SAME_CONTACT_COSINE: float = 0.99
# In half widths. Snapping to the ground may move it sideways by its own move, or at least this, so
# that it finds the foot of a steep slope.
MIN_SNAP_SIDEWAYS: float = 0.05
# In half widths: how far above a moving platform a character may be placed, and stand on it.
PLATFORM_SNAP_DISTANCE: float = 0.35
# In half widths. Deeper than this a shape reaches the capsule's axis, where GJK's normal is
# unreliable.
DEEP_PENETRATION: float = 0.98
# The most shapes that one depenetration moves out of.
PUSH_OUT_ITERATIONS: cython.int = 10
# A depenetration longer than this times the depth is not made. Planes that nearly face each other
# meet far away.
MAX_PUSH_OUT_RATIO: cython.int = 20
# How many heights a buried character tries, in looking for room above.
RISE_STEPS: cython.int = 32
# In skins: how deep a heavy dynamic body may press into a character that stands up. Contacts are
# soft, so one that leans on it always does a little.
ROOM_DYNAMIC_SKINS: cython.int = 30
# In skins: how deep an immovable shape may be in a character that stands up. It only allows for
# rounding.
ROOM_FIXED_SKINS: float = 0.01
# In half widths. A smaller dynamic body is kicked aside, and cannot carry a character.
SMALL_BODY_RADIUS: float = 0.5
# A contact whose normal is within 6 degrees of vertical has no direction to push in.
MIN_PUSH_SINE: float = 0.1
# A dynamic body whose normal is within 6 degrees of horizontal is being pushed, so it does not clip
# the velocity of a character in the air.
SIDE_CONTACT_SINE: float = 0.1
# A push is passed on through a row of this many bodies, and after that only by their contacts.
MAX_PUSH_CHAIN: cython.int = 6
# A push is passed on to a body that lies within 60 degrees of its direction.
PUSH_CHAIN_COSINE: float = 0.5
# A character presses on dynamic ground with at most this many times that ground's mass, or it would
# shoot light bodies out from under its feet.
MAX_GROUND_MASS_RATIO: float = 20.0
# A pushed body yields if, at its present acceleration for this many seconds,
YIELD_SECONDS: float = 0.5
# it reaches this share of the character's speed. One that does not yield can be stepped onto.
YIELD_SHARE: float = 0.25
# In half widths. A body that comes from farther within one step only bounces off a character.
KNOCKBACK_REACH: float = 2.0
# The most acceleration, in units of its gravity, that a lasting push gives a character. The force
# is measured while the character resists it, and so may be far more than it takes to move it.
MAX_KNOCKBACK_GRAVITIES: float = 3.0
# Knockback is braked with at least this coefficient of friction, so that it ends on any ground.
MIN_KNOCKBACK_FRICTION: float = 0.1
# A body that gives a character less than this share of its speed is left to bounce in the solver.
LIGHT_IMPACT_SHARE: float = 0.05
