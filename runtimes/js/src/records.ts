/** World JSON. Its schema and its manual list every key; those that a game often reads are typed. */

export type Triple = [number, number, number];
export type Quadruple = [number, number, number, number];
export type Extras = Record<string, unknown>;

export interface MemberRecord {
  id?: string | null;
  name?: string | null;
  extras?: Extras | null;
  [key: string]: unknown;
}

export interface PlacedRecord extends MemberRecord {
  position?: Triple;
  rotation?: Quadruple;
}

export interface ShapeRecord {
  type: "box" | "sphere" | "capsule" | "cylinder" | "cone" | "plane" | "convex" | "mesh" | "heightfield";
  width?: number;
  height?: number;
  depth?: number;
  radius?: number;
  axis?: "x" | "y" | "z";
  /** A key of `geometries`. */
  geometry?: string;
  /** A name for the `meshes` option, in place of `geometry`. */
  mesh?: string;
  matrix?: [Triple, Triple, Triple] | null;
  cell_size?: number;
  cell_depth?: number | null;
  height_scale?: number;
  thickness?: number;
}

export interface GeometryRecord {
  points?: ArrayLike<number>;
  positions?: ArrayLike<number>;
  indices?: ArrayLike<number> | null;
  heights?: ArrayLike<number>[];
}

export interface ColliderRecord extends PlacedRecord {
  shape: ShapeRecord;
  trigger?: boolean;
}

export interface BehaviorRecord extends MemberRecord {
  type: string;
  settings: Record<string, unknown>;
}

export type BodyType = "dynamic" | "kinematic" | "static";

export interface BodyRecord extends PlacedRecord {
  type?: BodyType;
  colliders?: ColliderRecord[];
  behaviors?: BehaviorRecord[];
}

export interface CharacterRecord extends MemberRecord {
  body: string;
  /** The way that it faces at the start, as for `setIntentFromYaw`. */
  yaw?: number;
}

export interface JointRecord extends MemberRecord {
  type: "fixed" | "glue" | "hinge" | "slider" | "cone_twist" | "six_dof" | "distance" | "target";
  body_a: string;
  body_b?: string | null;
}

/** Members to add to a world. */
export interface Members {
  colliders?: ColliderRecord[];
  bodies?: BodyRecord[];
  characters?: CharacterRecord[];
  joints?: JointRecord[];
  fields?: MemberRecord[];
  tracks?: MemberRecord[];
  no_collisions?: [string, string][];
  geometries?: Record<string, GeometryRecord>;
}

export interface WorldRecord extends Members {
  format: string;
  version: number;
  up: "y" | "z";
  settings?: Record<string, unknown>;
  markers?: PlacedRecord[];
  extras?: Extras | null;
  [key: string]: unknown;
}

/** The triangles of the meshes that a file names and does not hold. */
export type MeshSource = (name: string) => GeometryRecord | undefined;

/**
 * As `JSON.stringify`, which would turn NaN into null and -0 into 0. It also takes typed arrays,
 * and vectors as `{x, y, z}` or `{x, y, z, w}`. The engine names the place of a number that is not
 * finite, which is written as text.
 */
export function toJson(value: unknown, depth = 0): string {
  if (typeof value === "number") {
    return Object.is(value, -0) ? "-0.0" : Number.isFinite(value) ? String(value) : `"${value}"`;
  }
  if (typeof value === "string" || typeof value === "boolean") return JSON.stringify(value);
  if (typeof value !== "object" || value === null) return "null";
  if (depth > 64) return "[".repeat(depth); // it holds itself, and the engine refuses the nesting
  const inner = (item: unknown) => toJson(item, depth + 1);
  if (Array.isArray(value) || ArrayBuffer.isView(value)) {
    return `[${Array.from(value as ArrayLike<unknown>, inner).join()}]`;
  }
  if ("x" in value && "y" in value && "z" in value) {
    return inner([value.x, value.y, value.z, ...("w" in value ? [value.w] : [])]);
  }
  const entries = Object.entries(value).filter(([key, item]) => item !== undefined && key !== "extras");
  return `{${entries.map(([key, item]) => `${JSON.stringify(key)}:${inner(item)}`).join()}}`;
}

/** A copy in which each named mesh is among the geometries. Records that are not valid are left. */
export function withMeshes<T extends Members>(record: T, meshes: MeshSource): T {
  const copy = structuredClone(record);
  const ofBodies = [copy.bodies ?? []].flat().flatMap((body) => body?.colliders ?? []);
  for (const collider of [copy.colliders ?? [], ofBodies].flat()) {
    const name = collider?.shape?.mesh;
    if (typeof name !== "string") continue;
    const key = `mesh:${name}`;
    const geometry = copy.geometries?.[key] ?? meshes(name);
    if (!geometry) continue;
    (copy.geometries ??= {})[key] = geometry;
    collider.shape = { ...collider.shape, mesh: undefined, geometry: key };
  }
  return copy;
}
