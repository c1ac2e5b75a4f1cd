import { type BufferGeometry, type ColorRepresentation, EdgesGeometry, LineBasicMaterial, LineSegments, WireframeGeometry } from "three";
import type { Collider } from "../members.js";
import { geometryOf } from "./geometry.js";
import { syncObject } from "./scene-binding.js";

export interface DebugShapeOptions {
  /** The default is blue for a trigger, and otherwise green. */
  color?: ColorRepresentation;
}

/** A wireframe of a collider. Add it to a scene, and call `sync` after the collider has moved. */
export class DebugShape extends LineSegments<BufferGeometry, LineBasicMaterial> {
  constructor(
    readonly collider: Collider,
    { color = collider.record.trigger ? 0x3399ff : 0x33dd55 }: DebugShapeOptions = {},
  ) {
    const surface = geometryOf(collider);
    // Triangles are what these shapes are made of. In the others a face's diagonals mean nothing.
    const showsTriangles = ["mesh", "heightfield", "plane"].includes(collider.record.shape.type);
    super(showsTriangles ? new WireframeGeometry(surface) : new EdgesGeometry(surface), new LineBasicMaterial({ color }));
    this.sync();
  }

  /** Takes the collider's interpolated pose. It hides itself once the collider has been removed. */
  sync(alpha?: number): void {
    if (this.collider.isInWorld) syncObject(this, this.collider, alpha);
    else this.visible = false;
  }

  dispose(): void {
    this.geometry.dispose();
    this.material.dispose();
  }
}
