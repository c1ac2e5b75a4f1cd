/** The first gamepad that has the standard layout. */

import type { Action, Controls } from "./input.js";

/** By index in the standard layout: A, B, X, Y, the bumpers, Back, left stick, and the D-pad. */
const BUTTONS: [number, Action][] = [
  [0, "jump"],
  [1, "crouch"],
  [2, "take"],
  [3, "view"],
  [4, "sprint"],
  [5, "throw"],
  [8, "respawn"],
  [10, "sprint"],
  [12, "forward"],
  [13, "back"],
  [14, "left"],
  [15, "right"],
];
const LEFT_TRIGGER = 6;
const RIGHT_TRIGGER = 7;
const DEAD_ZONE = 0.15;
const RADIANS_PER_SECOND = 2.8;

/** Applies a radial dead zone, and rescales the rest of the range to start from zero. */
function readStick(pad: Gamepad | undefined, firstAxis: number): [number, number] {
  const [x = 0, y = 0] = pad?.axes.slice(firstAxis) ?? [];
  const length = Math.hypot(x, y);
  if (length <= DEAD_ZONE) return [0, 0];
  const scale = (Math.min(length, 1) - DEAD_ZONE) / (1 - DEAD_ZONE) / length;
  return [x * scale, y * scale];
}

function firstGamepad(): Gamepad | undefined {
  try {
    return navigator.getGamepads().find((pad) => pad?.mapping === "standard") ?? undefined;
  } catch {
    return undefined; // The API is missing or forbidden, as in some frames and on plain HTTP.
  }
}

/** Call this once a frame. Returns whether a gamepad is connected. */
export function pollGamepad(controls: Controls, seconds: number): boolean {
  const pad = firstGamepad();
  const [right, back] = readStick(pad, 0);
  const [lookRight, lookDown] = readStick(pad, 2);
  const pull = (index: number) => pad?.buttons[index]?.value ?? 0;
  controls.setStick("gamepad", pull(RIGHT_TRIGGER) - pull(LEFT_TRIGGER) - back, right);
  const angle = RADIANS_PER_SECOND * seconds;
  controls.look(-lookRight * angle, -lookDown * angle);
  for (const [index, action] of BUTTONS) {
    controls.setButton(`gamepad ${index}`, action, pad?.buttons[index]?.pressed ?? false);
  }
  return pad !== undefined;
}
