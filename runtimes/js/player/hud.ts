/** The page's style, its help and its status line. Text is only ever set as text, not as HTML. */

import type { Rules } from "./rules.js";

type Device = "keyboard" | "gamepad" | "touch";

const STYLE = `
body { margin: 0; overflow: hidden; background: #222; color: #fff;
  font: 14px/1.5 system-ui, sans-serif; user-select: none; -webkit-user-select: none }
canvas { position: fixed; inset: 0; width: 100%; height: 100%; touch-action: none }
.help, .status, .message { position: fixed; z-index: 1; padding: 6px 12px; border-radius: 8px;
  background: #000a; white-space: pre-line; pointer-events: none }
.help { top: 12px; left: 12px; max-width: calc(100% - 48px) }
.status { bottom: 12px; left: 12px; max-width: 50% }
.status:empty { display: none }
.message { top: 50%; left: 50%; translate: -50% -50%; font-size: 16px }
.stick { position: fixed; width: 100px; height: 100px; margin: -50px; border-radius: 50%;
  background: #0004; pointer-events: none }
.knob { width: 50px; height: 50px; margin: 25px; border-radius: 50%; background: #fffa }
.buttons { position: fixed; right: 16px; bottom: 16px; display: none; gap: 12px;
  grid-template-columns: auto auto }
.touch .buttons { display: grid }
button { width: 68px; height: 68px; padding: 0; border: 0; border-radius: 50%; font: inherit;
  color: inherit; background: #0008; touch-action: none }
button:active { background: #fff6 }
`;
const HELP: Record<Rules["player"]["type"], Record<Device, string>> = {
  walk: {
    keyboard:
      "Click to look around, Esc to free the mouse\nW A S D move · Shift sprint · Space jump · " +
      "C crouch\nE pick up · Click throw · V view · Wheel distance · R restart · H help",
    gamepad: "Left stick move · Right stick look\nA jump · B crouch · LB sprint · X pick up · RB throw · Y view · Back restart",
    touch: "Drag on the left to move, and further to sprint\nDrag on the right to look",
  },
  drive: {
    keyboard:
      "Click to look around, Esc to free the mouse\nW S drive · A D steer · Space brake\n" +
      "V view · Wheel distance · R restart · H help",
    gamepad: "Triggers drive · Left stick steer · Right stick look\nA brake · Y view · Back restart",
    touch: "Drag on the left to drive and steer\nDrag on the right to look",
  },
  orbit: {
    keyboard: "Drag to orbit · Wheel zoom · W A S D pan · H help",
    gamepad: "Right stick orbit · Left stick pan",
    touch: "Drag to orbit · Pinch to zoom",
  },
};
/** The help goes away after the player has moved for this long. */
const HELP_SECONDS = 6;

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  parent: HTMLElement = document.body,
): HTMLElementTagNameMap[Tag] {
  return parent.appendChild(Object.assign(document.createElement(tag), { className }));
}

function setText(target: HTMLElement, text: string): void {
  if (target.textContent !== text) target.textContent = text;
}

export class Hud {
  private readonly help = element("div", "help");
  private readonly status = element("div", "status");
  private readonly message = element("div", "message");
  private isTouched = matchMedia("(pointer: coarse)").matches;
  private secondsMoved = 0;

  constructor() {
    element("style", "", document.head).textContent = STYLE;
    this.help.hidden = true;
    this.message.role = "status";
    addEventListener("pointerdown", (event) => {
      this.isTouched = event.pointerType !== "mouse";
    });
    addEventListener("keydown", (event) => {
      if (event.code === "KeyH") this.secondsMoved = this.help.hidden ? 0 : HELP_SECONDS;
    });
  }

  /** Shows a message in the middle of the page. An empty one hides it. */
  say(text: string): void {
    this.message.textContent = text;
    this.message.hidden = !text;
  }

  update(type: keyof typeof HELP, hasGamepad: boolean, secondsMoved: number, status: string): void {
    this.secondsMoved += secondsMoved;
    this.help.hidden = this.secondsMoved >= HELP_SECONDS;
    document.body.classList.toggle("touch", this.isTouched);
    setText(this.help, HELP[type][hasGamepad ? "gamepad" : this.isTouched ? "touch" : "keyboard"]);
    setText(this.status, status);
  }
}
