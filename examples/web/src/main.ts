// Walks an exported level: `velora` simulates its world JSON, and three.js draws its .glb.

import * as THREE from "three";
import { PointerLockControls } from "three/addons/controls/PointerLockControls.js";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { World } from "velora";
import { DebugShape, SceneBinding } from "velora/three";

const EYE_HEIGHT = 0.4; // above the capsule's centre, as a fraction of its height

const element = (id: string) => document.getElementById(id)!;
const renderer = new THREE.WebGLRenderer({ canvas: element("view"), antialias: true });
const camera = new THREE.PerspectiveCamera(70, 1, 0.05, 2000);
const mouse = new PointerLockControls(camera, element("view"));
const held = new Set<string>();
const axis = (plus: string, minus: string) => Number(held.has(plus)) - Number(held.has(minus));
camera.rotation.order = "YXZ"; // so that rotation.y is the yaw

let game: { world: World; frame: (seconds: number) => void } | undefined;

/** With no models, the colliders are drawn. */
async function open(json: string, glb?: ArrayBuffer): Promise<void> {
  const world = await World.load(json);
  const models = glb ? (await new GLTFLoader().parseAsync(glb, "")).scene : new THREE.Group();
  const binding = new SceneBinding(world, models);
  const player = world.characters.at(0);
  const drawn = glb ? [] : world.colliders.filter((collider) => collider.body !== player?.body);
  const shapes = drawn.map((collider) => new DebugShape(collider));
  binding.objectOf(player?.id ?? "")?.removeFromParent(); // the camera is inside it

  const sun = new THREE.DirectionalLight(0xffffff, 1.6);
  sun.position.set(3, 8, 5);
  const scene = new THREE.Scene().add(models, sun, new THREE.HemisphereLight(0xffffff, 0x445066, 1.2));
  for (const shape of shapes) scene.add(shape);
  scene.background = new THREE.Color(0x1d2733);
  camera.position.set(0, 4, 12);
  camera.rotation.set(0, player?.yaw ?? 0, 0);

  function frame(seconds: number): void {
    player?.setIntentFromYaw(axis("KeyW", "KeyS"), axis("KeyD", "KeyA"), camera.rotation.y, held.has("ShiftLeft"));
    world.step(seconds);
    binding.update();
    for (const shape of shapes) shape.sync();
    if (player) camera.position.copy(player.interpolated().position).y += EYE_HEIGHT * player.currentHeight;
    // Names come from the file, so they only ever go into textContent.
    const ground = player?.groundCollider;
    element("ground").textContent = ground ? `Standing on ${(ground.body ?? ground).id}` : "";
    renderer.render(scene, camera);
  }
  game = { world, frame };
  Object.assign(window, { world, binding }); // to try things in the console
}

async function openFiles(files: File[]): Promise<void> {
  const [json, glb] = [".json", ".glb"].map((suffix) => files.find((file) => file.name.endsWith(suffix)));
  try {
    if (!json) throw new Error("Choose a .json file, with its .glb if it has one.");
    await open(await json.text(), await glb?.arrayBuffer());
    element("notes").textContent = json.name;
  } catch (error) {
    element("notes").textContent = `Not opened. ${(error as Error).message}`;
  }
}

function resize(): void {
  renderer.setSize(innerWidth, innerHeight);
  camera.aspect = innerWidth / innerHeight;
  camera.updateProjectionMatrix();
}

addEventListener("keydown", (event) => {
  held.add(event.code);
  if (event.code === "Space" && !event.repeat) game?.world.characters.at(0)?.jump();
});
addEventListener("keyup", (event) => held.delete(event.code));
addEventListener("blur", () => held.clear());
addEventListener("resize", resize);
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  void openFiles([...(event.dataTransfer?.files ?? [])]);
});
element("file").onchange = (event) => openFiles([...((event.target as HTMLInputElement).files ?? [])]);
element("view").onclick = () => mouse.lock();

resize();
await open(await (await fetch("yard.velora.json")).text());
let lastTime: number | undefined;
renderer.setAnimationLoop((time) => {
  game?.frame((time - (lastTime ?? time)) / 1000);
  lastTime = time;
});
