import assert from "node:assert/strict";
import { test } from "node:test";
import { World } from "../dist/index.js";
import { ball, box, near, run, worldWith } from "./support.js";

test("a frame takes whole steps, and the drawn pose is between the last two", async () => {
  const world = await worldWith({ bodies: [{ id: "a", position: [0, 5, 0], velocity: [12, 0, 0], use_gravity: false }] });
  assert.equal(world.step(2.5 / 120), 2);
  near(world.alpha, 0.5, 1e-9);
  near(world.body("a").position.x, 0.2, 1e-6);
  near(world.body("a").interpolated().position.x, 0.15, 1e-6);
  near(world.poses()[0], 0.15, 1e-6);
  assert.deepEqual([...world.poses(world.bodies, 1).slice(3)], [0, 0, 0, 1]);
});

test("forces and impulses follow Newton's laws", async () => {
  const world = await worldWith();
  const body = world.addBody({ position: [0, 5, 0], mass: 6, use_gravity: false, angular_drag: 0, colliders: [box()] });
  body.applyImpulse([0, 0, 3], { x: 0.5, y: 5, z: 0 });
  near(body.velocity.z, 0.5, 1e-12);
  near(body.angularVelocity.y, -1.5, 1e-9); // a unit cube of 6 kg has an inertia of 1
  world.on("beforeStep", () => body.applyForce([12, 0, 0]));
  run(world, 1);
  near(body.velocity.x, 2, 1e-4);
});

test("a kinematic body reaches its target over one frame", async () => {
  const world = await worldWith({ bodies: [{ id: "lift", type: "kinematic", position: [0, 1, 0], colliders: [box()] }] });
  world.body("lift").moveTo([0, 1.4, 0]);
  world.step(4 / 120);
  near(world.body("lift").position.y, 1.4, 1e-9);
});

test("a motor turns a hinge, and a joint breaks under its load", async () => {
  const frame = (y) => ({ position: [0, y, 0], rotation: [0, 0, 0, 1] });
  const world = await worldWith({
    bodies: [{ id: "wheel", position: [0, 3, 0], mass: 2, colliders: [box()] }],
    joints: [{ id: "axle", type: "hinge", body_a: "wheel", frame_a: frame(0), frame_b: frame(3) }],
  });
  const axle = world.joint("axle");
  axle.set({ motor: { target_velocity: 4 } });
  run(world, 2);
  near(axle.angle, 8, 0.05);
  near(Math.abs(axle.force.y), 20, 0.1);
  const broken = [];
  world.on("jointBreak", ({ joint }) => broken.push(joint));
  axle.set({ break_force: 10 });
  run(world, 0.2);
  assert.deepEqual([broken, world.joints, axle.isInWorld], [[axle], [], false]);
});

test("a character walks, jumps, lands and crouches", async () => {
  const capsule = { shape: { type: "capsule", radius: 0.3, height: 1.8 } };
  const world = await worldWith({
    bodies: [{ id: "player", position: [0, 0.9, 0], stands: true, mass: 80, colliders: [capsule] }],
    characters: [{ body: "player", radius: 0.3, height: 1.8, speed: 3, jump_speed: 5, crouch_height: 1 }],
  });
  const [player] = world.characters;
  const events = [];
  for (const name of ["jump", "land"]) world.on(name, () => events.push(name));
  player.setIntentFromYaw(1, 0, 0);
  run(world, 1);
  near(player.body.velocity.z, -3, 1e-6);
  assert.equal(player.groundCollider, world.collider("floor"));
  events.length = 0;
  player.jump();
  run(world, 0.5);
  near(player.position.y, 0.9 + 1.25, 0.03);
  run(world, 1);
  assert.deepEqual(events, ["jump", "land"]);
  player.crouch();
  assert.deepEqual([player.isCrouching, player.currentHeight], [true, 1]);
  player.teleport([5, 2, 5]);
  assert.deepEqual(player.position, { x: 5, y: 2, z: 5 });
});

test("a car accelerates as its driver is set to", async () => {
  const mounts = [-0.8, 0.8].flatMap((x) => [-1.3, 1.3].map((z) => [x, -0.2, z]));
  const spring = { radius: 0.3, suspension_length: 0.35, spring_stiffness: 30000, spring_damping: 2400 };
  const wheels = mounts.map((mount) => ({ mount, ...spring, rolling_resistance: 0 }));
  const behaviors = [{ type: "vehicle", settings: { wheels } }];
  const world = await worldWith({ bodies: [{ position: [0, 0.75, 0], mass: 1200, colliders: [box(1.7, 0.5, 4)], behaviors }] });
  const [car] = world.vehicles;
  run(world, 2);
  for (const wheel of car.wheels()) {
    near(wheel.compression, 0.1, 0.002);
    near(wheel.position.y, 0.3, 0.002);
    assert.equal(wheel.ground, world.collider("floor"));
  }
  car.drive({ throttle: 1 });
  run(world, 1);
  near(car.body.velocity.z, 4, 0.3);
});

test("queries find the nearest surfaces, and keep to their filters", async () => {
  const world = await worldWith({
    bodies: [{ id: "crate", type: "static", position: [0, 2, 0], colliders: [{ ...box(), layers: [3] }] }],
    colliders: [{ id: "gate", position: [0, 5, 0], trigger: true, ...box() }],
  });
  const [from, down, crate] = [[0, 10, 0], [0, -2, 0], world.body("crate")];
  const distances = (filter) => world.raycast(from, down, Infinity, filter).map((hit) => hit.distance);
  assert.deepEqual(distances({}), [7.5, 10]);
  assert.deepEqual(distances({ triggers: true }), [4.5, 7.5, 10]);
  assert.deepEqual(distances({ layers: 3 }), [7.5]);
  assert.deepEqual(distances({ ignore: crate }), [10]);
  assert.equal(world.raycastFirst(from, down, 7), null);
  near(world.sphereCast(from, 0.25, down).distance, 7.25, 1e-3);
  near(world.boxCast(from, [1, 2, 1], [0, 0, 0, 1], down).distance, 5.5, 1e-3);
  near(world.capsuleCast([3, 9, 0], [4, 7, 1], 0.5, down).distance, 6.5, 1e-3);
  assert.deepEqual(world.overlapSphere([1, 2, 0], 0.6), crate.colliders);
  assert.deepEqual(world.overlapBox([2, 2, 0], [1, 1, 1]), []);
  assert.deepEqual(world.overlapCapsule([-3, 4, 0], [3, 1, 0], 0.1), crate.colliders);
  world.add({ colliders: Array.from({ length: 200 }, (_, x) => ({ position: [10 + 2 * x, 3, 0], ...ball() })) });
  assert.equal(world.raycast([5, 3, 0], [1, 0, 0]).length, 200);
});

test("a listener may remove the body that entered a trigger, and hears it leave", async () => {
  const world = await worldWith({
    colliders: [{ id: "goal", position: [0, 1, 0], trigger: true, ...box(2) }],
    bodies: [{ id: "ball", position: [0, 4, 0], colliders: [ball()] }],
    fields: [{ type: "force", body: "ball" }],
  });
  const heard = [];
  world.on("triggerEnter", ({ trigger, body }) => (heard.push(`${body.id} in ${trigger.id}`), body.remove()));
  world.on("triggerExit", ({ body }) => heard.push(`${body.id} out`));
  run(world, 2);
  assert.deepEqual(heard, ["ball in goal", "ball out"]);
  assert.deepEqual([world.bodies, world.fields, world.find("ball"), world.colliders.length], [[], [], null, 2]);
});

test("a named mesh comes from the option", async () => {
  const record = { format: "velora-world", version: 3, up: "y", colliders: [{ shape: { type: "mesh", mesh: "ground" } }] };
  await assert.rejects(World.load(record), /mesh.* not in the file/);
  const positions = new Float32Array([-9, 1, -9, 0, 1, 9, 9, 1, -9]);
  const world = await World.load(record, { meshes: () => ({ positions, indices: [0, 1, 2] }) });
  assert.equal(world.raycastFirst([0, 5, 0], [0, -1, 0]).distance, 4);
});

test("bad input names its place and changes nothing", async () => {
  const world = await worldWith({ bodies: [{ id: "a", position: [0, 3, 0], colliders: [box()] }] });
  const [body, gone] = [world.body("a"), world.addBody({ id: "gone" })];
  gone.remove();
  const loop = {};
  loop.bodies = [loop];
  const before = world.stateHash();
  for (const [call, message] of [
    [() => world.add({ bodies: [{ id: "b" }, { name: "Bad", colliders: [box(-1)] }] }), /bodies\[1\] \('Bad'\): colliders\[0\]: shape: width/],
    [() => world.addBody({ id: "a" }), /'a' is already in use/],
    [() => world.add({ joints: [{ type: "distance", body_a: "nobody" }] }), /joints\[0\]: body_a: no body has the id 'nobody'/],
    [() => world.add(loop), /nested|deep/],
    [() => body.set({ velocity: [1, 1, 1], mas: 3 }), /mas is not a setting/],
    [() => (body.position = [0, NaN, 0]), /position/],
    [() => body.applyForce([1, 2]), /force must be three numbers/],
    [() => body.moveTo([0, 0, 0]), /kinematic/],
    [() => body.colliders[0].remove(), /only with its body/],
    [() => gone.velocity, /removed/],
    [() => world.step(-1), /dt must be/],
    [() => world.step("1"), /dt must be/],
    [() => world.raycast([0, 0, 0], [0, 0, 0]), /direction/],
    [() => world.body("floor"), /No body has the id 'floor'/],
    [() => world.on("contact", () => {}), /no event named contact/],
  ]) {
    assert.throws(call, { name: "VeloraError", message });
    assert.deepEqual([world.stateHash(), world.bodies.length, world.find("b")], [before, 1, null]);
  }
  await assert.rejects(World.load('{"format":\n  oops}'), /line 2, column 3/);
  run(world, 2);
  near(body.position.y, 0.5, 0.005);
});
