"""Thresholds of keyframes, characters' input, fields, buoyancy, foils, vehicles and growth."""

import cython

# In s: times that differ by less are the same.
TIME_EPSILON: float = 1e-9
# In s: the time since something that has not happened.
NEVER: float = 1e9
# In radians. A loop ends as it began if it has turned by less: a full turn in single precision has.
SAME_ROTATION: float = 1e-4
# A character's input points uphill if the cosine of its angle to that direction is above this.
UPHILL_COSINE: float = 0.3
# On ground of less friction than this, a character's acceleration falls with the friction squared,
FULL_GRIP_FRICTION: float = 0.3
# to no less than this share. At the default tuning that is 1 m/s^2, about that of shoes on ice.
MIN_GRIP: float = 0.025
# A body can be picked up if it is within 45 degrees to either side of the character's heading.
PICK_UP_COSINE: float = 0.7
# In radii of the character: the distance from its eye to the bounding sphere of what it carries.
HOLD_DISTANCE: float = 1.75
# A carried body is below the line of sight by this share of its distance, to leave the view free.
HOLD_DROP: float = 0.45
# In radians. A carried body follows the view no farther up or down, so it stays clear of the feet.
MAX_CARRY_PITCH: float = 0.6
# In 1/s: the rate at which a carried body approaches its place.
HOLD_RATE: float = 25.0
# The most that a carried body is accelerated: in heights of the character per s^2,
HOLD_ACCELERATION: float = 50.0
# and as a force beside its weight, in multiples of the character's strength.
HOLD_STRENGTH: float = 2.0
# In heights of the character: the distance over which its strength speeds up a throw.
THROW_STROKE: float = 0.5
# In rad/s: the natural frequency of the Follow spring at a strength of 1.
FULL_FOLLOW: float = 60.0
# A sleeping body wakes when the push of the fields has changed by this fraction of its weight,
FIELD_WAKING_CHANGE: float = 0.01
# or when it exceeds this fraction, which is the most that the default friction can resist.
FIELD_WAKING_PUSH: float = 0.5
# In random values a second: the frequency of a field's noise.
GUST_RATE: float = 4.0
# A body that water, air or wheels hold up sleeps after this many seconds
FORCED_REST_SECONDS: float = 1.0
# below this speed, in radii of gyration (at most 1 m) a second.
FORCED_REST_SPEED: float = 1e-3
# In s. If it is woken straight away it has missed a step of support, so the next try waits.
SLEEP_RETRY_SECONDS: float = 60.0
# It wakes when its load changes by this fraction of its weight.
FORCED_WAKING_CHANGE: float = 0.005
# The water's height is sampled this fraction of a block's radius to each side of its centre.
SAMPLE_SPREAD: float = 0.5
# The length of a block's side, in cells.
BLOCK_SIDE: cython.int = 4
# The cells along each side of a collider, if a hull has at most FEW_HULL_PARTS. In one with more,
# each collider is a single block.
FINE_CELLS: cython.int = 8
FEW_HULL_PARTS: cython.int = 4
# A collider that holds no cell's centre, such as a thin diagonal plate, gets up to this many.
MAX_CELLS: cython.int = 64
# Per radian: an upper bound on a foil's lift slope, for the implicit step. A thin wing's is 2 pi.
MAX_LIFT_SLOPE: float = 6.5
# The cosine of 70 degrees. To a wheel, a steeper face is a wall.
MIN_WHEEL_COSINE: float = 0.342
# Wheels ignore a body with less than this fraction of the chassis's mass, as they would launch it.
MIN_GROUND_MASS_RATIO: float = 1e-3
# The tyre solver is warm started from the last step, so few iterations are needed.
TYRE_ITERATIONS: cython.int = 12
# In 1/s: the rate at which compression beyond the suspension's travel is pushed out.
BUMP_STOP_RATE: float = 10.0
# In 1/s: the rates at which a wheel in the air loses its spin, and extends its suspension.
WHEEL_SPIN_DRAG: float = 0.5
WHEEL_EXTENSION_RATE: float = 30.0
# In rad/s: the extra spin that is shown for a wheel that is driven beyond its grip.
WHEELSPIN: float = 15.0
# In s: how long assisted steering takes from straight to full lock, since keys are digital.
STEER_SECONDS: float = 0.25
# Assisted steering uses at most this fraction of the grip.
CORNERING_GRIP: float = 0.8
# In wheelbases a second. A slower vehicle is standing.
STANDING_SPEED: float = 0.15
# In m/s^2: what a driver assumes where there is no gravity.
EARTH_GRAVITY: float = 9.81
# Passes that push bodies out of growing ones: this many by their masses, and then as many with
# equal masses, which frees a light body that is wedged between heavy ones.
GROWTH_PASSES: cython.int = 24
# In a body's thickness: the farthest that growth moves it in a step. Any farther, and it could pass
# through a wall that it has no contact with yet.
MAX_GROWTH_SHIFT: float = 0.25
# In a collider's thickness: how near to a wall growth may take its centre. At 0.5 it touches.
GROWTH_CLEARANCE: float = 0.45
# The slope by which growth turns a contact's normal where the bodies are jammed.
JAM_TILT: float = 0.1
