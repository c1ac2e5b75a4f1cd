"""Lets another engine take a world's steps: `World(backend=...)`.

Velora has a backend on Rapier, which needs the `rapier` extra (in a clone,
`pip install ".[rapier]"`) and is not available in the Blender extension.

>>> from velora_core import BoxCollider, PlaneCollider, RigidBody, World
>>> world = World(backend="rapier")
>>> _ = world.add(PlaneCollider())
>>> crate = world.add(RigidBody(position=(0, 2, 0), collider=BoxCollider()))
>>> for _ in range(120):
...     _ = world.step(1 / 60)
>>> abs(crate.position.y - 0.5) < 0.001 and world.backend.name == "rapier"
True

Bodies, colliders, joints, forces, behaviours, plugins, the bulk arrays and `interpolated` are used
as usual. Velora itself answers every query, `in_trigger` included, and sends `on_move` and
`"joint_break"`.

Use a backend to compare engines, not for speed. Each moving body passes through Python on each
step: 500 awake boxes take 13 ms a step on Rapier and 0.4 ms without (one thread of an AMD EPYC).

**What is refused**

Adding, setting or reading what a backend lacks raises `UnsupportedError`, and changes nothing.

- Every backend: Characters and `stands`; `rolls`; `floor`; `surface_velocity`; solid custom shapes;
  collision and trigger listeners; `contacts`, `is_grounded`, `ground_collider` and `standing_on`;
  `profile`; a `solver` other than the default.
- Rapier: `GlueJoint`; friction in a joint; `orientation_drive`, and a `TargetJoint` without
  `turns=False`; an oval `swing_limit`; angular limits and targets of half a turn or more; a
  `SixDofJoint` that turns about two axes, or about three with limits or drives; `slack` with
  `compliance`; the `force`, `torque` and breaking of a joint that has limits.

On any backend, a joint breaks after the step that overloads it, and jointed bodies that start in
each other pass through each other as wholes until they have come apart. A body that floats or
stands on wheels is not put to sleep. Rapier also differs in these:

- It works in single precision. A kilometre from the origin, a body at 1 cm/s does not move.
- Its contacts are soft, and sized for things of about a metre. A 1000 kg box sinks through a 1 kg
  box, and a stack of 2 mm tiles collapses. `bounce_threshold` does not shrink for small bodies, and
  None means 1.
- A thin rod that lands flat rolls aside, by about a centimetre from half a metre up.
- A heightfield is only its surface, with no `thickness`.
- A spring of ω rad/s loses amplitude at an extra rate of ω² h / 2, where h is the substep.
- A servo turns the short way, whatever whole turns its hinge has made.
- A joint that presses on both its swing and twist limits trembles.
- With exactly one axis in `lock_rotation`, a body whose principal axes are askew turns too easily.

**Saving**

World JSON holds the backend's name. Loading looks it up among those registered, and fails if it is
not there. `load_world(path, backend=...)` and `world_from_json` take another in its place, where
`"velora"` is the built-in engine.

A backend's own state is not saved, so a loaded world does not resume bit for bit, and loses forces
and `move_to` targets that were waiting for a step. Saving gives an `UnsavedWarning` unless you pass
`solver_state=False`.
"""

from ._backends.features import FEATURES
from ._backends.registry import register_backend
from ._world.backend_protocol import Backend, BodySpec, ColliderSpec, StepSettings

__all__ = ["FEATURES", "Backend", "BodySpec", "ColliderSpec", "StepSettings", "register_backend"]
