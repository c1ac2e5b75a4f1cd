import assert from "node:assert/strict";
import { World } from "../dist/index.js";

export const box = (width = 1, height = width, depth = width) => ({ shape: { type: "box", width, height, depth } });
export const ball = (radius = 0.5) => ({ shape: { type: "sphere", radius } });

/** A floor at y = 0, with a gravity of 10 and no drag. */
export async function worldWith(members = {}) {
  const world = await World.create({ gravity: 10, drag: 0 });
  world.add({ colliders: [{ id: "floor", shape: { type: "plane" } }] });
  world.add(members);
  return world;
}

export function run(world, seconds) {
  for (let step = 0; step < Math.round(seconds / world.fixedStep); step++) world.stepOnce();
}

export function near(found, expected, tolerance) {
  assert.ok(Math.abs(found - expected) <= tolerance, `${found} is not within ${tolerance} of ${expected}`);
}
