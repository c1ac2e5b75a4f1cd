"""Random calls on a running world, also from listeners and on what has been removed."""

import os
import random
import warnings

import numpy as np
import pytest

import velora_core as velora
from velora_core import RigidBody, VeloraError, World, world_from_json

from ..support.scenes import FLOORS, SHAPES, floor, shape

ROUNDS = int(os.environ.get("VELORA_EXAMPLES", "1"))
EVENTS = ("contact_begin", "contact_end", "trigger_enter", "trigger_exit", "joint_break")
SETTINGS = {
    "type": ["dynamic", "dynamic", "static", "kinematic"],
    "mass": [None, 1e-3, 1, 1e4],
    "friction": [None, 0, 5],
    "restitution": [None, 1],
    "drag": [None, 30],
    "gravity_scale": [1, 0, -1],
    "floor": [None, -0.5],
    "stands": [False, False, True],
    "rolls": [False, True],
    "lock_position": [False, "x", True],
    "lock_rotation": [False, "xz", True],
    "can_sleep": [False, True],
}


class Monkey:
    """It never forgets a handle, so many of those that it uses are no longer in the world."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.world = World(solver=self.rng.choice(["soft", "soft", "xpbd"]), threads=2)
        self.loose = [self.world.add(floor(self.rng.choice(FLOORS), size=12))]
        self.bodies, self.joints, self.characters = [], [], []
        self.depth = self.calls_from_listeners = self.refusals = 0
        for event in EVENTS:
            self.world.on(event, self.listen)
        for _ in range(8):
            self.add_body()

    def vector(self, size=1.5):
        return [self.rng.uniform(-size, size) for _ in "xyz"]

    def place(self):
        return np.add(self.vector(), (0, 1.4, 0))

    def body(self):
        return self.rng.choice(self.bodies[-25:])

    def collider(self):
        return self.rng.choice([*self.body().colliders, self.rng.choice(self.loose)])

    def shape(self):
        made = shape(self.rng.choice(SHAPES[:-1]), self.rng.choice([0.05, 1, 1, 2]))
        made.trigger = self.rng.random() < 0.15
        return made

    def listen(self, *_):
        if self.depth < 2 and self.rng.random() < 0.2:
            self.calls_from_listeners += 1
            self.act()

    def act(self):
        action = self.rng.choice(ACTIONS)
        self.depth += 1
        try:
            action(self)
        except VeloraError:
            self.refusals += 1
        finally:
            self.depth -= 1

    def add_body(self):
        self.bodies.append(self.world.add(RigidBody(position=self.place(), collider=self.shape())))
        self.bodies[-1].collider.signals.on_collision_enter.connect(self.listen)

    def add_loose(self):
        self.loose.append(self.world.add(self.shape().copy(position=self.place())))

    def add_character(self):
        self.characters.append(self.world.add(velora.CharacterController(position=self.place())))
        self.bodies.append(self.characters[-1].body)

    def add_joint(self):
        kinds = ["FixedJoint", "DistanceJoint", "HingeJoint", "SliderJoint", "ConeTwistJoint"]
        kind = self.rng.choice(kinds)
        options = {"axis": self.vector()} if kind in kinds[2:] else {}
        options |= {"break_force": 2e4} if self.rng.random() < 0.5 else {}
        pair = self.body(), self.rng.choice([None, self.body(), self.body()])
        self.joints.append(self.world.add(getattr(velora, kind)(*pair, **options)))

    def member(self):
        return self.rng.choice(self.bodies[-25:] + self.joints[-6:] + self.loose[1:][-4:])

    def remove(self):
        self.world.remove(self.member())

    def add_again(self):
        self.world.add(self.member())

    def change_body(self):
        name = self.rng.choice([*SETTINGS])
        setattr(self.body(), name, self.rng.choice(SETTINGS[name]))

    def change_collider(self):
        choices = {"enabled": [False, True], "trigger": [False, True], "layers": [0, 1]}
        choices |= {"collides_with": [(), 1], "position": [self.vector(0.4)], "friction": [0, 1]}
        name = self.rng.choice([*choices])
        setattr(self.collider(), name, self.rng.choice(choices[name]))

    def change_parts(self):
        body = self.body()
        if body.colliders and self.rng.random() < 0.5:
            body.remove_collider(self.rng.choice(body.colliders))
        else:
            body.add_collider(self.shape().copy(position=self.vector(0.4)))

    def change_joint(self):
        for joint in self.joints[-self.rng.randint(1, 6) :][:1]:
            name = self.rng.choice(["enabled", "collide_connected"])
            setattr(joint, name, not getattr(joint, name))
            assert np.isfinite(joint.force).all()

    def move(self):
        body = self.body()
        self.rng.choice([body.set_pose, body.move_to])(self.place(), [*self.vector(), 1])

    def push(self):
        body = self.body()
        self.rng.choice([body.apply_impulse, body.apply_force])(self.vector(300), self.place())

    def lull(self):
        self.rng.choice([self.body().sleep, self.body().wake_up])()

    def keep_apart(self):
        self.world.set_collisions_between(self.body(), self.body(), self.rng.random() < 0.5)

    def steer(self):
        for character in self.characters[-2:]:
            character.set_intent(*self.vector(1)[:2])
            self.rng.choice([character.jump, character.crouch])()

    def ask(self):
        hits = self.world.raycast(self.place(), self.vector())
        assert [hit.distance for hit in hits] == sorted(hit.distance for hit in hits)
        self.world.shape_cast(self.collider(), self.vector(), 3)
        found = self.world.overlap_sphere(self.place(), 1)
        assert {*found} <= {*self.world.colliders}
        assert all(np.isfinite(contact.point).all() for contact in self.world.contacts)
        assert self.body().is_grounded in (False, True)

    def step(self):
        self.world.step(self.rng.choice([1 / 120, 1 / 30]))


ACTIONS = [
    *(Monkey.add_body, Monkey.add_body, Monkey.add_loose, Monkey.add_character, Monkey.add_joint),
    *(Monkey.remove, Monkey.remove, Monkey.remove, Monkey.add_again, Monkey.keep_apart),
    *(Monkey.change_body, Monkey.change_body, Monkey.change_collider, Monkey.change_parts),
    *(Monkey.change_joint, Monkey.move, Monkey.push, Monkey.lull, Monkey.steer, Monkey.ask),
    *(Monkey.step,) * 6,
]


@pytest.mark.parametrize("seed", range(12 * ROUNDS))
def test_random_calls_leave_a_world_that_is_finite_and_resumes_from_a_save(seed):
    monkey = Monkey(seed)
    world = monkey.world
    for _ in range(400):
        monkey.act()
        assert np.isfinite(world.poses()).all()
        assert np.isfinite(world.velocities()).all()
    assert min(monkey.calls_from_listeners, monkey.refusals) > 0
    assert {*world.bodies} == {body for body in monkey.bodies if body.world is world}
    assert all(joint.body_a.world is world for joint in world.joints)

    monkey.depth = 2  # its listeners are never called again
    with warnings.catch_warnings(action="error"):
        loaded = world_from_json(world.to_json())
    for _ in range(20):
        world.step_once()
        loaded.step_once()
    assert loaded.state_hash() == world.state_hash()
