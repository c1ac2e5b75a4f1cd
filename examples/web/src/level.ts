// A Velora world as a Rapier world and a three.js group. Call `RAPIER.init()` first.

import RAPIER from "@dimforge/rapier3d-compat";
import * as THREE from "three";
import { labelOf } from "./format";
import type { BodyRecord, ColliderRecord, Keyframes, WorldRecord } from "./format";
import { addJoint } from "./joints";
import { Shapes, type MeshSource } from "./shapes";
import { ownTime, poseAt, principalInertia, rotation, vector } from "./spatial";

export interface Entity {
  record: BodyRecord;
  body: RAPIER.RigidBody;
  /** Holds a plain mesh for each collider. Replace its children with your own model. */
  object: THREE.Group;
  keyframes?: Keyframes;
}

const look = (color: number, options = {}) =>
  new THREE.MeshStandardMaterial({ color, flatShading: true, side: THREE.DoubleSide, ...options });
const LOOKS = { static: look(0x9aa3ad), kinematic: look(0x4f9dde), dynamic: look(0xe8913a) };
const TRIGGER_LOOK = look(0x57d98a, { transparent: true, opacity: 0.25 });

export class Level {
  readonly world: RAPIER.World;
  readonly group = new THREE.Group();
  readonly entities = new Map<string, Entity>();
  /** What the file holds and Rapier was not given. */
  readonly notes: string[] = [];
  time: number;
  private shapes: Shapes;

  constructor(
    readonly record: WorldRecord,
    meshes?: MeshSource,
  ) {
    const gravity = record.settings?.gravity ?? 9.8;
    this.world = new RAPIER.World(vector(Array.isArray(gravity) ? gravity : [0, -gravity, 0]));
    this.world.timestep = record.settings?.fixed_step || 1 / 120;
    this.world.lengthUnit = 1 / (record.meters_per_unit ?? 1);
    this.time = record.time ?? 0;
    this.shapes = new Shapes(record.geometries ?? {}, meshes);
    each(record.colliders, "colliders", (collider) =>
      this.addBody({ id: collider.id, name: collider.name, type: "static", colliders: [collider] }),
    );
    each(record.bodies, "bodies", (body) => this.addBody(body));
    const outside = this.world.createRigidBody(RAPIER.RigidBodyDesc.fixed());
    each(record.joints, "joints", (joint) => {
      if (joint.enabled === false) return;
      const b = joint.body_b ? this.entity(joint.body_b).body : outside;
      const dropped = addJoint(this.world, joint, this.entity(joint.body_a).body, b);
      if (dropped.length) this.notes.push(`${labelOf(joint)}: left out ${dropped.join(", ")}`);
    });
    each(record.no_collisions, "no_collisions", ([a, b]) => {
      const free = { type: "six_dof", body_a: a, body_b: b, collide_connected: false };
      const axes = { linear: Array(3).fill("free"), angular: Array(3).fill("free") };
      addJoint(this.world, { ...free, ...axes }, this.entity(a).body, this.entity(b).body);
    });
    this.sync();
  }

  entity(id: string): Entity {
    const found = this.entities.get(id);
    if (!found) throw new Error(`nothing has the id "${id}"`);
    return found;
  }

  step(): void {
    const before = this.time;
    this.time += this.world.timestep;
    for (const { body, keyframes } of this.entities.values()) {
      if (!keyframes) continue;
      if (ownTime(keyframes, this.time) < ownTime(keyframes, before)) {
        // It jumps back to its start, and must not sweep all before it on the way.
        const [start, startTurn] = poseAt(keyframes, keyframes.times[0]);
        body.setTranslation(start, true);
        if (startTurn) body.setRotation(startTurn, true);
      }
      const [position, turn] = poseAt(keyframes, this.time);
      body.setNextKinematicTranslation(position);
      if (turn) body.setNextKinematicRotation(turn);
    }
    this.world.step();
  }

  /** Move the drawn objects to their bodies. */
  sync(): void {
    for (const { body, object } of this.entities.values()) {
      object.position.copy(body.translation());
      object.quaternion.copy(body.rotation());
    }
  }

  private addBody(record: BodyRecord): void {
    const id = record.id ?? `#${this.entities.size}`;
    if (this.entities.has(id)) throw new Error(`the id "${id}" is used twice`);
    let keyframes: Keyframes | undefined;
    for (const { type, settings } of record.behaviors ?? []) {
      if (type === "keyframes") keyframes = settings as Keyframes;
      else this.notes.push(`${labelOf(record)}: left out the behaviour ${type}`);
    }
    const body = this.world.createRigidBody(this.describeBody(record, Boolean(keyframes)));
    const object = new THREE.Group();
    const entity = { record, body, object, keyframes };
    object.name = labelOf(record);
    body.userData = entity;
    each(record.colliders, "colliders", (collider) => this.addCollider(entity, collider));
    this.entities.set(id, entity);
    this.group.add(object);
  }

  private describeBody(record: BodyRecord, isKeyed: boolean): RAPIER.RigidBodyDesc {
    const { Dynamic, Fixed, KinematicPositionBased, KinematicVelocityBased } = RAPIER.RigidBodyType;
    const kinematic = isKeyed ? KinematicPositionBased : KinematicVelocityBased;
    const types = { dynamic: Dynamic, kinematic, static: Fixed };
    const free = (locks = "") => [..."xyz"].map((axis) => !locks.includes(axis)) as Flags;
    const description = new RAPIER.RigidBodyDesc(types[record.type ?? "dynamic"])
      .setTranslation(...(record.position ?? [0, 0, 0]))
      .setRotation(rotation(record.rotation))
      .setLinvel(...(record.velocity ?? [0, 0, 0]))
      .setAngvel(vector(record.angular_velocity))
      .setLinearDamping(record.drag ?? this.record.settings?.drag ?? 0)
      .setAngularDamping(record.angular_drag ?? 0)
      .setGravityScale(record.use_gravity === false ? 0 : (record.gravity_scale ?? 1))
      .enabledTranslations(...free(record.lock_position))
      .enabledRotations(...free(record.lock_rotation))
      .setCanSleep(record.can_sleep ?? true)
      .setSleeping(record.sleeping ?? false);
    const mass = massOf(record);
    if (!mass) return description;
    const [moments, axes] = principalInertia(mass);
    return description.setAdditionalMassProperties(mass.mass, vector(mass.center), moments, axes);
  }

  private addCollider({ record: owner, body, object }: Entity, record: ColliderRecord): void {
    const { solid, drawn, turn, offset } = this.shapes.get(record.shape);
    const mesh = new THREE.Mesh(drawn, record.trigger ? TRIGGER_LOOK : LOOKS[owner.type ?? "dynamic"]);
    mesh.position.copy(offset).applyQuaternion(rotation(record.rotation)).add(vector(record.position));
    mesh.quaternion.copy(rotation(record.rotation).multiply(turn));
    object.add(mesh);
    const description = new RAPIER.ColliderDesc(solid)
      .setTranslation(...mesh.position.toArray())
      .setRotation(mesh.quaternion)
      // A product of roots is the geometric mean that Velora takes.
      .setFriction(Math.sqrt(owner.friction ?? record.friction ?? 0.5))
      .setFrictionCombineRule(RAPIER.CoefficientCombineRule.Multiply)
      .setRestitution(owner.restitution ?? record.restitution ?? 0)
      .setRestitutionCombineRule(RAPIER.CoefficientCombineRule.Max)
      .setCollisionGroups(this.groupsOf(record))
      .setSensor(record.trigger ?? false)
      .setEnabled(record.enabled ?? true);
    if (massOf(owner) || record.trigger) description.setDensity(0);
    else if (typeof owner.mass !== "number") description.setDensity(owner.density ?? 1000);
    else description.setMass(owner.mass / owner.colliders!.length);
    if (record.surface_velocity) this.notes.push(`${labelOf(record)}: left out surface_velocity`);
    this.world.createCollider(description, body);
  }

  private groupsOf(record: ColliderRecord): number {
    const [layers, accepted] = [[record.layers ?? 0].flat(), [record.collides_with ?? []].flat()];
    if (layers.some((layer) => layer > 15)) {
      this.notes.push(`${labelOf(record)}: Rapier has 16 layers, so 16 to 31 count as 0 to 15`);
    }
    const mask = (numbers: number[]) => numbers.reduce((sum, n) => sum | (1 << n % 16), 0);
    return ((mask(layers) << 16) | (accepted.length ? mask(accepted) : 0xffff)) >>> 0;
  }
}

type Flags = [boolean, boolean, boolean];

function massOf(record: BodyRecord) {
  return record.computed ?? (typeof record.mass === "object" ? record.mass : null);
}

/** Adds an item's place in the file to any error that it raises. */
function each<T>(items: T[] | undefined, key: string, visit: (item: T) => void): void {
  (items ?? []).forEach((item, index) => {
    try {
      visit(item);
    } catch (error) {
      throw new Error(`${key}[${index}]: ${error instanceof Error ? error.message : error}`);
    }
  });
}
