"""A minimal backend: bodies fall, and nothing collides or rotates."""

import numpy as np


class FallingBackend:
    name = "coasting"
    features = frozenset({"box", "fixed"})

    def __init__(self):
        self.specs, self.motion, self.joints, self.parted = {}, {}, {}, set()
        self.written = []

    def set_body(self, key, body):
        self.specs[key] = body

    def remove_body(self, key):
        assert not any(key in ends for ends in (*self.joints.values(), *self.parted))
        del self.specs[key]
        self.motion.pop(key, None)

    def set_joint(self, key, joint, a, b):
        assert {a, b} - {None} <= self.motion.keys()
        assert self.joints.setdefault(key, (a, b)) == (a, b)

    def remove_joint(self, key):
        del self.joints[key]

    def set_collisions(self, a, b, enabled):
        assert ((a, b) in self.parted) == enabled
        self.parted ^= {(a, b)}

    def write_motion(self, keys, motion, asleep):
        self.written += keys.tolist()
        self.motion.update(zip(keys.tolist(), motion, strict=True))

    def step(self, settings, keys, loads):
        gain = np.array(settings.gravity) * settings.dt
        for key, row in self.motion.items():
            if self.specs[key].type == "dynamic":
                row[:3] += (row[7:10] + gain / 2) * settings.dt
                row[7:10] += gain

    def read_motion(self, keys):
        return np.array([self.motion[key] for key in keys]), np.zeros(len(keys), bool)
