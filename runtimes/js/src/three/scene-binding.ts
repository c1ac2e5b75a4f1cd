/** Moves three.js objects with the bodies of a world. */
import { Box3, Matrix4, Mesh, type Object3D, Quaternion, Vector3 } from "three";
import type { Pose } from "../engine.js";
import { Body, type Character, type Vehicle } from "../members.js";
import type { PlacedRecord, Triple } from "../records.js";
import type { World } from "../world.js";

/** Gives an object the interpolated position and rotation of a body, a collider or a character. */
export function syncObject(object: Object3D, member: { interpolated(alpha?: number): Pose }, alpha?: number): void {
  const { position, rotation } = member.interpolated(alpha);
  object.position.set(position.x, position.y, position.z);
  object.quaternion.set(rotation.x, rotation.y, rotation.z, rotation.w);
}

/** Gives the pose to draw, or null once there is nothing left to draw. */
type PoseSource = (alpha: number) => Pose | null;

interface Link {
  source: PoseSource;
  /** The object's matrix in the frame of the source's pose. It holds the object's scale. */
  offset: Matrix4;
}

interface VehicleSettings {
  up?: Triple;
  wheels: { id?: string; mount: Triple }[];
}

const ONE = new Vector3(1, 1, 1);
const [position, rotation, parentMatrix] = [new Vector3(), new Quaternion(), new Matrix4()];

function matrixOf(pose: Pose, out = new Matrix4()): Matrix4 {
  const { x, y, z, w } = pose.rotation;
  return out.compose(position.copy(pose.position), rotation.set(x, y, z, w), ONE);
}

function startPose(record: PlacedRecord) {
  return { position: new Vector3(...(record.position ?? [])), rotation: new Quaternion(...(record.rotation ?? [])) };
}

/**
 * Binds the objects of an exported .glb to the bodies and wheels that their `userData.velora_id`
 * names. Each object keeps its scale, its parent and its offset from its body.
 *
 * The objects must be where the world's record has their bodies, as they are after an export. The
 * root may be moved and scaled. A .glb is Y-up, so the poses of a Z-up world are converted.
 */
export class SceneBinding {
  private readonly objects = new Map<string, Object3D>();
  private readonly links = new Map<Object3D, Link>();
  private readonly yaws = new Map<Character, number>();
  private readonly worldToRoot = new Matrix4();
  /** The linked objects, parents first. */
  private order: Object3D[] | null = null;

  constructor(
    readonly world: World,
    readonly root: Object3D,
  ) {
    if (world.record.up === "z") this.worldToRoot.set(1, 0, 0, 0, 0, 0, 1, 0, 0, -1, 0, 0, 0, 0, 0, 1);
    const wheels = new Map<string | undefined, [Vehicle, number]>();
    for (const vehicle of world.vehicles) {
      settingsOf(vehicle).wheels.forEach((wheel, index) => wheels.set(wheel.id, [vehicle, index]));
    }
    root.traverse((object) => {
      const id: unknown = object.userData.velora_id;
      if (typeof id !== "string" || object === root) return;
      if (!this.objects.has(id)) this.objects.set(id, object);
      const [body, wheel] = [world.find(id), wheels.get(id)];
      if (wheel) this.attachWheel(object, ...wheel);
      else if (body instanceof Body && body.character) this.attachCharacter(object, body.character);
      else if (body instanceof Body) this.attachBody(object, body);
    });
  }

  /** The first object that has this id. */
  objectOf(id: string): Object3D | undefined {
    return this.objects.get(id);
  }

  /** Turns a character's model. Its body always stays upright and unturned. */
  setYaw(character: Character, yaw: number): void {
    this.yaws.set(character, yaw);
  }

  /** Makes a descendant of the root follow any pose. `rest` is the pose that leaves it where it is. */
  attach(object: Object3D, source: PoseSource, rest: Pose): void {
    this.links.set(object, { source, offset: this.matrixIn(rest, object) });
    this.order = null;
  }

  /** Call this before drawing each frame. The object of a removed body is hidden. */
  update(alpha = this.world.alpha): void {
    for (const object of (this.order ??= this.linkedInOrder())) {
      const link = this.links.get(object);
      const pose = link?.source(alpha);
      if (link && pose) {
        const matrix = matrixOf(pose, object.matrix).premultiply(this.worldToRoot).multiply(link.offset);
        if (object.parent !== this.root) matrix.premultiply(this.matrixInRoot(object.parent, parentMatrix).invert());
        // Under a parent with uneven scale the matrix has shear, which a decomposition would lose.
        matrix.decompose(object.position, object.quaternion, object.scale);
        object.matrixAutoUpdate = false;
        object.matrixWorldNeedsUpdate = true;
      } else if (this.links.delete(object)) {
        object.visible = false;
      }
    }
  }

  private attachBody(object: Object3D, body: Body): void {
    this.attach(object, (alpha) => (body.isInWorld ? body.interpolated(alpha) : null), startPose(body.record));
  }

  /** The model follows the feet, since crouching lowers the capsule's centre. */
  private attachCharacter(object: Object3D, character: Character): void {
    const up = new Vector3().copy(this.world.up);
    const atFeet = (center: Pose, height: number, yaw: number) => ({
      position: new Vector3().copy(center.position).addScaledVector(up, -height / 2),
      rotation: new Quaternion().setFromAxisAngle(up, yaw),
    });
    const source = (alpha: number) =>
      character.isInWorld
        ? atFeet(character.interpolated(alpha), character.currentHeight, this.yaws.get(character) ?? character.yaw)
        : null;
    const height = character.body.colliders[0].record.shape.height ?? 0;
    this.attach(object, source, atFeet(startPose(character.body.record), height, character.yaw));
  }

  /** The hub is on the suspension's line, at the height of the middle of the wheel's model. */
  private attachWheel(object: Object3D, vehicle: Vehicle, index: number): void {
    const chassis = startPose(vehicle.body.record);
    const bounds = new Box3();
    object.traverse((part) => {
      if (!(part instanceof Mesh)) return;
      const [points, toChassis] = [part.geometry.getAttribute("position"), this.matrixIn(chassis, part)];
      for (let at = 0; at < points.count; at++) {
        bounds.expandByPoint(position.fromBufferAttribute(points, at).applyMatrix4(toChassis));
      }
    });
    if (bounds.isEmpty()) bounds.expandByPoint(new Vector3().setFromMatrixPosition(this.matrixIn(chassis, object)));
    const { up, wheels } = settingsOf(vehicle);
    const mount = new Vector3(...wheels[index].mount);
    const axis = up ? new Vector3(...up) : new Vector3().copy(this.world.up);
    const hub = bounds.getCenter(new Vector3()).sub(mount).projectOnVector(axis).add(mount);
    const rest = { position: hub.applyMatrix4(matrixOf(chassis)), rotation: chassis.rotation };
    this.attach(object, (alpha) => (vehicle.isInWorld ? vehicle.wheels(alpha)[index] : null), rest);
  }

  /** An object's matrix in the frame of a pose of the world. */
  private matrixIn(pose: Pose, object: Object3D): Matrix4 {
    return matrixOf(pose).premultiply(this.worldToRoot).invert().multiply(this.matrixInRoot(object, new Matrix4()));
  }

  private matrixInRoot(object: Object3D | null, out: Matrix4): Matrix4 {
    out.identity();
    for (let link = object; link && link !== this.root; link = link.parent) {
      if (link.matrixAutoUpdate) link.updateMatrix();
      out.premultiply(link.matrix);
    }
    return out;
  }

  private linkedInOrder(): Object3D[] {
    const found: Object3D[] = [];
    this.root.traverse((object) => {
      if (this.links.has(object)) found.push(object);
    });
    return found;
  }
}

function settingsOf(vehicle: Vehicle): VehicleSettings {
  return vehicle.record.settings as unknown as VehicleSettings;
}
