/** The player's input for one frame, collected from every device. */

export interface Input {
  forward: number;
  right: number;
  sprint: boolean;
  crouch: boolean;
  /** True while the jump control is held. */
  brake: boolean;
  jump: boolean;
  respawn: boolean;
  switchView: boolean;
  /** Pick up, or put down. */
  take: boolean;
  throw: boolean;
  /** Radians to the left. */
  turn: number;
  /** Radians up. */
  tilt: number;
  /** Wheel notches. Positive moves the camera away. */
  zoom: number;
}

export const NO_INPUT: Readonly<Input> = {
  forward: 0,
  right: 0,
  sprint: false,
  crouch: false,
  brake: false,
  jump: false,
  respawn: false,
  switchView: false,
  take: false,
  throw: false,
  turn: 0,
  tilt: 0,
  zoom: 0,
};

export type Action =
  "forward" | "back" | "left" | "right" | "sprint" | "crouch" | "jump" | "respawn" | "view" | "take" | "throw";

const clampAxis = (value: number) => Math.min(Math.max(value, -1), 1);

export class Controls {
  /** The action of each key or button that is down. */
  private readonly held = new Map<string, Action>();
  private readonly pressed = new Set<Action>();
  private readonly sticks = new Map<string, [forward: number, right: number]>();
  private turn = 0;
  private tilt = 0;
  private notches = 0;

  /** `source` names the key or button. Setting it down again, as auto-repeat does, is no press. */
  setButton(source: string, action: Action, isDown: boolean): void {
    if (!isDown) {
      this.held.delete(source);
    } else if (!this.held.has(source)) {
      this.held.set(source, action);
      this.pressed.add(action);
    }
  }

  setStick(source: string, forward: number, right: number): void {
    this.sticks.set(source, [forward, right]);
  }

  look(turn: number, tilt: number): void {
    this.turn += turn;
    this.tilt += tilt;
  }

  zoom(notches: number): void {
    this.notches += notches;
  }

  releaseAll(): void {
    this.held.clear();
    this.sticks.clear();
  }

  /** Returns the input since the last call. A key pressed and released in between counts as held. */
  take(): Input {
    const held = new Set([...this.held.values(), ...this.pressed]);
    let forward = Number(held.has("forward")) - Number(held.has("back"));
    let right = Number(held.has("right")) - Number(held.has("left"));
    for (const stick of this.sticks.values()) {
      forward += stick[0];
      right += stick[1];
    }
    const input = {
      forward: clampAxis(forward),
      right: clampAxis(right),
      sprint: held.has("sprint"),
      crouch: held.has("crouch"),
      brake: held.has("jump"),
      jump: this.pressed.has("jump"),
      respawn: this.pressed.has("respawn"),
      switchView: this.pressed.has("view"),
      take: this.pressed.has("take"),
      throw: this.pressed.has("throw"),
      turn: this.turn,
      tilt: this.tilt,
      zoom: this.notches,
    };
    this.pressed.clear();
    this.turn = this.tilt = this.notches = 0;
    return input;
  }
}
