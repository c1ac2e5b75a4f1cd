/** What the add-on writes beside the world (velora_addon/_page/game.py). Z is up. */

export type Triple = [number, number, number];

export type State = "idle" | "walk" | "run" | "jump" | "fall";

export interface Animation {
  /** The names of the armature's bones, in the order of the samples. */
  bones: string[];
  /**
   * By name. `speed` is that of the root motion that was removed, or 0. `samples` is Base64 of
   * float32: for each frame and bone a position, a quaternion and a scale.
   */
  clips: Record<string, { seconds: number; speed: number; samples: string }>;
  /** The name of the clip that each state plays. */
  states: Record<State, string>;
}

export interface WalkRules {
  type: "walk";
  /** The id of the character's body. */
  body: string;
  /** Where the feet start. */
  start: Triple;
  yaw: number;
  /** Where the model's feet are in the .glb, or null if the character has no model. */
  modelFeet: Triple | null;
  isThirdPerson: boolean;
  boomLength: number;
  /** The height below which a fall ends in a respawn. */
  fallHeight: number;
  animation: Animation | null;
}

export interface DriveRules {
  type: "drive";
  /** The id of the chassis. */
  body: string;
  /** The chassis's bounding radius. */
  size: number;
  /** The centre of mass and the forward direction, in the chassis's frame. */
  center: Triple;
  forward: Triple;
  fallHeight: number;
}

export interface Rules {
  player: WalkRules | DriveRules | { type: "orbit" };
  /** Simulated seconds per real second. */
  speed: number;
  /** Radians across the picture's longer side. */
  fieldOfView: number;
  metersPerUnit: number;
  /** Blender's name for the scene's tone mapping. */
  viewTransform: string;
}
