"""Collects the key and mouse events between two ticks into the player's input."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

_ARROWS = {
    "UP_ARROW": "forward",
    "DOWN_ARROW": "back",
    "LEFT_ARROW": "left",
    "RIGHT_ARROW": "right",
}
_RADIANS_PER_PIXEL = math.radians(0.12)
_PIXELS_PER_NOTCH = 20
_WHEEL = {"WHEELUPMOUSE": -1, "WHEELDOWNMOUSE": 1}


@dataclass(frozen=True)
class PlayerInput:
    forward: float = 0.0
    right: float = 0.0
    sprint: bool = False
    crouch: bool = False
    jump: bool = False
    respawn: bool = False
    switch_view: bool = False
    take: bool = False  # pick up, or put down
    throw: bool = False
    turn: float = 0.0  # radians to the left
    tilt: float = 0.0  # radians up
    zoom: float = 0.0  # mouse wheel notches; positive moves the camera away
    brake: bool = False  # true while the jump key is held


class Controls:
    def __init__(
        self, keys: Mapping[str, str], sensitivity: float = 1.0, invert: bool = False
    ) -> None:
        """`keys` maps each action to a Blender event type."""
        self._actions = _ARROWS | {key: action for action, key in keys.items()}
        self._rate, self._tilt_sign = sensitivity * _RADIANS_PER_PIXEL, -1 if invert else 1
        self._held: set[str] = set()
        self._pressed: set[str] = set()
        self._right = self._up = 0.0
        self._zoom = 0.0

    def press(self, key: str) -> None:
        if key in _WHEEL and key not in self._actions:
            self._zoom += _WHEEL[key]
        elif key not in self._held:  # ignore auto-repeat
            self._pressed.add(key)
            if key not in _WHEEL:  # the wheel sends no release event
                self._held.add(key)

    def release(self, key: str) -> None:
        self._held.discard(key)

    def release_all(self) -> None:
        self._held.clear()
        self._pressed.clear()

    def move_mouse(self, right: float, up: float) -> None:
        self._right += right
        self._up += up

    def scroll(self, pixels: float) -> None:
        """A trackpad's scroll or pinch. Positive moves the camera away."""
        self._zoom += pixels / _PIXELS_PER_NOTCH

    def take(self) -> PlayerInput:
        """Return the input since the last call.

        A key pressed and released in between counts as held.
        """
        pressed = {self._actions.get(key) for key in self._pressed}
        held = pressed | {self._actions.get(key) for key in self._held}
        intent = PlayerInput(
            forward=("forward" in held) - ("back" in held),
            right=("right" in held) - ("left" in held),
            sprint="sprint" in held,
            crouch="crouch" in held,
            jump="jump" in pressed,
            respawn="respawn" in pressed,
            switch_view="view" in pressed,
            take="take" in pressed,
            throw="throw" in pressed,
            turn=-self._right * self._rate,
            tilt=self._up * self._rate * self._tilt_sign,
            zoom=self._zoom,
            brake="jump" in held,
        )
        self._pressed.clear()
        self._right = self._up = self._zoom = 0
        return intent
