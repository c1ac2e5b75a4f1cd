/** Touch controls: a stick under the left thumb, looking with the right, and buttons. */

import { element } from "./hud.js";
import type { Action, Controls } from "./input.js";

/** Pixels from the stick's centre for full speed. Twice as far sprints. */
const STICK_RADIUS = 50;
const RADIANS_PER_PIXEL = 0.005;
/** Two fingers zoom by one wheel notch when their distance changes by this factor. */
const PINCH_PER_NOTCH = 1.15;

export type TouchButtons = [label: string, action: Action][];

/** With no buttons there is no stick either: one finger orbits and two zoom. */
export function listenToTouch(
  controls: Controls,
  canvas: HTMLCanvasElement,
  buttons: TouchButtons,
): void {
  const ring = element("div", "stick");
  const knob = element("div", "knob", ring);
  const fingers = new Map<number, PointerEvent>();
  let stick: PointerEvent | undefined;
  ring.hidden = true;

  const moveStick = (x: number, y: number) => {
    const length = Math.hypot(x, y);
    const scale = 1 / Math.max(length, STICK_RADIUS);
    controls.setStick("touch", -y * scale, x * scale);
    controls.setButton("touch stick", "sprint", length > 2 * STICK_RADIUS);
    knob.style.translate = `${x * scale * 100}% ${y * scale * 100}%`;
  };
  canvas.addEventListener("pointerdown", (event) => {
    if (event.pointerType === "mouse") return;
    if (buttons.length && !stick && event.clientX < innerWidth / 2) {
      stick = event;
      ring.style.left = `${event.clientX}px`;
      ring.style.top = `${event.clientY}px`;
      ring.hidden = false;
    } else {
      fingers.set(event.pointerId, event);
    }
  });
  canvas.addEventListener("pointermove", (event) => {
    if (event.pointerId === stick?.pointerId) {
      moveStick(event.clientX - stick.clientX, event.clientY - stick.clientY);
    }
    const last = fingers.get(event.pointerId);
    if (!last) return;
    fingers.set(event.pointerId, event);
    const other = [...fingers.values()].find((finger) => finger !== event);
    if (other) {
      const gap = (to: PointerEvent) =>
        Math.max(Math.hypot(to.clientX - other.clientX, to.clientY - other.clientY), 1);
      controls.zoom(Math.log(gap(last) / gap(event)) / Math.log(PINCH_PER_NOTCH));
    } else {
      const [left, up] = [last.clientX - event.clientX, last.clientY - event.clientY];
      controls.look(left * RADIANS_PER_PIXEL, up * RADIANS_PER_PIXEL);
    }
  });
  const lift = (event: PointerEvent) => {
    fingers.delete(event.pointerId);
    if (event.pointerId !== stick?.pointerId) return;
    stick = undefined;
    ring.hidden = true;
    moveStick(0, 0);
  };
  canvas.addEventListener("pointerup", lift);
  canvas.addEventListener("pointercancel", lift);
  addButtons(controls, buttons);
}

function addButtons(controls: Controls, buttons: TouchButtons): void {
  const panel = element("div", "buttons");
  for (const [label, action] of buttons) {
    const button = element("button", "", panel);
    button.textContent = label;
    for (const type of ["pointerdown", "pointerup", "pointercancel", "pointerleave"]) {
      button.addEventListener(type, () => {
        controls.setButton(`touch ${action}`, action, type === "pointerdown");
      });
    }
    button.addEventListener("contextmenu", (event) => {
      event.preventDefault();
    });
  }
}
