/** One instance of the WebAssembly module. Its functions and layouts are those of velora.h. */
import binary from "./binary.js";
import { toJson } from "./records.js";

export interface Vec3 {
  x: number;
  y: number;
  z: number;
}

export interface Quat extends Vec3 {
  w: number;
}

export interface Pose {
  position: Vec3;
  rotation: Quat;
}

/** A three.js vector passes as it is. */
export type VecLike = Vec3 | ArrayLike<number>;
export type QuatLike = Quat | ArrayLike<number>;

/** Bad input. The message names its place, and the world is as it was. */
export class VeloraError extends Error {
  override name = "VeloraError";
}

type Exports = Record<string, (...values: number[]) => number>;

let compiled: Promise<WebAssembly.Module> | undefined;

async function compile(): Promise<WebAssembly.Module> {
  const bytes = Uint8Array.from(atob(binary), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return WebAssembly.compile(await new Response(stream).arrayBuffer());
}

/** Memory for small arguments and results, at these offsets. */
export const RESULT = 0;
export const COUNT = 256;
export const ARGUMENT = 264;
const SCRATCH_SIZE = 512;

const encoder = new TextEncoder();
const decoder = new TextDecoder();

/** Each world has its own instance, so the garbage collector frees it and nothing else must. */
export class Engine {
  readonly scratch: number;
  private readonly exports: Exports;
  private readonly memory: WebAssembly.Memory;
  private readonly world: number;
  private cachedView: DataView;
  private buffer = 0;
  private bufferSize = 0;
  private hasTrapped = false;

  static async create(): Promise<Engine> {
    return new Engine(await WebAssembly.instantiate(await (compiled ??= compile())));
  }

  private constructor(instance: WebAssembly.Instance) {
    this.exports = instance.exports as Exports;
    this.memory = instance.exports.memory as WebAssembly.Memory;
    this.exports._initialize();
    this.world = this.exports.velora_create();
    this.scratch = this.exports.velora_reallocate(0, SCRATCH_SIZE);
    this.cachedView = new DataView(this.memory.buffer);
  }

  /** Growing the memory detaches its old buffer. */
  get view(): DataView {
    if (this.cachedView.buffer !== this.memory.buffer) this.cachedView = new DataView(this.memory.buffer);
    return this.cachedView;
  }

  call(name: string, ...values: number[]): void {
    let status: number | undefined;
    try {
      if (!this.hasTrapped) status = this.exports[name](this.world, ...values);
    } catch (error) {
      if (!(error instanceof WebAssembly.RuntimeError)) throw error;
      this.hasTrapped = true;
    }
    if (status === undefined) throw new RangeError("The world ran out of memory, and cannot be used any more");
    if (status !== 0) throw new VeloraError(this.text(this.exports.velora_error(this.world)));
  }

  /** Calls a function that fills a struct, and returns where that is. */
  read(name: string, ...values: number[]): number {
    this.call(name, ...values, this.scratch + RESULT);
    return this.scratch + RESULT;
  }

  /** Calls a function that fills an array, with room for all of it, and reads each item. */
  list<T>(name: string, values: number[], itemSize: number, item: (at: number) => T, most = Infinity): T[] {
    for (let capacity = Math.min(most, 64); ; ) {
      const start = this.reserve(capacity * itemSize);
      this.call(name, ...values, start, capacity, this.scratch + COUNT);
      const count = Math.min(most, this.int(this.scratch + COUNT));
      if (count <= capacity) return Array.from({ length: count }, (_, index) => item(start + index * itemSize));
      capacity = count;
    }
  }

  /** Memory for one call's array or text. The next call may move it. */
  reserve(size: number): number {
    if (size > this.bufferSize) {
      this.buffer = this.allocate(this.buffer, (this.bufferSize = size));
      if (!this.buffer) this.bufferSize = 0;
    }
    if (size > this.bufferSize) throw new VeloraError(`There is no memory for ${size} bytes of input`);
    return this.buffer;
  }

  /** Frees `old`. Returns 0 if there is no room. */
  allocate(old: number, size: number): number {
    return size < 2 ** 31 ? this.exports.velora_reallocate(old, size) >>> 0 : (this.exports.velora_reallocate(old, 0), 0);
  }

  /** The address and the length of a record's JSON. */
  json(record: unknown): [number, number] {
    const bytes = encoder.encode(typeof record === "string" ? record : toJson(record));
    const start = this.reserve(bytes.length + 1);
    new Uint8Array(this.memory.buffer).set(bytes, start);
    return [start, bytes.length];
  }

  text(at: number): string {
    const bytes = new Uint8Array(this.memory.buffer, at >>> 0);
    return decoder.decode(bytes.subarray(0, bytes.indexOf(0)));
  }

  int(at: number): number {
    return this.view.getInt32(at, true);
  }

  number(at: number): number {
    return this.view.getFloat64(at, true);
  }

  vector(at: number): Vec3 {
    return { x: this.number(at), y: this.number(at + 8), z: this.number(at + 16) };
  }

  pose(at: number): Pose {
    return { position: this.vector(at), rotation: { ...this.vector(at + 24), w: this.number(at + 48) } };
  }

  /** Writes a vector or a rotation at an offset of the arguments. Returns its address, or NULL. */
  put(offset: number, value: VecLike | QuatLike | undefined, count = 3): number {
    if (value === undefined) return 0;
    const parts = partsOf(value);
    const at = this.scratch + ARGUMENT + offset;
    for (let index = 0; index < count; index++) this.view.setFloat64(at + 8 * index, checked(parts[index]), true);
    return at;
  }
}

export function partsOf(value: VecLike | QuatLike): ArrayLike<number> {
  if (typeof value !== "object" || value === null) return [];
  return "x" in value ? [value.x, value.y, value.z, (value as Quat).w] : value;
}

/** Anything but a number becomes NaN, which the engine refuses by the argument's name. */
export function checked(value: unknown): number {
  return typeof value === "number" ? value : NaN;
}
