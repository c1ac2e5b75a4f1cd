/** The game of walking. It gives the engine the same calls as velora_addon/_play/walking.py. */

import * as THREE from "three";
import type { Character, QueryFilter } from "../src/index.js";
import type { SceneBinding } from "../src/three.js";
import { Animator } from "./animator.js";
import { Game, smoothing, solidTo, UP, wrapped, yawTowards } from "./game.js";
import type { Input } from "./input.js";
import type { WalkRules } from "./rules.js";
import { WalkingCamera } from "./walking-camera.js";

/** The time constant with which the model turns towards its direction of travel. */
const TURN_SECONDS = 0.08;
const THIRD_PERSON_PITCH = THREE.MathUtils.degToRad(-15);
/** The model is hidden while the camera is closer than this many capsule radii. */
const INSIDE_MODEL = 2;

const turned = (yaw: number) => new THREE.Quaternion().setFromAxisAngle(UP, yaw);

export class WalkingGame extends Game {
  readonly player: Character;
  readonly camera: WalkingCamera;
  private readonly solid: QueryFilter;
  private readonly model: THREE.Object3D;
  /** A capsule that stands in for a missing model. */
  private readonly capsule?: THREE.Mesh;
  readonly animator?: Animator;
  private respawns = 0;
  private heading = 0;
  private lastHeading = 0;
  private lastFeet = new THREE.Vector3();

  constructor(
    binding: SceneBinding,
    private readonly rules: WalkRules,
  ) {
    super(binding.world);
    const body = this.world.body(rules.body);
    this.player = body.character!;
    this.solid = solidTo(body);
    this.camera = new WalkingCamera(this.player, this.solid);
    this.isThirdPerson = rules.isThirdPerson;
    this.resetView();

    const own = rules.modelFeet && binding.objectOf(rules.body);
    this.model = own ?? new THREE.Group();
    if (!own) {
      this.capsule = capsuleModel(this.player.radius, this.size);
      binding.root.add(this.model.add(this.capsule));
    }
    const rest = { position: new THREE.Vector3(...(own ? rules.modelFeet! : [])), rotation: turned(own ? rules.yaw : 0) };
    const pose = (alpha: number) => ({
      position: this.lastFeet.clone().lerp(this.feet, alpha),
      rotation: turned(THREE.MathUtils.lerp(this.lastHeading, this.heading, alpha)),
    });
    binding.attach(this.model, pose, rest);
    if (own && rules.animation) this.animator = new Animator(own, rules.animation);
  }

  get size(): number {
    return this.player.record.height as number;
  }

  get feet(): THREE.Vector3 {
    return new THREE.Vector3().copy(this.player.position).addScaledVector(UP, -this.player.currentHeight / 2);
  }

  placeCamera(camera: THREE.Object3D): void {
    this.camera.place(camera, this.alpha);
    this.model.visible = this.camera.distance > INSIDE_MODEL * this.player.radius;
    this.animator?.show();
    this.capsule?.scale.setY(this.player.currentHeight / this.size);
  }

  status(): string {
    const ground = this.player.groundCollider?.body?.name;
    return ground && this.player.isGrounded ? `On ${ground}` : "";
  }

  protected applyInput(input: Input): void {
    this.setBoom();
    if (input.respawn) {
      this.player.respawn();
      this.resetView();
    }
    this.player.look(this.camera.yaw, this.camera.pitch);
    if (input.take && this.player.held) this.player.drop();
    else if (input.take) this.player.pickUp();
    if (input.throw) this.player.throw();
    if (input.jump) this.player.jump();
    this.player.crouch(input.crouch);
  }

  protected look(turn: number, tilt: number): void {
    this.camera.look(turn, tilt);
  }

  protected step(input: Input, seconds: number): void {
    const { player, camera } = this;
    const yaw = camera.yaw;
    [this.lastFeet, this.lastHeading] = [this.feet, this.heading];
    player.look(yaw, camera.pitch);
    player.setIntentFromYaw(input.forward, input.right, yaw, input.sprint);
    this.world.stepOnce(seconds);
    camera.follow(seconds);

    this.heading += camera.yaw - yaw; // rotate with the platform
    if (!this.isThirdPerson) {
      this.heading = camera.yaw;
    } else if (input.forward || input.right || player.held) {
      const goal = camera.yaw + (player.held ? 0 : yawTowards(input.right, input.forward));
      this.heading += wrapped(goal - this.heading) * smoothing(seconds, TURN_SECONDS);
    }
    if (this.hasFallen(this.feet.z, this.rules.fallHeight, player.body, this.solid)) player.respawn();
    if (player.respawnCount !== this.respawns) this.resetView();
    const { x, y, z } = player.body.velocity;
    const speeds = [player.record.speed, player.record.sprint_speed] as [number, number];
    this.animator?.update(seconds, input.forward || input.right ? Math.hypot(x, y) : 0, player.isGrounded ? null : z, speeds);
  }

  private setBoom(): void {
    this.camera.boom = this.isThirdPerson ? this.rules.boomLength * this.zoomFactor : 0;
  }

  /** Call after a respawn. At a checkpoint the view keeps its direction. */
  private resetView(): void {
    const { checkpoint, radius, respawnCount } = this.player;
    this.respawns = respawnCount;
    if (new THREE.Vector3(...this.rules.start).distanceTo(checkpoint) < radius) this.camera.yaw = this.rules.yaw;
    this.heading = this.lastHeading = this.camera.yaw;
    this.camera.pitch = this.isThirdPerson ? THIRD_PERSON_PITCH : 0;
    this.lastFeet = this.feet;
    this.setBoom();
    this.camera.reset();
  }
}

/** In the axes of the .glb: it stands on the origin along y, and its visor faces -z. */
function capsuleModel(radius: number, height: number): THREE.Mesh {
  const part = (geometry: THREE.BufferGeometry, color: number) =>
    Object.assign(new THREE.Mesh(geometry, new THREE.MeshStandardMaterial({ color, roughness: 0.5 })), {
      castShadow: true,
      receiveShadow: true,
    });
  const body = new THREE.CapsuleGeometry(radius, height - 2 * radius, 8, 24).translate(0, height / 2, 0);
  const visor = new THREE.BoxGeometry(radius, 0.35 * radius, radius).translate(0, height - radius, -0.6 * radius);
  return part(body, 0xf08a24).add(part(visor, 0x222222));
}
