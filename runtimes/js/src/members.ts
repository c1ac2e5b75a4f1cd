/** What a world holds. The engine has their state, and these objects keep only their records. */
import { checked, type Engine, type Pose, type Quat, type QuatLike, type Vec3, type VecLike } from "./engine.js";
import type {
  BehaviorRecord,
  BodyRecord,
  BodyType,
  CharacterRecord,
  ColliderRecord,
  Extras,
  GeometryRecord,
  JointRecord,
  MemberRecord,
} from "./records.js";
import type { World } from "./world.js";

export class Member<R extends MemberRecord = MemberRecord> {
  /** For the game's own object. */
  owner: unknown;

  /** @internal */
  constructor(
    readonly world: World,
    readonly handle: number,
    /** As it was loaded or added. `set` does not change it. */
    readonly record: R,
  ) {}

  protected get engine(): Engine {
    return this.world.engine;
  }

  get id(): string | null {
    return this.record.id ?? null;
  }

  get name(): string | null {
    return this.record.name ?? null;
  }

  /** The custom properties of its Blender object. */
  get extras(): Extras {
    return this.record.extras ?? {};
  }

  /** False once it has been removed, or has broken. */
  get isInWorld(): boolean {
    return this.world.has(this);
  }

  /** Changes settings, which have the keys of its record. After an error none has changed. */
  set(settings: Record<string, unknown>): void {
    this.engine.call("velora_set", this.handle, ...this.engine.json(settings));
  }

  remove(): void {
    this.world.remove(this);
  }
}

class PlacedMember<R extends MemberRecord> extends Member<R> {
  /** In the world. */
  get position(): Vec3 {
    return this.interpolated(1).position;
  }

  get rotation(): Quat {
    return this.interpolated(1).rotation;
  }

  /** The pose to draw: `alpha` of the way through the last step. */
  interpolated(alpha = this.world.alpha): Pose {
    const at = this.engine.reserve(4);
    this.engine.view.setInt32(at, this.handle, true);
    return this.engine.pose(this.engine.read("velora_poses", at, 1, checked(alpha)));
  }
}

export class Collider extends PlacedMember<ColliderRecord> {
  /** Null for loose scenery. */
  body: Body | null = null;
  /** The points, triangles or heights that its shape names. */
  geometry: GeometryRecord | null = null;
}

const BODY_TYPES: BodyType[] = ["dynamic", "kinematic", "static"];

export class Body extends PlacedMember<BodyRecord> {
  readonly colliders: Collider[] = [];
  readonly behaviors: Behavior[] = [];
  character: Character | null = null;

  private state(offset: number): number {
    return this.engine.read("velora_body_state", this.handle) + offset;
  }

  override get position(): Vec3 {
    return this.engine.vector(this.state(0));
  }

  /** It goes there at once, and hits nothing on the way. */
  override set position(position: VecLike) {
    this.set({ position });
  }

  override get rotation(): Quat {
    return this.engine.pose(this.state(0)).rotation;
  }

  override set rotation(rotation: QuatLike) {
    this.set({ rotation });
  }

  get velocity(): Vec3 {
    return this.engine.vector(this.state(56));
  }

  set velocity(velocity: VecLike) {
    this.set({ velocity });
  }

  get angularVelocity(): Vec3 {
    return this.engine.vector(this.state(80));
  }

  set angularVelocity(angular_velocity: VecLike) {
    this.set({ angular_velocity });
  }

  get centerOfMass(): Vec3 {
    return this.engine.vector(this.state(104));
  }

  get mass(): number {
    return this.engine.number(this.state(128));
  }

  get type(): BodyType {
    return BODY_TYPES[this.engine.int(this.state(136))];
  }

  get isSleeping(): boolean {
    return this.engine.int(this.state(140)) !== 0;
  }

  /** Pushes during the next step, at a point in the world or else at the centre of mass. */
  applyForce(force: VecLike, point?: VecLike): void {
    this.push("velora_apply_force", force ?? [], undefined, point);
  }

  applyTorque(torque: VecLike): void {
    this.push("velora_apply_force", undefined, torque ?? []);
  }

  /** Changes the momentum at once, at a point in the world or else at the centre of mass. */
  applyImpulse(impulse: VecLike, point?: VecLike): void {
    this.push("velora_apply_impulse", impulse ?? [], undefined, point);
  }

  applyAngularImpulse(impulse: VecLike): void {
    this.push("velora_apply_impulse", undefined, impulse ?? []);
  }

  private push(name: string, linear?: VecLike, angular?: VecLike, point?: VecLike): void {
    const engine = this.engine;
    engine.call(name, this.handle, engine.put(0, linear), engine.put(24, angular), engine.put(48, point));
  }

  /** Moves a kinematic body there over the next `step`, pushing others. */
  moveTo(position: VecLike, rotation: QuatLike = this.rotation): void {
    this.engine.put(24, rotation, 4);
    this.engine.call("velora_move_to", this.handle, this.engine.put(0, position));
  }
}

export class Joint extends Member<JointRecord> {
  private state(offset: number): number {
    return this.engine.read("velora_joint_state", this.handle) + offset;
  }

  /** What it carried in the last step. */
  get force(): Vec3 {
    return this.engine.vector(this.state(0));
  }

  get torque(): Vec3 {
    return this.engine.vector(this.state(24));
  }

  /** Of a hinge, counting whole turns. */
  get angle(): number {
    return this.engine.number(this.state(48));
  }

  /** Of a slider. */
  get position(): number {
    return this.engine.number(this.state(56));
  }
}

export type GroundState = "air" | "unsupported" | "steep" | "ground";
const GROUND_STATES: GroundState[] = ["air", "unsupported", "steep", "ground"];

export class Character extends Member<CharacterRecord> {
  body!: Body;

  private state(offset: number): number {
    return this.engine.read("velora_character_state", this.handle) + offset;
  }

  override get id(): string | null {
    return this.body.id;
  }

  override get name(): string | null {
    return this.body.name;
  }

  override get extras(): Extras {
    return this.body.extras;
  }

  /** The centre of its capsule. */
  get position(): Vec3 {
    return this.body.position;
  }

  /** The way that it faces at the start. */
  get yaw(): number {
    return this.record.yaw ?? 0;
  }

  get groundNormal(): Vec3 {
    return this.engine.vector(this.state(0));
  }

  get groundVelocity(): Vec3 {
    return this.engine.vector(this.state(24));
  }

  get radius(): number {
    return this.engine.number(this.state(48));
  }

  /** Less while it crouches. */
  get currentHeight(): number {
    return this.engine.number(this.state(56));
  }

  /** The total angle by which rotating ground has turned it. Add changes to a camera's yaw. */
  get carriedYaw(): number {
    return this.engine.number(this.state(64));
  }

  get groundState(): GroundState {
    return GROUND_STATES[this.engine.int(this.state(72))];
  }

  get isGrounded(): boolean {
    return this.groundState === "ground";
  }

  /** True while it crouches, and while it waits for room to stand up. */
  get isCrouching(): boolean {
    return this.engine.int(this.state(76)) !== 0;
  }

  get groundCollider(): Collider | null {
    return this.world.byHandle<Collider>(this.engine.int(this.state(80)));
  }

  /** The body that it carries. */
  get held(): Body | null {
    return this.world.byHandle<Body>(this.engine.int(this.state(84)));
  }

  /** Where `respawn` puts its feet. At first, where they were before its first step. */
  get checkpoint(): Vec3 {
    return this.engine.vector(this.state(88));
  }

  set checkpoint(checkpoint: VecLike) {
    this.set({ checkpoint });
  }

  /** How many times `respawn` or a trigger has sent it to its checkpoint. */
  get respawnCount(): number {
    return this.engine.int(this.state(112));
  }

  interpolated(alpha?: number): Pose {
    return this.body.interpolated(alpha);
  }

  /** Where to go, along x and z, or x and y if z is up. A length of 1 is full speed. */
  setIntent(a: number, b: number, sprint = false): void {
    this.engine.call("velora_set_intent", this.handle, checked(a), checked(b), sprint ? 1 : 0);
  }

  /** A yaw of 0 faces -z, or +y if z is up, and grows to the left. Strafe is to the right. */
  setIntentFromYaw(forward: number, strafe: number, yaw: number, sprint = false): void {
    this.engine.call("velora_set_intent_from_yaw", this.handle, ...[forward, strafe, yaw].map(checked), sprint ? 1 : 0);
  }

  /** Call when the key goes down. It happens as soon as it can, within `jump_buffer`. */
  jump(): void {
    this.engine.call("velora_jump", this.handle);
  }

  /** Crouches at once, or stands up as soon as there is room. */
  crouch(down = true): void {
    this.set({ crouch: down });
  }

  /** Puts its centre there, at rest. */
  teleport(position: VecLike): void {
    this.engine.call("velora_teleport", this.handle, this.engine.put(0, position));
  }

  /** Puts it on its checkpoint, at rest. It drops what it carries. */
  respawn(): void {
    this.engine.call("velora_respawn", this.handle);
  }

  /** Where it picks up, carries and throws. `setIntentFromYaw` also sets the yaw. */
  look(yaw: number, pitch = 0): void {
    this.engine.call("velora_look", this.handle, checked(yaw), checked(pitch));
  }

  /** Takes the dynamic body that it looks at, if that is within its reach and its strength. */
  pickUp(): Body | null {
    this.engine.call("velora_pick_up", this.handle);
    return this.held;
  }

  drop(): void {
    this.engine.call("velora_drop", this.handle);
  }

  /** Throws what it carries where it looks. */
  throw(): void {
    this.engine.call("velora_throw", this.handle);
  }
}

export class Behavior extends Member<BehaviorRecord> {
  body!: Body;

  /** Of paused keyframes: the time among their keys that they have reached. */
  get playhead(): number {
    return this.engine.number(this.engine.read("velora_behavior_state", this.handle));
  }

  /** Of a trigger action: how many times it has fired. */
  get count(): number {
    return this.engine.int(this.engine.read("velora_behavior_state", this.handle) + 8);
  }
}

export interface WheelState extends Pose {
  /** Along the ground's normal, forwards and sideways. */
  forces: Vec3;
  compression: number;
  steerAngle: number;
  spinSpeed: number;
  isSliding: boolean;
  ground: Collider | null;
}

export interface DriverInput {
  /** From -1, for reverse, to 1. */
  throttle?: number;
  /** From -1 to 1, which is to the left. */
  steering?: number;
  /** From 0 to 1. */
  brake?: number;
}

export class Vehicle extends Behavior {
  /** Takes over from any keyed driving. What is not given is 0. */
  drive({ throttle = 0, steering = 0, brake = 0 }: DriverInput): void {
    this.set({ driver: { enabled: true, throttle, steering, brake } });
  }

  /** Each wheel, with the pose at which to draw it. */
  wheels(alpha = this.world.alpha): WheelState[] {
    const engine = this.engine;
    return engine.list("velora_wheels", [this.handle, checked(alpha)], 112, (at) => ({
      ...engine.pose(at),
      forces: engine.vector(at + 56),
      compression: engine.number(at + 80),
      steerAngle: engine.number(at + 88),
      spinSpeed: engine.number(at + 96),
      isSliding: engine.int(at + 104) !== 0,
      ground: this.world.byHandle<Collider>(engine.int(at + 108)),
    }));
  }

  /** As `set`, for one wheel: `{ steer_angle: 0.2, drive_force: 900 }`. */
  setWheel(index: number, settings: Record<string, unknown>): void {
    this.engine.call("velora_set_wheel", this.handle, Number.isInteger(index) ? index : -1, ...this.engine.json(settings));
  }
}
