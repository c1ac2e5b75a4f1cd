// Times one world file in Velora and in Rapier's two builds. benchmarks/runtimes.py calls it.
// All run at 60 Hz with their own default solvers, and Velora also at its default of 120 Hz.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, join } from "node:path";
import { World } from "./dist/index.js";

const [path, seconds, peers] = process.argv.slice(2);
const record = JSON.parse(readFileSync(path, "utf8"));
const ROUNDS = 3;

async function velora(rate) {
  const world = await World.load(record);
  return () => world.stepOnce(1 / rate);
}

function rapierShape({ ColliderDesc, TriMeshFlags }, shape) {
  const geometry = record.geometries?.[shape.geometry];
  const upright = { x: Math.SQRT1_2, y: 0, z: 0, w: Math.SQRT1_2 };
  switch (shape.type) {
    case "box":
      return ColliderDesc.cuboid(shape.width / 2, shape.height / 2, shape.depth / 2);
    case "sphere":
      return ColliderDesc.ball(shape.radius);
    case "capsule":
      return ColliderDesc.capsule(shape.height / 2 - shape.radius, shape.radius).setRotation(upright);
    case "convex":
      return ColliderDesc.convexHull(Float32Array.from(geometry.points));
    case "mesh": {
      const [positions, indices] = [Float32Array.from(geometry.positions), Uint32Array.from(geometry.indices)];
      return ColliderDesc.trimesh(positions, indices, TriMeshFlags.FIX_INTERNAL_EDGES);
    }
  }
  throw new Error(`The benchmark has no ${shape.type} for Rapier`);
}

async function rapier(name) {
  const RAPIER = createRequire(join(peers, "package.json"))(`@dimforge/${name}`);
  await RAPIER.init();
  const [x, y, z] = record.settings.gravity;
  const world = new RAPIER.World({ x, y, z });
  for (const body of record.bodies) {
    const [x, y, z, w] = body.rotation ?? [0, 0, 0, 1];
    const description = RAPIER.RigidBodyDesc[body.type === "static" ? "fixed" : "dynamic"]()
      .setTranslation(...(body.position ?? [0, 0, 0]))
      .setRotation({ x, y, z, w })
      .setLinearDamping(record.settings.drag)
      .setAngularDamping(record.settings.drag)
      .setCanSleep(body.can_sleep ?? true);
    const collider = rapierShape(RAPIER, body.colliders[0].shape).setFriction(body.friction);
    world.createCollider(body.mass ? collider.setMass(body.mass) : collider, world.createRigidBody(description));
  }
  return () => world.step();
}

const engines = [
  ["Velora", 60, () => velora(60)],
  ["Velora at 120 Hz", 120, () => velora(120)],
  ["Rapier", 60, () => rapier("rapier3d-compat")],
  ["Rapier SIMD", 60, () => rapier("rapier3d-simd-compat")],
];
const best = engines.map(() => Infinity);
for (let round = 0; round < ROUNDS; round++) {
  for (const [index, [, rate, make]] of engines.entries()) {
    const step = await make();
    const started = performance.now();
    for (let count = 0; count < seconds * rate; count++) step();
    best[index] = Math.min(best[index], (performance.now() - started) / seconds);
  }
}
const figures = engines.map(([name], index) => `${name} ${best[index].toFixed(0)}`);
console.log(`${basename(path, ".json")}, ms a simulated second: ${figures.join(", ")}`);
