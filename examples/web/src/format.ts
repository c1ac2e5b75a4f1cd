// The part of world JSON that this loader reads. docs/world-json.md describes all of it.

export type Vec3 = [number, number, number];
export type Quat = [number, number, number, number];
/** By rows. */
export type Matrix = [Vec3, Vec3, Vec3];
export type Axis = "x" | "y" | "z";
export type Limits = [number | null, number | null];

export interface Placed {
  position?: Vec3;
  rotation?: Quat;
}

interface Named {
  id?: string | null;
  name?: string | null;
  extras?: Record<string, unknown> | null;
}

export type ShapeRecord =
  | { type: "box"; width: number; height: number; depth: number }
  | { type: "sphere"; radius: number }
  | { type: "capsule" | "cylinder" | "cone"; radius: number; height: number; axis?: Axis }
  | { type: "plane"; axis?: Axis }
  | { type: "convex"; geometry: string; matrix?: Matrix | null }
  | { type: "mesh"; geometry?: string; mesh?: string; matrix?: Matrix | null }
  | {
      type: "heightfield";
      geometry: string;
      cell_size?: number;
      cell_depth?: number;
      height_scale?: number;
      axis?: Axis;
    };

export interface Geometry {
  points?: number[];
  positions?: number[];
  indices?: number[] | null;
  heights?: number[][];
}

export interface ColliderRecord extends Placed, Named {
  shape: ShapeRecord;
  friction?: number;
  restitution?: number;
  surface_velocity?: Vec3;
  layers?: number | number[];
  collides_with?: number | number[];
  trigger?: boolean;
  enabled?: boolean;
}

export interface MassRecord {
  mass: number;
  center: Vec3;
  inertia: [Vec3, Vec3, Vec3];
}

export interface Keyframes {
  times: number[];
  positions: Vec3[];
  rotations?: Quat[] | null;
  loop?: boolean;
}

export interface BodyRecord extends Placed, Named {
  type?: "dynamic" | "kinematic" | "static";
  velocity?: Vec3;
  angular_velocity?: Vec3;
  mass?: number | MassRecord | null;
  density?: number | null;
  computed?: MassRecord;
  drag?: number | null;
  angular_drag?: number;
  use_gravity?: boolean;
  gravity_scale?: number;
  lock_position?: string;
  lock_rotation?: string;
  can_sleep?: boolean;
  sleeping?: boolean;
  friction?: number | null;
  restitution?: number | null;
  step_height?: number;
  slope_limit?: number;
  colliders?: ColliderRecord[];
  behaviors?: { type: string; settings?: unknown }[];
}

export interface CharacterRecord {
  body: string;
  radius?: number;
  height?: number;
  speed?: number;
  sprint_speed?: number;
  jump_speed?: number;
}

export interface DriveRecord {
  target_position?: number;
  target_velocity?: number;
  stiffness?: number | null;
  damping?: number | null;
  frequency?: number | null;
  damping_ratio?: number;
  max_force?: number | null;
}

export interface JointRecord extends Named {
  type: string;
  body_a: string;
  body_b?: string | null;
  enabled?: boolean;
  collide_connected?: boolean | string;
  frame_a?: Placed;
  frame_b?: Placed;
  limits?: Limits | null;
  motor?: DriveRecord | null;
  linear?: (string | Limits)[];
  angular?: (string | Limits)[];
  anchor_a?: Vec3;
  anchor_b?: Vec3;
  length?: number | null;
  compliance?: number;
  slack?: boolean;
}

export interface WorldRecord {
  format: "velora-world";
  version: number;
  up: "y" | "z";
  meters_per_unit?: number;
  time?: number;
  settings?: { gravity?: number | Vec3; drag?: number; fixed_step?: number };
  colliders?: ColliderRecord[];
  bodies?: BodyRecord[];
  characters?: CharacterRecord[];
  joints?: JointRecord[];
  no_collisions?: [string, string][];
  geometries?: Record<string, Geometry>;
}

const NEWEST_VERSION = 3;

/** Checks only what tells one kind of file from another. `velora check` checks the rest. */
export function parseWorld(text: string): WorldRecord {
  const record = JSON.parse(text);
  if (record?.format !== "velora-world") throw new Error("This is not a Velora world.");
  if (!(record.version <= NEWEST_VERSION)) {
    throw new Error(`It is in version ${record.version}, and this reads up to ${NEWEST_VERSION}.`);
  }
  if (record.up !== "y") throw new Error('Its "up" must be "y", as in a level from Blender.');
  return record;
}

export function labelOf(record: Named): string {
  return record.name ?? record.id ?? "unnamed";
}
