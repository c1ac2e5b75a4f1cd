/** The game of driving, and its chase camera. It follows velora_addon/_play/driving.py. */

import { MathUtils, type Object3D, Vector3 } from "three";
import type { Body, Pose, QueryFilter, Vehicle, World } from "../src/index.js";
import { aim, clamp, Game, smoothing, solidTo, UP, wrapped, yawTowards } from "./game.js";
import type { Input } from "./input.js";
import type { DriveRules, Triple } from "./rules.js";

/** The time constant with which the camera's yaw follows the vehicle's heading. */
const SWING_SECONDS = 0.35;
/** Multiples of the chassis's size: the camera's distance, its target's height, and its radius. */
const [BEHIND, ABOVE, SPHERE_RADIUS] = [3, 0.5, 0.05];
const PITCH = MathUtils.degToRad(-14);
const MAX_PITCH = MathUtils.degToRad(80);

const rotated = (vector: Triple, { rotation }: Pose | Body) => new Vector3(...vector).applyQuaternion(rotation);

export class DrivingGame extends Game {
  readonly vehicle: Vehicle;
  private readonly chassis: Body;
  private readonly solid: QueryFilter;
  private yaw = 0;
  private lastYaw = 0;
  /** The mouse orbits the camera, and that offset decays as the vehicle moves. */
  private orbitYaw = 0;
  private pitch = PITCH;

  constructor(
    world: World,
    private readonly rules: DriveRules,
    private readonly metersPerUnit: number,
  ) {
    super(world);
    this.chassis = world.body(rules.body);
    this.vehicle = world.vehicles.find((vehicle) => vehicle.body === this.chassis)!;
    this.solid = solidTo(this.chassis);
    this.resetView();
  }

  get size(): number {
    return this.rules.size;
  }

  placeCamera(camera: Object3D): void {
    const { size, alpha } = this;
    const pose = this.chassis.interpolated(alpha);
    const target = rotated(this.rules.center, pose).add(pose.position).addScaledVector(UP, ABOVE * size);
    const back = aim(camera, MathUtils.lerp(this.lastYaw, this.yaw, alpha) + this.orbitYaw, this.pitch);
    const boom = this.isThirdPerson ? BEHIND * size * this.zoomFactor : 0;
    const hit = boom ? this.world.sphereCast(target, SPHERE_RADIUS * size, back, boom, this.solid) : null;
    camera.position.copy(target).addScaledVector(back, hit?.distance ?? boom);
  }

  status(): string {
    return `${(Math.abs(this.speed) * this.metersPerUnit * 3.6).toFixed(0)} km/h`;
  }

  protected applyInput(input: Input): void {
    if (input.respawn) this.respawn();
  }

  protected look(turn: number, tilt: number): void {
    this.orbitYaw = wrapped(this.orbitYaw + turn);
    this.pitch = clamp(this.pitch + tilt, MAX_PITCH);
  }

  protected step(input: Input, seconds: number): void {
    this.vehicle.drive({ throttle: input.forward, steering: -input.right, brake: Number(input.brake) });
    this.world.stepOnce(seconds);
    this.lastYaw = this.yaw;
    this.yaw += wrapped(this.heading - this.yaw) * (this.isThirdPerson ? smoothing(seconds, SWING_SECONDS) : 1);
    this.orbitYaw *= Math.exp((-Math.abs(this.speed) * seconds) / (5 * this.size));
    if (this.hasFallen(this.chassis.position.z, this.rules.fallHeight, this.chassis, this.solid)) this.respawn();
  }

  private get speed(): number {
    return rotated(this.rules.forward, this.chassis).dot(this.chassis.velocity);
  }

  private get heading(): number {
    const { x, y } = rotated(this.rules.forward, this.chassis);
    return yawTowards(x, y);
  }

  private respawn(): void {
    const { position, rotation } = this.chassis.record;
    this.chassis.set({ position, rotation, velocity: [0, 0, 0], angular_velocity: [0, 0, 0] });
    this.resetView();
  }

  private resetView(): void {
    this.yaw = this.lastYaw = this.heading;
    [this.orbitYaw, this.pitch] = [0, PITCH];
  }
}
