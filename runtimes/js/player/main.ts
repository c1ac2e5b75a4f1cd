/** The script of an exported web page. velora_addon/_page/document.py writes the elements it reads. */

import { Box3 } from "three";
import { World } from "../src/index.js";
import { SceneBinding } from "../src/three.js";
import { hideClosedCuts } from "./cuts.js";
import { DrivingGame } from "./driving.js";
import type { Game } from "./game.js";
import { pollGamepad } from "./gamepad.js";
import { element, Hud } from "./hud.js";
import { Controls, type Input, NO_INPUT } from "./input.js";
import { listenToKeyboardAndMouse } from "./keyboard-mouse.js";
import { loadModels } from "./models.js";
import { OrbitingGame } from "./orbiting.js";
import type { Rules } from "./rules.js";
import { Stage } from "./stage.js";
import { listenToTouch, type TouchButtons } from "./touch.js";
import { Triggers } from "./triggers.js";
import { WalkingGame } from "./walking.js";

/** The real seconds that a frame may spend on steps. A world that needs more runs in slow motion. */
const STEP_BUDGET = 0.05;
/** Multiples of the player's size: the near plane's distance, and the reach of shadows. */
const [NEAR, SHADOW_RADIUS] = [0.025, 18];
const TOUCH_BUTTONS: Record<Rules["player"]["type"], TouchButtons> = {
  walk: [["Restart", "respawn"], ["View", "view"], ["Take", "take"], ["Throw", "throw"], ["Crouch", "crouch"], ["Jump", "jump"]],
  drive: [["Restart", "respawn"], ["View", "view"], ["Brake", "jump"]],
  orbit: [],
};

/** Returns the text of an embedded element, and removes the element to free its memory. */
function takeText(name: string): string {
  const source = document.getElementById(`velora-${name}`)!;
  source.remove();
  return source.textContent ?? "";
}

function newGame({ player, metersPerUnit }: Rules, binding: SceneBinding, bounds: Box3): Game {
  if (player.type === "walk") return new WalkingGame(binding, player);
  if (player.type === "drive") return new DrivingGame(binding.world, player, metersPerUnit);
  return new OrbitingGame(binding.world, bounds);
}

async function start(hud: Hud, fail: (error: unknown) => void): Promise<void> {
  const rules = JSON.parse(takeText("game")) as Rules;
  const { type } = rules.player;
  const canvas = element("canvas", "");
  const stage = new Stage(canvas, rules);
  const [world, models] = await Promise.all([World.load(takeText("world")), loadModels(takeText("models"))]);
  const binding = new SceneBinding(world, models);
  hideClosedCuts(binding);
  const triggers = new Triggers(binding, stage.worldFrame);
  const bounds = new Box3().setFromObject(models);
  stage.scene.add(models);
  stage.setBounds(bounds);
  stage.worldFrame.updateMatrix();
  const game = newGame(rules, binding, bounds.applyMatrix4(stage.worldFrame.matrix.clone().invert()));

  const controls = new Controls();
  listenToKeyboardAndMouse(controls, canvas, type !== "orbit");
  listenToTouch(controls, canvas, TOUCH_BUTTONS[type]);

  let needsDrawing = true;
  const page = {
    world,
    game,
    binding,
    stage,
    /** A paused page is drawn only after `advance`. An address that ends in #paused starts paused. */
    isPaused: location.hash === "#paused",
    advance(seconds: number, input: Partial<Input> = {}) {
      game.advance(seconds, { ...NO_INPUT, ...input });
      needsDrawing = true;
    },
  };
  let lastTime: number | undefined;
  const frame = (time: number) => {
    const seconds = (time - (lastTime ?? time)) / 1000;
    lastTime = time;
    const hasGamepad = pollGamepad(controls, Math.min(seconds, 0.25));
    const input = controls.take();
    if (!page.isPaused) game.advance(seconds * rules.speed, input, STEP_BUDGET);
    else if (!needsDrawing) return;
    needsDrawing = false;
    binding.update(game.alpha);
    triggers.update(game.alpha);
    game.placeCamera(stage.camera);
    stage.render(NEAR * game.size, SHADOW_RADIUS * game.size);
    hud.update(type, hasGamepad, input.forward || input.right ? seconds : 0, [game.status(), triggers.score()].filter(Boolean).join("\n"));
  };
  const loop = (time: number) => {
    try {
      frame(time);
      requestAnimationFrame(loop);
    } catch (error) {
      fail(error);
    }
  };
  requestAnimationFrame(loop);
  Object.assign(window, { velora: page });
  hud.say("");
}

const hud = new Hud();
const fail = (error: unknown) => {
  console.error(error);
  hud.say(`This level cannot be played.\n${error instanceof Error ? error.message : String(error)}`);
};
hud.say("Loading…");
start(hud, fail).catch(fail);
