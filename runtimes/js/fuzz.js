// Loads damaged copies of world files: node fuzz.js ROUNDS SEED WORLD.json...
// Each must be refused with a VeloraError, or load, step and stay finite.
import { readFileSync } from "node:fs";
import { VeloraError, World } from "./dist/index.js";

const [rounds, seed, ...paths] = process.argv.slice(2);
const ODD = [null, true, "", "x", "floor", 0, -1, 0.5, 1e-300, 1e-9, 1e9, 1e300, 2 ** 31, [], [[]], [0, 0, 0], [0, 0, 0, 0], {}];

let state = Number(seed);
/** Park and Miller's generator. */
const below = (count) => (state = (state * 48271) % 0x7fffffff) % count;

/** Replaces, deletes or repeats one value, which is found by a random descent. */
function damage(node) {
  const keys = Object.keys(node);
  if (!keys.length) return;
  const key = keys[below(keys.length)];
  if (node[key] && typeof node[key] === "object" && below(6)) return damage(node[key]);
  const choice = below(5);
  if (choice === 0 && Array.isArray(node)) node.splice(key, 1);
  else if (choice === 0) delete node[key];
  else node[key] = structuredClone(choice === 1 ? node[keys[below(keys.length)]] : ODD[below(ODD.length)]);
}

function damaged(text) {
  if (below(8) === 0) {
    const at = below(text.length);
    return text.slice(0, at) + (below(2) ? String.fromCharCode(below(128)) + text.slice(at + below(3)) : "");
  }
  const record = JSON.parse(text);
  const parts = ["bodies", "bodies", "colliders", "joints", "characters", "fields", "tracks", "geometries"];
  for (let count = 1 + below(3); count > 0; count--) {
    const part = record[parts[below(parts.length + 1)]];
    damage(part && typeof part === "object" ? part : record);
  }
  return JSON.stringify(record);
}

const texts = paths.map((path) => readFileSync(path, "utf8"));
let refused = 0;
for (let round = 0; round < Number(rounds); round++) {
  const text = damaged(texts[below(texts.length)]);
  try {
    const world = await World.load(text);
    for (let step = 0; step < 4; step++) world.stepOnce(1 / 120);
    if (!world.poses().every(Number.isFinite)) throw new Error("A pose is not finite");
    for (const body of world.bodies.slice(0, 3)) body.remove();
    world.stepOnce(1 / 120);
  } catch (error) {
    if (error instanceof VeloraError) refused++;
    else {
      console.error(`Round ${round}: ${error.stack}\n${text}`);
      process.exitCode = 1;
    }
  }
}
console.log(`${refused} of ${rounds} were refused.`);
