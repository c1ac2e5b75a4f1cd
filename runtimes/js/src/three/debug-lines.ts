import { BufferAttribute, BufferGeometry, Color, type ColorRepresentation, LineBasicMaterial, LineSegments, Vector3 } from "three";
import { partsOf, type VecLike } from "../engine.js";
import type { ContactEvent } from "../events.js";
import type { Body } from "../members.js";
import type { Hit, QueryFilter } from "../queries.js";
import type { World } from "../world.js";

/** A velocity is drawn as the distance covered in this time. */
const VELOCITY_SECONDS = 0.25;
const [WHITE, RED, YELLOW, CYAN] = [0xffffff, 0xff3333, 0xffdd33, 0x33ddff];

const vectorOf = (value: VecLike) => new Vector3().fromArray(partsOf(value));

/** Lines that are drawn afresh each frame: `clear`, then any of the others, then `commit`. */
export class DebugLines extends LineSegments<BufferGeometry, LineBasicMaterial> {
  private readonly values = { position: [] as number[], color: [] as number[] };

  constructor() {
    super(new BufferGeometry(), new LineBasicMaterial({ vertexColors: true, depthTest: false, toneMapped: false }));
    this.frustumCulled = false;
    this.renderOrder = 1;
  }

  override clear(): this {
    this.values.position.length = this.values.color.length = 0;
    return this;
  }

  line(from: VecLike, to: VecLike, color: ColorRepresentation = WHITE): this {
    const { r, g, b } = new Color(color);
    this.values.position.push(...vectorOf(from), ...vectorOf(to));
    this.values.color.push(r, g, b, r, g, b);
    return this;
  }

  /** A cross that is `size` wide. */
  point(at: VecLike, size = 0.1, color: ColorRepresentation = RED): this {
    for (const axis of [0, 1, 2]) {
      const half = new Vector3().setComponent(axis, size / 2);
      this.line(vectorOf(at).sub(half), vectorOf(at).add(half), color);
    }
    return this;
  }

  normal(at: VecLike, direction: VecLike, length = 0.3, color: ColorRepresentation = YELLOW): this {
    return this.line(at, vectorOf(direction).setLength(length).add(vectorOf(at)), color);
  }

  /** The point and the normal of a hit, or of a contact event. */
  contact({ point, normal }: Hit | ContactEvent): this {
    return this.point(point).normal(point, normal);
  }

  /** A body's centre of mass and velocity, and a character's ground normal. */
  body(body: Body): this {
    const center = body.centerOfMass;
    this.point(center, undefined, CYAN);
    this.line(center, vectorOf(center).addScaledVector(vectorOf(body.velocity), VELOCITY_SECONDS), CYAN);
    const { character } = body;
    if (!character?.isGrounded) return this;
    const feet = vectorOf(body.position).addScaledVector(vectorOf(body.world.up), -character.currentHeight / 2);
    return this.normal(feet, character.groundNormal);
  }

  /** The path of a cast, up to its hit if it has one. */
  cast(origin: VecLike, direction: VecLike, distance: number, hit: Hit | null): this {
    this.normal(origin, direction, hit?.distance ?? distance, hit ? RED : WHITE);
    return hit ? this.contact(hit) : this;
  }

  /** Casts a ray and draws it. */
  ray(world: World, origin: VecLike, direction: VecLike, distance = 100, filter?: QueryFilter): this {
    return this.cast(origin, direction, distance, world.raycastFirst(origin, direction, distance, filter));
  }

  /** Shows the lines added since `clear`. */
  commit(): void {
    const count = this.values.position.length / 3;
    if (count > (this.geometry.getAttribute("position")?.count ?? -1)) {
      this.geometry.dispose(); // A buffer on the GPU cannot grow.
      this.geometry = new BufferGeometry();
      for (const name of Object.keys(this.values)) {
        this.geometry.setAttribute(name, new BufferAttribute(new Float32Array(6 * count), 3));
      }
    }
    for (const [name, values] of Object.entries(this.values)) {
      (this.geometry.getAttribute(name) as BufferAttribute).set(values).needsUpdate = true;
    }
    this.geometry.setDrawRange(0, count);
  }

  dispose(): void {
    this.geometry.dispose();
    this.material.dispose();
  }
}
