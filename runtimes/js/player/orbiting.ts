/** Watches a world that has no player, with a camera that orbits a point. */

import { type Box3, MathUtils, type Object3D, Sphere, Vector3 } from "three";
import type { World } from "../src/index.js";
import { aim, clamp, Game, UP } from "./game.js";
import type { Input } from "./input.js";

/** The camera's first distance, in bounding radii of the scene. */
const DISTANCE = 2.2;
const MAX_PITCH = MathUtils.degToRad(89);

export class OrbitingGame extends Game {
  private readonly sphere = new Sphere(new Vector3(), 1);
  private yaw = MathUtils.degToRad(30);
  private pitch = MathUtils.degToRad(-25);

  /** `bounds` is in the world's frame. */
  constructor(world: World, bounds: Box3) {
    super(world);
    if (bounds.getSize(new Vector3()).length() > 0) bounds.getBoundingSphere(this.sphere);
  }

  get size(): number {
    return this.distance / 10;
  }

  placeCamera(camera: Object3D): void {
    camera.position.copy(this.sphere.center).addScaledVector(aim(camera, this.yaw, this.pitch), this.distance);
  }

  status(): string {
    return "";
  }

  protected applyInput(): void {
    this.isThirdPerson = true;
  }

  protected look(turn: number, tilt: number): void {
    this.yaw += turn;
    this.pitch = clamp(this.pitch + tilt, MAX_PITCH);
  }

  protected step(input: Input, seconds: number): void {
    const pan = new Vector3(input.right, input.forward, 0).applyAxisAngle(UP, this.yaw);
    this.sphere.center.addScaledVector(pan, (this.distance * seconds) / 2);
    this.world.stepOnce(seconds);
  }

  private get distance(): number {
    return DISTANCE * this.sphere.radius * this.zoomFactor;
  }
}
