/** The keyboard and the mouse, with play mode's default keys. */

import type { Action, Controls } from "./input.js";

/** Keys are named by position, so W A S D is Z Q S D on a French keyboard. */
const KEYS: Record<string, Action | undefined> = {
  KeyW: "forward",
  KeyS: "back",
  KeyA: "left",
  KeyD: "right",
  ArrowUp: "forward",
  ArrowDown: "back",
  ArrowLeft: "left",
  ArrowRight: "right",
  ShiftLeft: "sprint",
  Space: "jump",
  KeyC: "crouch",
  KeyR: "respawn",
  KeyV: "view",
  KeyE: "take",
  KeyF: "throw",
};
const RADIANS_PER_PIXEL = (0.12 * Math.PI) / 180;
/** How far a mouse wheel scrolls in one notch. A touchpad sends smaller amounts. */
const PIXELS_PER_NOTCH = 100;

/** Dragging looks around too, which serves where a browser refuses pointer lock. */
export function listenToKeyboardAndMouse(
  controls: Controls,
  canvas: HTMLCanvasElement,
  locksPointer: boolean,
): void {
  addEventListener("keydown", (event) => {
    const action = KEYS[event.code];
    if (event.code === "Tab" && document.pointerLockElement) document.exitPointerLock();
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    controls.setButton(event.code, action, true);
  });
  addEventListener("keyup", (event) => {
    const action = KEYS[event.code];
    if (action) controls.setButton(event.code, action, false);
  });
  addEventListener("blur", () => {
    controls.releaseAll();
  });
  canvas.addEventListener("pointerdown", (event) => {
    if (document.pointerLockElement && event.button === 0) {
      for (const isDown of [true, false]) controls.setButton("mouse", "throw", isDown);
    } else if (locksPointer && event.pointerType === "mouse" && !document.pointerLockElement) {
      Promise.resolve(canvas.requestPointerLock()).catch(() => undefined);
    }
  });
  canvas.addEventListener("pointermove", (event) => {
    if (event.pointerType === "mouse" && (document.pointerLockElement ?? event.buttons)) {
      controls.look(-event.movementX * RADIANS_PER_PIXEL, -event.movementY * RADIANS_PER_PIXEL);
    }
  });
  canvas.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      const notches = event.deltaY / (event.deltaMode ? 1 : PIXELS_PER_NOTCH);
      controls.zoom(Math.min(Math.max(notches, -1), 1));
    },
    { passive: false },
  );
}
