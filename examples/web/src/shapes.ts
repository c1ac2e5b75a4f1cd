// Each shape twice: for Rapier to collide with, and for three.js to draw.

import RAPIER from "@dimforge/rapier3d-compat";
import * as THREE from "three";
import { ConvexGeometry } from "three/addons/geometries/ConvexGeometry.js";
import type { Geometry, Matrix, ShapeRecord } from "./format";

/** Gives the triangles of a mesh that the file only names. */
export type MeshSource = (name: string) => Geometry | undefined;

export interface Shape {
  solid: RAPIER.Shape;
  drawn: THREE.BufferGeometry;
  /** Both libraries stand round shapes along y, and centre a plane's slab. */
  turn: THREE.Quaternion;
  offset: THREE.Vector3;
}

const PLANE_SIZE = 1000;
const AXES = { x: [1, 0, 0], y: [0, 1, 0], z: [0, 0, 1] } as const;
type Pair = [RAPIER.Shape, THREE.BufferGeometry];

export class Shapes {
  private made = new Map<string, Shape>();

  constructor(
    private geometries: Record<string, Geometry>,
    private meshes?: MeshSource,
  ) {}

  get(record: ShapeRecord): Shape {
    const key = JSON.stringify(record);
    if (!this.made.has(key)) {
      const [solid, drawn] = this.make(record);
      const axis = new THREE.Vector3(...AXES[("axis" in record && record.axis) || "y"]);
      const turn = new THREE.Quaternion().setFromUnitVectors(new THREE.Vector3(0, 1, 0), axis);
      const offset = axis.multiplyScalar(record.type === "plane" ? -0.5 : 0);
      this.made.set(key, { solid, drawn, turn, offset });
    }
    return this.made.get(key)!;
  }

  private make(shape: ShapeRecord): Pair {
    switch (shape.type) {
      case "box":
        return box(shape.width, shape.height, shape.depth);
      case "plane":
        return box(PLANE_SIZE, 1, PLANE_SIZE);
      case "sphere":
        return [new RAPIER.Ball(shape.radius), new THREE.SphereGeometry(shape.radius)];
      case "capsule": {
        const middle = Math.max(shape.height - 2 * shape.radius, 0);
        const drawn = new THREE.CapsuleGeometry(shape.radius, middle, 8, 24);
        return [new RAPIER.Capsule(middle / 2, shape.radius), drawn];
      }
      case "cylinder": {
        const drawn = new THREE.CylinderGeometry(shape.radius, shape.radius, shape.height);
        return [new RAPIER.Cylinder(shape.height / 2, shape.radius), drawn];
      }
      case "cone": {
        const drawn = new THREE.ConeGeometry(shape.radius, shape.height);
        return [new RAPIER.Cone(shape.height / 2, shape.radius), drawn];
      }
      case "convex":
        return hull(mapped(this.stored(shape.geometry).points ?? [], shape.matrix));
      case "mesh": {
        const found = shape.mesh ? this.meshes?.(shape.mesh) : this.stored(shape.geometry);
        if (!found?.positions) throw new Error(`the mesh "${shape.mesh}" is not in the file`);
        return mesh(mapped(found.positions, shape.matrix), found.indices, isMirror(shape.matrix));
      }
      case "heightfield": {
        const size = shape.cell_size ?? 1;
        const heights = (this.stored(shape.geometry).heights ?? []).map((row) =>
          row.map((height) => height * (shape.height_scale ?? 1)),
        );
        return terrain(heights, size, shape.cell_depth ?? size);
      }
      default:
        throw new Error(`"${(shape as ShapeRecord).type}" is not a shape that this loader knows`);
    }
  }

  private stored(key = ""): Geometry {
    if (!Object.hasOwn(this.geometries, key)) throw new Error(`there is no geometry "${key}"`);
    return this.geometries[key];
  }
}

/** A flat list of points, each multiplied by the matrix that scales this copy. */
function mapped(points: number[], matrix?: Matrix | null): number[] {
  if (!matrix) return points;
  return points.map((_, index) => {
    const [x, y, z] = matrix[index % 3];
    const first = index - (index % 3);
    return x * points[first] + y * points[first + 1] + z * points[first + 2];
  });
}

function isMirror(matrix?: Matrix | null): boolean {
  return Boolean(matrix && new THREE.Matrix3().fromArray(matrix.flat()).determinant() < 0);
}

function box(width: number, height: number, depth: number): Pair {
  const solid = new RAPIER.Cuboid(width / 2, height / 2, depth / 2);
  return [solid, new THREE.BoxGeometry(width, height, depth)];
}

function hull(points: number[]): Pair {
  const corners = Array.from({ length: points.length / 3 }, (_, index) =>
    new THREE.Vector3().fromArray(points, 3 * index),
  );
  return [new RAPIER.ConvexPolyhedron(new Float32Array(points)), new ConvexGeometry(corners)];
}

function mesh(positions: number[], indices?: number[] | null, isMirrored = false): Pair {
  const points = new Float32Array(positions);
  const corners = new Uint32Array(indices ?? Array(points.length / 3).keys());
  if (corners.some((corner) => corner >= points.length / 3)) {
    throw new Error("an index is out of range");
  }
  if (isMirrored) corners.reverse(); // so that each triangle still faces outwards
  const drawn = new THREE.BufferGeometry();
  drawn.setAttribute("position", new THREE.BufferAttribute(points, 3));
  drawn.setIndex(new THREE.BufferAttribute(corners, 1));
  return [new RAPIER.TriMesh(points, corners), drawn];
}

function terrain(heights: number[][], size: number, depth: number): Pair {
  const [rows, columns] = [heights.length, heights[0].length];
  const positions: number[] = [];
  const indices: number[] = [];
  for (let row = 0; row < rows; row++) {
    for (let column = 0; column < columns; column++) {
      const [x, z] = [(column - (columns - 1) / 2) * size, (row - (rows - 1) / 2) * depth];
      positions.push(x, heights[row][column], z);
      const [near, far] = [row * columns + column, (row + 1) * columns + column];
      if (row + 1 < rows && column + 1 < columns) {
        indices.push(near, far, near + 1, near + 1, far, far + 1);
      }
    }
  }
  return mesh(positions, indices);
}
