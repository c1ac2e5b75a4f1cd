/** The first- and third-person camera. It follows velora_addon/_play/camera.py. */

import { MathUtils, type Object3D, Vector3 } from "three";
import type { Character, QueryFilter } from "../src/index.js";
import { aim, clamp, smoothing, UP } from "./game.js";

const MAX_PITCH = MathUtils.degToRad(89);
/** The character climbs a step or crouches at once, so the eye follows with this time constant. */
const EYE_SECONDS = 0.07;
/** The boom shortens at once, so that no wall hides the character, and grows back with this one. */
const BOOM_SECONDS = 0.25;
/** Fractions of the capsule's radius: the eye's depth below its top, and the camera's radius. */
const EYE_DEPTH = 0.5;
const SPHERE_RADIUS = 0.45;

export class WalkingCamera {
  yaw = 0;
  pitch = 0;
  /** The desired distance behind the eye. 0 is first person. */
  boom = 0;
  /** The actual distance, shortened by obstacles. */
  distance = 0;
  private eye = new Vector3();
  private lastEye = new Vector3();
  private lag = 0;
  private lastLag = 0;
  private carriedYaw = 0;
  private platformTurn = 0;
  private wasGrounded = false;
  private height = 0;

  constructor(
    private readonly player: Character,
    private readonly solid: QueryFilter,
  ) {}

  /** Discards the smoothing. Call this after a teleport, or the camera would sweep there. */
  reset(): void {
    this.eye = this.lastEye = this.unsmoothedEye();
    this.lag = this.lastLag = this.platformTurn = 0;
    this.carriedYaw = this.player.carriedYaw;
    this.wasGrounded = false;
    this.height = this.player.currentHeight;
    this.distance = this.boom;
  }

  look(turn: number, tilt: number): void {
    this.yaw += turn;
    this.pitch = clamp(this.pitch + tilt, MAX_PITCH);
  }

  /** Call this after each step. Only stairs and crouching are smoothed, not jumps or platforms. */
  follow(seconds: number): void {
    const { isGrounded, currentHeight, carriedYaw, groundVelocity, record } = this.player;
    [this.lastEye, this.eye, this.lastLag] = [this.eye, this.unsmoothedEye(), this.lag];
    const rise =
      isGrounded && this.wasGrounded
        ? this.eye.z - this.lastEye.z - groundVelocity.z * seconds
        : currentHeight - this.height;
    const lag = (this.lag - rise) * Math.exp(-seconds / EYE_SECONDS);
    this.lag = MathUtils.clamp(lag, -currentHeight / 2, (record.height as number) / 2);
    [this.wasGrounded, this.height] = [isGrounded, currentHeight];

    this.platformTurn = carriedYaw - this.carriedYaw;
    this.carriedYaw = carriedYaw;
    this.yaw += this.platformTurn;
    this.distance += (this.boom - this.distance) * smoothing(seconds, BOOM_SECONDS);
  }

  place(camera: Object3D, alpha: number): void {
    const eye = this.lastEye.clone().lerp(this.eye, alpha);
    const lag = MathUtils.lerp(this.lastLag, this.lag, alpha);
    // Just after a crouch, the smoothed eye may be inside a ceiling, so limit it with a cast.
    eye.z += lag > 0 ? this.freeDistance(eye, UP, lag) : lag;
    const back = aim(camera, this.yaw - this.platformTurn * (1 - alpha), this.pitch);
    this.distance = this.freeDistance(eye, back, Math.min(this.distance, this.boom));
    camera.position.copy(eye).addScaledVector(back, this.distance);
  }

  private unsmoothedEye(): Vector3 {
    const { position, currentHeight, radius } = this.player;
    return new Vector3().copy(position).addScaledVector(UP, currentHeight / 2 - EYE_DEPTH * radius);
  }

  private freeDistance(start: Vector3, direction: Vector3, distance: number): number {
    if (distance <= 0) return 0;
    const { world, radius } = this.player;
    return world.sphereCast(start, SPHERE_RADIUS * radius, direction, distance, this.solid)?.distance ?? distance;
  }
}
