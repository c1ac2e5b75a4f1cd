import assert from "node:assert/strict";
import { test } from "node:test";
import * as THREE from "three";
import { World } from "../dist/index.js";
import { DebugLines, DebugShape, geometryOf, SceneBinding, trianglesOf } from "../dist/three.js";

const BOX = { shape: { type: "box", width: 1, height: 2, depth: 3 } };
const SHEAR = [[-2, 0.5, 0], [0, 1.5, 0], [0.3, 0, 2]];
const GEOMETRIES = {
  hull: { points: [0.8, -0.2, -0.2, -0.2, 0.8, -0.2, -0.2, -0.2, 0.8, -0.2, -0.2, -0.2] },
  mesh: trianglesOf(new THREE.IcosahedronGeometry()),
  hills: { heights: [[1, 0, 1, 0], [0, 1, 0.3, 1], [1, 0.2, 0.7, 1.5]] },
};
const SHAPES = [
  BOX.shape,
  { type: "sphere", radius: 0.7 },
  { type: "convex", geometry: "hull", matrix: SHEAR },
  { type: "mesh", geometry: "mesh", matrix: SHEAR },
  ...["x", "y", "z"].flatMap((axis) => [
    ...["capsule", "cylinder", "cone"].map((type) => ({ type, radius: 0.5, height: 2, axis })),
    { type: "plane", axis },
    { type: "heightfield", geometry: "hills", cell_size: 1, cell_depth: 2, height_scale: 0.6, axis },
  ]),
];

function assertNear(actual, expected, tolerance = 1e-6) {
  assert.ok(actual.every((value, index) => Math.abs(value - expected[index]) < tolerance), `${actual} is not ${expected}`);
}

for (const shape of SHAPES) {
  test(`a ${shape.type} ${shape.axis ?? ""} is drawn where a ray hits it`, async () => {
    const world = await World.create();
    const placed = { shape, position: [1, 2, 3], rotation: [0.1, 0.5, 0.5, 0.7] };
    const [collider] = world.add({ colliders: [placed], geometries: GEOMETRIES }).colliders;
    const wireframe = new DebugShape(collider);
    assert.ok(wireframe.geometry.getAttribute("position").count > 0);
    wireframe.updateMatrix();
    const { positions, indices } = trianglesOf(geometryOf(collider), wireframe.matrix);
    for (let at = 0; at < indices.length; at += 3) {
      const corners = [0, 1, 2].map((corner) => new THREE.Vector3().fromArray(positions, 3 * indices[at + corner]));
      const triangle = new THREE.Triangle(...corners);
      if (triangle.getArea() < 1e-6) continue;
      const normal = triangle.getNormal(new THREE.Vector3());
      const origin = triangle.getMidpoint(new THREE.Vector3()).addScaledVector(normal, 0.1);
      assertNear([world.raycastFirst(origin, normal.negate())?.distance], [0.1], 0.03);
    }
  });
}

for (const up of ["y", "z"]) {
  test(`objects keep their scale and offset in a ${up}-up world`, async () => {
    const world = await World.create({ gravity: [0, 0, 0] }, up);
    const upwards = up === "y" ? [0, 1, 0] : [0, 0, 1];
    const parent = world.addBody({ id: "parent", colliders: [BOX] });
    world.addBody({ id: "child", type: "static", position: [9, 0, 0], colliders: [BOX] });
    const [root, outer, inner] = [new THREE.Group(), new THREE.Group(), new THREE.Group()];
    root.add(outer.add(inner)).position.set(0, 0, 50);
    [outer.userData.velora_id, inner.userData.velora_id] = ["parent", "child"];
    outer.position.set(1, 0, 0);
    outer.scale.set(2, -1, 3);
    inner.position.set(4, 0, 0);
    root.updateMatrixWorld();
    const before = inner.matrixWorld.toArray();
    const binding = new SceneBinding(world, root);

    parent.position = upwards;
    parent.rotation = new THREE.Quaternion().setFromAxisAngle(new THREE.Vector3(...upwards), Math.PI / 2);
    binding.update(1);
    root.updateMatrixWorld();
    assertNear(outer.matrixWorld.elements, [0, 0, -2, 0, 0, -1, 0, 0, 3, 0, 0, 0, 0, 1, 49, 1]);
    assertNear(inner.matrixWorld.elements, before);
    parent.remove();
    binding.update();
    assert.equal(outer.visible, false);
  });
}

test("debug lines grow, and start afresh after clear", async () => {
  const world = await World.create();
  const body = world.addBody({ colliders: [BOX] });
  const lines = new DebugLines();
  lines.commit();
  lines.ray(world, [0, 5, 0], [0, -2, 0]).body(body).commit();
  assertNear([...lines.geometry.getAttribute("position").array.slice(0, 6)], [0, 5, 0, 0, 1, 0]);
  lines.clear().line([0, 0, 0], { x: 1, y: 0, z: 0 }).commit();
  assert.equal(lines.geometry.drawRange.count, 2);
});
