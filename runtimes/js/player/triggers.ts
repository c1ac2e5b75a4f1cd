/**
 * Draws triggers as blue glass, which is green while the player or a dynamic body is inside.
 * One with an action has no glass. A collectible is shown until it is collected.
 */

import * as THREE from "three";
import type { Behavior, Body, Collider } from "../src/index.js";
import { geometryOf, type SceneBinding, syncObject } from "../src/three.js";

const EMPTY = new THREE.Color(0x3388ff);
const OCCUPIED = new THREE.Color(0x33ee66);
/** The green fades over this long, so that a crossing within one frame is still seen. */
const GLOW_SECONDS = 0.5;

const isAction = ({ record }: Behavior) => record.type === "trigger_action";
const isCollectible = (behavior: Behavior) => isAction(behavior) && behavior.record.settings.is_collectible;

interface Glass {
  mesh: THREE.Mesh<THREE.BufferGeometry, THREE.MeshBasicMaterial>;
  visitors: Set<Collider>;
  leftAt: number;
}

export class Triggers {
  private readonly glasses = new Map<Collider, Glass>();
  private readonly collectibles: Set<Body>;
  private collected = 0;

  constructor(binding: SceneBinding, worldFrame: THREE.Object3D) {
    const { world } = binding;
    this.collectibles = new Set(world.bodies.filter((body) => body.behaviors.some(isCollectible)));
    world.on("action", ({ action }) => {
      if (!isCollectible(action)) return;
      this.collected++;
      binding.root.traverse((object) => {
        if (object.userData.velora_id === action.body.id) object.visible = false;
      });
    });
    for (const collider of world.colliders.filter((each) => each.record.trigger && !this.collectibles.has(each.body!))) {
      // The glass replaces the model, unless the object has children. The loader names only nodes.
      const model = binding.objectOf(collider.body?.id ?? "");
      if (model && !model.children.some((child) => "name" in child.userData)) model.visible = false;
      if (collider.body?.behaviors.some(isAction)) continue;
      const material = new THREE.MeshBasicMaterial({ transparent: true, opacity: 0.25, depthWrite: false, side: THREE.DoubleSide });
      // The offset stops a face that lies in a floor or a wall from flickering.
      material.setValues({ polygonOffset: true, polygonOffsetFactor: -1, toneMapped: false });
      const mesh = new THREE.Mesh(geometryOf(collider), material);
      worldFrame.add(mesh);
      this.glasses.set(collider, { mesh, visitors: new Set(), leftAt: -Infinity });
    }
    const counts = (body: Body | null) => body?.character || body?.type === "dynamic";
    world.on("triggerEnter", ({ trigger, collider, body }) => {
      if (counts(body)) this.glasses.get(trigger)?.visitors.add(collider);
    });
    world.on("triggerExit", ({ trigger, collider }) => {
      const glass = this.glasses.get(trigger);
      if (glass?.visitors.delete(collider)) glass.leftAt = world.time;
    });
  }

  /** A line of text, if the level has things to collect. */
  score(): string {
    return this.collectibles.size ? `Collected ${this.collected} of ${this.collectibles.size}` : "";
  }

  update(alpha: number): void {
    for (const [collider, { mesh, visitors, leftAt }] of this.glasses) {
      mesh.visible = collider.isInWorld;
      if (!mesh.visible) continue;
      syncObject(mesh, collider, alpha);
      const glow = visitors.size ? 1 : Math.max(0, 1 - (collider.world.time - leftAt) / GLOW_SECONDS);
      mesh.material.color.lerpColors(EMPTY, OCCUPIED, glow);
    }
  }
}
