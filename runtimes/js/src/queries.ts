/** Casts and overlaps. */
import { ARGUMENT, checked, type Engine, partsOf, type QuatLike, type Vec3, type VecLike, VeloraError } from "./engine.js";
import type { Body, Character, Collider } from "./members.js";

export interface QueryFilter {
  /** Numbers from 0 to 31. The default is every layer. */
  layers?: number | readonly number[];
  /** Whether triggers are found. */
  triggers?: boolean;
  ignore?: Body | Collider | Character | readonly (Body | Collider | Character)[];
}

export interface Hit {
  collider: Collider;
  body: Body | null;
  distance: number;
  point: Vec3;
  normal: Vec3;
}

/** `VeloraProbe`, less its filter. */
export interface Probe {
  type: number;
  position: VecLike;
  rotation?: QuatLike;
  size?: number[];
}

export const ray = (position: VecLike): Probe => ({ type: 0, position });
export const sphere = (position: VecLike, radius: number): Probe => ({ type: 1, position, size: [radius, 0, 0] });

export function box(position: VecLike, halfExtents: VecLike, rotation?: QuatLike): Probe {
  const half = partsOf(halfExtents);
  return { type: 3, position, rotation, size: [0, 1, 2].map((axis) => 2 * checked(half[axis])) };
}

/** `a` and `b` are the centres of its caps. */
export function capsule(a: VecLike, b: VecLike, radius: number): Probe {
  const [from, to] = [partsOf(a), partsOf(b)];
  const [x, y, z] = [0, 1, 2].map((axis) => to[axis] - from[axis]);
  const length = Math.sqrt(x * x + y * y + z * z);
  // The shortest turn from the y axis to the nearer of its two ends. The engine normalises it.
  const sign = y < 0 ? -1 : 1;
  const rotation = length > 1e-9 ? [sign * z, 0, -sign * x, length + sign * y] : undefined;
  const position = [0, 1, 2].map((axis) => (from[axis] + to[axis]) / 2);
  return { type: 2, position, rotation, size: [radius, length + 2 * radius, 0] };
}

export class Queries {
  private ignored = 0;
  private ignoredRoom = 0;

  constructor(
    private readonly engine: Engine,
    private readonly collider: (handle: number) => Collider,
  ) {}

  cast(probe: Probe, direction: VecLike, distance: number, filter: QueryFilter, most: number): Hit[] {
    const engine = this.engine;
    const values = [this.write(probe, filter), engine.put(104, direction ?? []), checked(distance)];
    const read = (at: number): Hit => {
      const collider = this.collider(engine.int(at + 56));
      const [point, normal] = [engine.vector(at), engine.vector(at + 24)];
      return { collider, body: collider.body, distance: engine.number(at + 48), point, normal };
    };
    return engine.list("velora_cast", values, 64, read, most);
  }

  overlap(probe: Probe, filter: QueryFilter): Collider[] {
    return this.engine.list("velora_overlap", [this.write(probe, filter)], 4, (at) => this.collider(this.engine.int(at)));
  }

  private write(probe: Probe, { layers = [], triggers = false, ignore = [] }: QueryFilter): number {
    const engine = this.engine;
    const ignored = [ignore].flat();
    if (ignored.length > this.ignoredRoom) {
      this.ignored = engine.allocate(this.ignored, 4 * ignored.length);
      this.ignoredRoom = this.ignored ? ignored.length : 0;
    }
    if (this.ignored) ignored.forEach((member, index) => engine.view.setInt32(this.ignored + 4 * index, member.handle, true));
    let mask = 0;
    for (const layer of [layers].flat()) {
      if (!(Number.isInteger(layer) && layer >= 0 && layer < 32)) {
        throw new VeloraError(`layers must be whole numbers from 0 to 31, not ${layer}`);
      }
      mask |= 1 << layer;
    }
    engine.put(0, probe.position ?? []);
    engine.put(24, probe.rotation ?? [0, 0, 0, 1], 4);
    engine.put(56, probe.size);
    const at = engine.scratch + ARGUMENT;
    [probe.type, mask, triggers ? 1 : 0, ignored.length, this.ignored].forEach((value, index) =>
      engine.view.setInt32(at + 80 + 4 * index, value, true),
    );
    return at;
  }
}
