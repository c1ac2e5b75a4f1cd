import { checked, COUNT, Engine, type QuatLike, type Vec3, type VecLike, VeloraError } from "./engine.js";
import { ENGINE_EVENTS, type EventName, type Occurrence, takeEvents, type WorldEvents } from "./events.js";
import { type Behavior, Body, type Character, Collider, Joint, type Member, Vehicle } from "./members.js";
import { box, capsule, type Hit, Queries, type QueryFilter, ray, sphere } from "./queries.js";
import { type BodyRecord, type Extras, type Members, type MeshSource, type PlacedRecord, withMeshes, type WorldRecord } from "./records.js";
import { type Added, Registry } from "./registry.js";

export interface LoadOptions {
  /** Gives the triangles of the meshes that the record names and does not hold. */
  meshes?: MeshSource;
}

type Listener = (event: never) => void;

export class World {
  /** @internal */
  readonly engine: Engine;
  /** As it was loaded. */
  readonly record: WorldRecord;
  private readonly registry: Registry;
  private readonly queries: Queries;
  private readonly listeners = new Map<EventName, Set<Listener>>();
  private readonly pending: Occurrence[] = [];
  private isStepping = false;
  private isEmitting = false;

  /** Loads world JSON: its text, or the object that the text holds. */
  static async load(source: string | WorldRecord, { meshes }: LoadOptions = {}): Promise<World> {
    const engine = await Engine.create();
    if (typeof source !== "string" || meshes) {
      const given = typeof source === "string" ? parsed(source) : source;
      const record = meshes ? withMeshes(given, meshes) : given;
      engine.call("velora_load", ...engine.json(record));
      return new World(engine, record);
    }
    engine.call("velora_load", ...engine.json(source));
    return new World(engine, parsed(source));
  }

  /** An empty world, with the `settings` of world JSON. */
  static create(settings: Record<string, unknown> = {}, up: "y" | "z" = "y"): Promise<World> {
    return World.load({ format: "velora-world", version: 3, up, settings });
  }

  private constructor(engine: Engine, record: WorldRecord) {
    this.engine = engine;
    this.record = record;
    this.registry = new Registry(this, engine);
    this.queries = new Queries(engine, (handle) => this.byHandle<Collider>(handle)!);
    this.registry.adopt(record, 1);
    this.listen();
  }

  // ---- Settings and time

  private state(offset: number): number {
    return this.engine.read("velora_world_state") + offset;
  }

  /** The seconds that have been simulated. */
  get time(): number {
    return this.engine.number(this.state(0));
  }

  get fixedStep(): number {
    return this.engine.number(this.state(8));
  }

  /** The time that `step` has left over, as a fraction of a fixed step. For interpolation. */
  get alpha(): number {
    return this.engine.number(this.state(16));
  }

  get up(): Vec3 {
    return this.engine.vector(this.state(24));
  }

  get gravity(): Vec3 {
    return this.engine.vector(this.state(48));
  }

  /** The custom properties of the scene. */
  get extras(): Extras {
    return this.record.extras ?? {};
  }

  /** Changes any of world JSON's `settings` but the solver. */
  set(settings: Record<string, unknown>): void {
    this.engine.call("velora_set", 0, ...this.engine.json(settings));
  }

  /**
   * Lets `dt` seconds pass in whole fixed steps, and keeps the rest for the next call. Time beyond
   * `max_sub_steps` steps is dropped. Returns how many were taken.
   */
  step(dt: number): number {
    return this.stepping(() => {
      const steps = this.engine.int(this.engine.read("velora_begin_frame", checked(dt)));
      for (let step = 0; step < steps; step++) this.advance(this.fixedStep || dt, "velora_next_step");
      return steps;
    });
  }

  /** Takes exactly one step. */
  stepOnce(dt = this.fixedStep): void {
    this.stepping(() => this.advance(dt, "velora_step_once", checked(dt)));
  }

  private stepping<T>(work: () => T): T {
    if (this.isStepping) throw new VeloraError("The world is in the middle of a step, so a listener cannot step it");
    this.isStepping = true;
    try {
      return work();
    } finally {
      this.isStepping = false;
    }
  }

  private advance(dt: number, name: string, ...values: number[]): void {
    this.emit([["beforeStep", { dt }]]);
    this.engine.call(name, ...values);
    const events = takeEvents(this.engine, this.registry.byHandle);
    const broken = events.filter((event) => event[0] === "jointBreak");
    for (const [, { joint }] of broken) this.registry.forget(joint);
    if (broken.length) this.registry.prune("track");
    events.push(["step", { dt }]);
    this.emit(events);
  }

  /** A digest of every body's pose and velocity. It is the same in Blender, Python and C. */
  stateHash(): string {
    return this.engine.text(this.engine.read("velora_state_hash"));
  }

  // ---- Events

  /** Returns a function that removes the listener. A listener may change the world, but not step it. */
  on<N extends EventName>(name: N, listener: (event: WorldEvents[N]) => void): () => void {
    if (!["step", "beforeStep", ...ENGINE_EVENTS].includes(name)) throw new VeloraError(`There is no event named ${name}`);
    const listeners = this.listeners.get(name) ?? new Set();
    this.listeners.set(name, listeners.add(listener));
    this.listen();
    return () => {
      listeners.delete(listener);
      this.listen();
    };
  }

  private listen(): void {
    const isWanted = (name: EventName) => name === "jointBreak" || this.listeners.get(name)?.size;
    this.engine.call("velora_listen", ENGINE_EVENTS.reduce((mask, name, bit) => mask | (isWanted(name) ? 1 << bit : 0), 0));
  }

  /** Events that a listener causes are queued. The first error is thrown once all have run. */
  private emit(events: Occurrence[]): void {
    for (const event of events) this.pending.push(event);
    if (this.isEmitting) return;
    this.isEmitting = true;
    const errors: unknown[] = [];
    for (const [name, event] of this.pending) {
      for (const listener of [...(this.listeners.get(name) ?? [])]) {
        try {
          listener(event as never);
        } catch (error) {
          errors.push(error);
        }
      }
    }
    this.pending.length = 0;
    this.isEmitting = false;
    if (errors.length) throw errors[0];
  }

  // ---- Members

  get bodies(): readonly Body[] {
    return this.registry.list("body");
  }

  /** The loose ones, and those of bodies. */
  get colliders(): readonly Collider[] {
    return this.registry.list("collider");
  }

  get joints(): readonly Joint[] {
    return this.registry.list("joint");
  }

  get characters(): readonly Character[] {
    return this.registry.list("character");
  }

  get vehicles(): readonly Vehicle[] {
    return this.registry.list<Behavior>("behavior").filter((it) => it instanceof Vehicle);
  }

  get fields(): readonly Member[] {
    return this.registry.list("field");
  }

  /** The keyed settings. */
  get tracks(): readonly Member[] {
    return this.registry.list("track");
  }

  /** The level's empties, such as spawn points. */
  get markers(): readonly PlacedRecord[] {
    return this.record.markers ?? [];
  }

  /** The member with an id, or null. */
  find(id: string): Member | null {
    return this.registry.byId.get(id) ?? null;
  }

  /** The body with an id. It is an error if there is none. */
  body(id: string): Body {
    return this.required(id, Body, "body");
  }

  collider(id: string): Collider {
    return this.required(id, Collider, "collider");
  }

  joint(id: string): Joint {
    return this.required(id, Joint, "joint");
  }

  private required<T>(id: string, type: new (...values: never[]) => T, kind: string): T {
    const found = this.find(id);
    if (!(found instanceof type)) throw new VeloraError(`No ${kind} has the id '${id}'`);
    return found;
  }

  has(member: Member): boolean {
    return this.registry.byHandle.get(member?.handle) === member && member !== undefined;
  }

  /** @internal */
  byHandle<T extends Member>(handle: number): T | null {
    return (this.registry.byHandle.get(handle) as T | undefined) ?? null;
  }

  /** Adds all that the record lists, or nothing after an error. */
  add(members: Members, { meshes }: LoadOptions = {}): Added {
    if (typeof members !== "object") throw new VeloraError("add takes an object that lists members");
    const record = meshes ? withMeshes(members, meshes) : members;
    this.engine.call("velora_add", ...this.engine.json(record), this.engine.scratch + COUNT);
    return this.registry.adopt(record, this.engine.int(this.engine.scratch + COUNT));
  }

  addBody(body: BodyRecord): Body {
    return this.add({ bodies: [body] }).bodies[0];
  }

  /** A body takes its colliders, joints, behaviours and character with it. */
  remove(member: Member): void {
    this.engine.call("velora_remove", this.handleOf(member));
    const exits = takeEvents(this.engine, this.registry.byHandle);
    this.registry.forgetWithDependents(member);
    this.emit(exits);
  }

  /** Keeps two bodies or loose colliders from colliding, or lets them again. */
  setCollides(a: Body | Collider, b: Body | Collider, collides: boolean): void {
    this.engine.call("velora_set_collides", this.handleOf(a), this.handleOf(b), collides ? 1 : 0);
  }

  private handleOf(member: Member): number {
    if (!this.has(member)) throw new VeloraError(`'${member?.name ?? member?.id}' is not in this world`);
    return member.handle;
  }

  /**
   * Seven numbers for each body: its position, and its rotation as x, y, z and w. They are
   * interpolated for drawing; an `alpha` of 1 gives the present poses.
   */
  poses(bodies: readonly (Body | Collider)[] = this.bodies, alpha = this.alpha, out?: Float64Array): Float64Array {
    const count = bodies.length;
    const start = this.engine.reserve(60 * count + 8);
    const view = this.engine.view;
    bodies.forEach((body, index) => view.setInt32(start + 56 * count + 4 * index, this.handleOf(body), true));
    this.engine.call("velora_poses", start + 56 * count, count, checked(alpha), start);
    const poses = out ?? new Float64Array(7 * count);
    poses.set(new Float64Array(this.engine.view.buffer, start, 7 * count));
    return poses;
  }

  // ---- Queries

  /** The first hit on each collider along a ray, nearest first. */
  raycast(origin: VecLike, direction: VecLike, maxDistance = Infinity, filter: QueryFilter = {}): Hit[] {
    return this.queries.cast(ray(origin), direction, maxDistance, filter, Infinity);
  }

  raycastFirst(origin: VecLike, direction: VecLike, maxDistance = Infinity, filter: QueryFilter = {}): Hit | null {
    return this.queries.cast(ray(origin), direction, maxDistance, filter, 1)[0] ?? null;
  }

  /** The first thing that a sphere would touch. */
  sphereCast(origin: VecLike, radius: number, direction: VecLike, distance = Infinity, filter: QueryFilter = {}): Hit | null {
    return this.queries.cast(sphere(origin, radius), direction, distance, filter, 1)[0] ?? null;
  }

  boxCast(
    center: VecLike,
    halfExtents: VecLike,
    rotation: QuatLike,
    direction: VecLike,
    distance = Infinity,
    filter: QueryFilter = {},
  ): Hit | null {
    return this.queries.cast(box(center, halfExtents, rotation), direction, distance, filter, 1)[0] ?? null;
  }

  /** `a` and `b` are the centres of its caps. */
  capsuleCast(a: VecLike, b: VecLike, radius: number, direction: VecLike, distance = Infinity, filter: QueryFilter = {}): Hit | null {
    return this.queries.cast(capsule(a, b, radius), direction, distance, filter, 1)[0] ?? null;
  }

  overlapSphere(center: VecLike, radius: number, filter: QueryFilter = {}): Collider[] {
    return this.queries.overlap(sphere(center, radius), filter);
  }

  overlapBox(center: VecLike, halfExtents: VecLike, rotation?: QuatLike, filter: QueryFilter = {}): Collider[] {
    return this.queries.overlap(box(center, halfExtents, rotation), filter);
  }

  overlapCapsule(a: VecLike, b: VecLike, radius: number, filter: QueryFilter = {}): Collider[] {
    return this.queries.overlap(capsule(a, b, radius), filter);
  }
}

function parsed(text: string): WorldRecord {
  try {
    return JSON.parse(text.replace(/^\uFEFF/, ""));
  } catch (error) {
    throw new VeloraError(`The text is not JSON: ${(error as Error).message}`);
  }
}
