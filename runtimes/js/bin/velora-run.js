#!/usr/bin/env node
// Runs a world file and prints its state hash, as `velora run` does.
import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { World } from "../dist/index.js";

const USAGE = "Usage: velora-run WORLD.json [--seconds S]";
const BODIES_LISTED = 20;

/** To the nearest whole number, and a half to the even one, as Python rounds. */
const rounded = (number) => (number % 1 === 0.5 ? 2 * Math.round(number / 2) : Math.round(number));

async function main() {
  const options = { seconds: { type: "string", default: "5" }, help: { type: "boolean", short: "h" } };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  if (values.help) return console.log(USAGE);
  if (positionals.length !== 1) throw new Error(USAGE);
  const seconds = Number(values.seconds);
  if (!(seconds >= 0 && Number.isFinite(seconds))) throw new Error(`--seconds must be 0 or more, not ${values.seconds}`);

  const world = await World.load(readFileSync(positionals[0], "utf8"));
  const step = world.fixedStep || 1 / 120;
  const steps = rounded(seconds / step);
  const started = performance.now();
  for (let count = 0; count < steps; count++) world.stepOnce(step);
  const elapsed = (performance.now() - started) / 1000;

  const movers = world.bodies.filter((body) => body.type === "dynamic");
  for (const body of movers.slice(0, BODIES_LISTED)) {
    console.log(`${body.name ?? body.id}: ${Object.values(body.position).map((part) => part.toFixed(4)).join(" ")}`);
  }
  if (movers.length > BODIES_LISTED) console.log(`... and ${movers.length - BODIES_LISTED} more`);
  const asleep = movers.filter((body) => body.isSleeping).length;
  console.log(`Ran ${seconds} s (${steps} steps) in ${elapsed.toFixed(2)} s.`);
  console.log(`Asleep: ${asleep} of ${movers.length}. State hash: ${world.stateHash()}`);
}

main().catch((error) => {
  console.error(`Error: ${error.message}`);
  process.exitCode = 1;
});
