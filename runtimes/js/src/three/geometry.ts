/** Converts between colliders and three.js geometry. */
import * as THREE from "three";
import { ConvexGeometry } from "three/addons/geometries/ConvexGeometry.js";
import type { Collider } from "../members.js";
import type { ShapeRecord } from "../records.js";

/** The width at which an infinite plane is drawn. */
const PLANE_SIZE = 100;
const SEGMENTS = 16;

/** The triangles of a geometry, as an item of world JSON's `geometries`. `matrix` is applied to them. */
export function trianglesOf(geometry: THREE.BufferGeometry, matrix?: THREE.Matrix4): { positions: Float64Array; indices: Uint32Array } {
  const points = geometry.getAttribute("position");
  const positions = new Float64Array(3 * points.count);
  const point = new THREE.Vector3();
  for (let index = 0; index < points.count; index++) {
    point.fromBufferAttribute(points, index);
    (matrix ? point.applyMatrix4(matrix) : point).toArray(positions, 3 * index);
  }
  const corners = geometry.getIndex();
  const indices = Uint32Array.from({ length: (corners ?? points).count }, (_, at) => corners?.getX(at) ?? at);
  // A mirror image would face inwards unless its winding is reversed.
  return { positions, indices: matrix && matrix.determinant() < 0 ? indices.reverse() : indices };
}

/** The surface of a collider in its own frame, as it was loaded or added. */
export function geometryOf(collider: Collider): THREE.BufferGeometry {
  const { shape } = collider.record;
  const { width = 1, height = 1, depth = 1, radius = 0.5 } = shape;
  switch (shape.type) {
    case "box":
      return new THREE.BoxGeometry(width, height, depth);
    case "sphere":
      return new THREE.SphereGeometry(radius, SEGMENTS, SEGMENTS / 2);
    case "capsule":
      return alongAxis(new THREE.CapsuleGeometry(radius, Math.max(height - 2 * radius, 0), SEGMENTS / 4, SEGMENTS), shape);
    case "cylinder":
      return alongAxis(new THREE.CylinderGeometry(radius, radius, height, SEGMENTS), shape);
    case "cone":
      return alongAxis(new THREE.ConeGeometry(radius, height, SEGMENTS), shape);
    case "plane":
      return alongAxis(new THREE.PlaneGeometry(PLANE_SIZE, PLANE_SIZE, 20, 20).rotateX(-Math.PI / 2), shape);
    case "heightfield":
      return alongAxis(heightfield(collider.geometry?.heights ?? [], shape), shape);
    case "convex":
      return new ConvexGeometry(pointsOf(collider.geometry?.points ?? [], shape));
    case "mesh": {
      const points = pointsOf(collider.geometry?.positions ?? [], shape);
      const indices = Array.from(collider.geometry?.indices ?? points.keys());
      const isMirrored = linearMap(shape).determinant() < 0;
      const geometry = new THREE.BufferGeometry().setFromPoints(points).setIndex(isMirrored ? indices.reverse() : indices);
      geometry.computeVertexNormals();
      return geometry;
    }
  }
}

/** Turns a geometry that stands along y onto the shape's axis. */
function alongAxis(geometry: THREE.BufferGeometry, { axis }: ShapeRecord): THREE.BufferGeometry {
  if (axis === "x") return geometry.rotateZ(-Math.PI / 2);
  return axis === "z" ? geometry.rotateX(Math.PI / 2) : geometry;
}

function linearMap({ matrix }: ShapeRecord): THREE.Matrix3 {
  return matrix ? new THREE.Matrix3().fromArray(matrix.flat()).transpose() : new THREE.Matrix3();
}

function pointsOf(flat: ArrayLike<number>, shape: ShapeRecord): THREE.Vector3[] {
  const map = linearMap(shape);
  return Array.from({ length: flat.length / 3 }, (_, index) => new THREE.Vector3().fromArray(flat, 3 * index).applyMatrix3(map));
}

function heightfield(heights: ArrayLike<number>[], shape: ShapeRecord): THREE.BufferGeometry {
  const [rows, columns] = [heights.length, heights[0].length];
  const cell = shape.cell_size ?? 1;
  const geometry = new THREE.PlaneGeometry((columns - 1) * cell, (rows - 1) * (shape.cell_depth ?? cell), columns - 1, rows - 1);
  const points = geometry.rotateX(-Math.PI / 2).getAttribute("position");
  for (let index = 0; index < points.count; index++) {
    points.setY(index, heights[Math.floor(index / columns)][index % columns] * (shape.height_scale ?? 1));
  }
  geometry.computeVertexNormals();
  return geometry;
}
