/** Draws triggers as blue glass, which is green while the player or a dynamic body is inside. */

import * as THREE from "three";
import type { Body, Collider } from "../src/index.js";
import { geometryOf, type SceneBinding, syncObject } from "../src/three.js";

const EMPTY = new THREE.Color(0x3388ff);
const OCCUPIED = new THREE.Color(0x33ee66);
/** The green fades over this long, so that a crossing within one frame is still seen. */
const GLOW_SECONDS = 0.5;

interface Glass {
  mesh: THREE.Mesh<THREE.BufferGeometry, THREE.MeshBasicMaterial>;
  visitors: Set<Collider>;
  leftAt: number;
}

export class Triggers {
  private readonly glasses = new Map<Collider, Glass>();

  constructor(binding: SceneBinding, worldFrame: THREE.Object3D) {
    const { world } = binding;
    for (const collider of world.colliders.filter((each) => each.record.trigger)) {
      const material = new THREE.MeshBasicMaterial({ transparent: true, opacity: 0.25, depthWrite: false, side: THREE.DoubleSide });
      // The offset stops a face that lies in a floor or a wall from flickering.
      material.setValues({ polygonOffset: true, polygonOffsetFactor: -1, toneMapped: false });
      const mesh = new THREE.Mesh(geometryOf(collider), material);
      worldFrame.add(mesh);
      this.glasses.set(collider, { mesh, visitors: new Set(), leftAt: -Infinity });
      // The glass replaces the model, unless the object has children. The loader names only nodes.
      const model = binding.objectOf(collider.body?.id ?? "");
      if (model && !model.children.some((child) => "name" in child.userData)) model.visible = false;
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
