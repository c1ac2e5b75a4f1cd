/** Plays a character's clips by what it does. It follows `Animator` in velora_addon/_model/clips.py. */

import * as THREE from "three";
import { decoded } from "./models.js";
import type { Animation, State } from "./rules.js";

/** The time constant of a cross-fade. */
const FADE_SECONDS = 0.06;
/** A shorter drop, as down a stair, does not interrupt the walk. */
const FALL_SECONDS = 0.15;
/** Below this share of its walking speed it stands idle. */
const IDLE_SHARE = 0.05;
const MAX_RATE = 2.5;
/** Each property of a bone, with its place and its size in a sample. */
const PROPERTIES = [["position", 0, 3], ["quaternion", 3, 4], ["scale", 7, 3]] as const;
const SAMPLE_SIZE = 10;

export class Animator {
  state: State = "idle";
  private readonly mixer: THREE.AnimationMixer;
  private readonly actions = new Map<string, THREE.AnimationAction>();
  private airSeconds = 0;

  constructor(
    model: THREE.Object3D,
    private readonly animation: Animation,
  ) {
    const bones = new Map<unknown, THREE.Object3D>();
    model.traverse((object) => {
      if (object instanceof THREE.Bone) bones.set(object.userData.name, object);
    });
    this.mixer = new THREE.AnimationMixer(model);
    for (const [name, { seconds, samples }] of Object.entries(animation.clips)) {
      const clip = clipOf(new Float32Array(decoded(samples)), seconds, animation.bones.map((bone) => bones.get(bone)));
      this.actions.set(name, this.mixer.clipAction(clip).setEffectiveWeight(Number(name === "idle")).play());
    }
  }

  /** `speed` is how fast it walks, and `rise` its upward speed, or null on the ground. */
  update(seconds: number, speed: number, rise: number | null, [walk, sprint]: [number, number]): void {
    this.airSeconds = rise === null ? 0 : this.airSeconds + seconds;
    const last = this.state;
    if (rise === null) {
      const runs = sprint > walk && speed > (walk + sprint) / 2;
      this.state = speed <= IDLE_SHARE * walk ? "idle" : runs ? "run" : "walk";
    } else if (rise > 0) {
      this.state = "jump";
    } else if (last === "jump" || this.airSeconds > FALL_SECONDS) {
      this.state = "fall";
    }
    const playing = this.animation.states[this.state];
    const fade = Math.exp(-seconds / FADE_SECONDS);
    for (const [name, action] of this.actions) {
      const clip = this.animation.clips[name];
      const own = clip.speed || (name === "run" && this.state === "run" ? sprint : walk);
      const isPaced = name === playing && (name === "walk" || name === "run") && own;
      action.time += seconds * (isPaced ? Math.min(speed / own, MAX_RATE) : 1);
      if (name !== "jump") action.time %= clip.seconds;
      else if (this.state === "jump" && last !== "jump") action.time = 0;
      action.weight = action.weight * fade + (1 - fade) * Number(name === playing);
      if (action.weight <= 1e-3 && name !== playing) action.weight = action.time = 0;
    }
  }

  show(): void {
    this.mixer.update(0);
  }
}

/** A bone that is not in the model gets no tracks. */
function clipOf(samples: Float32Array, seconds: number, bones: (THREE.Object3D | undefined)[]): THREE.AnimationClip {
  const count = samples.length / (SAMPLE_SIZE * bones.length);
  const times = Array.from({ length: count }, (_, frame) => (frame * seconds) / (count - 1));
  const tracks = bones.flatMap((bone, column) =>
    (bone ? PROPERTIES : []).map(([property, place, size]) => {
      const values = times.flatMap((_, frame) => {
        const start = SAMPLE_SIZE * (frame * bones.length + column) + place;
        return [...samples.subarray(start, start + size)];
      });
      const Track = size === 4 ? THREE.QuaternionKeyframeTrack : THREE.VectorKeyframeTrack;
      return new Track(`${bone!.uuid}.${property}`, times, values);
    }),
  );
  return new THREE.AnimationClip("", seconds, tracks);
}
