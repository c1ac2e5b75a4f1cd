/** What walking, driving and orbiting share. It follows play mode's velora_addon/_play/loop.py. */

import { Euler, type Object3D, Vector3 } from "three";
import type { Body, QueryFilter, World } from "../src/index.js";
import type { Input } from "./input.js";

export const UP = new Vector3(0, 0, 1);
/** The most seconds that one frame simulates. After a longer stall the game slows down. */
const MAX_FRAME_SECONDS = 0.25;
const ZOOM_STEP = 1.15;
const MAX_ZOOM = 15;

export const clamp = (value: number, limit: number) => Math.min(Math.max(value, -limit), limit);
/** The same angle, between -pi and pi. */
export const wrapped = (angle: number) => angle - 2 * Math.PI * Math.round(angle / (2 * Math.PI));
/** The share of a gap that exponential smoothing closes in `seconds`. */
export const smoothing = (seconds: number, timeConstant: number) => -Math.expm1(-seconds / timeConstant);
/** A yaw of 0 faces +y, and grows to the left. */
export const yawTowards = (x: number, y: number) => Math.atan2(-x, y);

/** Turns the camera, and returns the direction that is behind it. */
export function aim(camera: Object3D, yaw: number, pitch: number): Vector3 {
  camera.quaternion.setFromEuler(new Euler(Math.PI / 2 + pitch, 0, yaw, "ZYX"));
  return UP.clone().applyQuaternion(camera.quaternion);
}

/** A filter that finds only what a body collides with. */
export function solidTo(body: Body): QueryFilter {
  const own = body.colliders[0].record as { layers?: number[]; collides_with?: number[] };
  const refusing = body.world.colliders.filter((collider) => {
    const accepted = (collider.record.collides_with ?? []) as number[];
    return accepted.length && !accepted.some((layer) => (own.layers ?? [0]).includes(layer));
  });
  return { layers: own.collides_with, ignore: [body, ...refusing] };
}

export abstract class Game {
  isThirdPerson = true;
  private zoom = 0;
  private accumulator = 0;

  constructor(readonly world: World) {}

  /** The interpolation factor between the poses before and after the last step. */
  get alpha(): number {
    return Math.min(this.accumulator / this.world.fixedStep, 1);
  }

  /** Advances in fixed steps. After `budget` seconds of real time, the remaining steps are dropped. */
  advance(seconds: number, input: Input, budget = Infinity): void {
    const { fixedStep } = this.world;
    if (input.switchView) this.isThirdPerson = !this.isThirdPerson;
    if (this.isThirdPerson) this.zoom = clamp(this.zoom + input.zoom, MAX_ZOOM);
    this.applyInput(input);
    this.accumulator += Math.min(seconds, MAX_FRAME_SECONDS);
    const steps = Math.floor(this.accumulator / fixedStep + 1e-9);
    this.accumulator = Math.max(0, this.accumulator - steps * fixedStep);
    if (!steps) this.look(input.turn, input.tilt);
    const deadline = performance.now() + 1000 * budget;
    for (let left = steps; left > 0; left--) {
      const isLast = left === 1 || performance.now() > deadline;
      const share = (isLast ? left : 1) / steps;
      this.look(input.turn * share, input.tilt * share);
      this.step(input, fixedStep);
      if (isLast) break;
    }
  }

  /** The length by which the near plane and the reach of shadows are scaled. */
  abstract get size(): number;
  /** Places a camera in the world's frame. */
  abstract placeCamera(camera: Object3D): void;
  /** A line of text about the player. */
  abstract status(): string;

  /** Handles the input that applies once a frame, and not at every step. */
  protected abstract applyInput(input: Input): void;
  protected abstract look(turn: number, tilt: number): void;
  protected abstract step(input: Input, seconds: number): void;

  protected get zoomFactor(): number {
    return ZOOM_STEP ** this.zoom;
  }

  /** Below all the bounded bodies, only an infinite plane can still stop a fall. */
  protected hasFallen(height: number, limit: number, body: Body, solid: QueryFilter): boolean {
    if (height >= limit) return false;
    const hits = this.world.raycast(body.colliders[0].position, [0, 0, -1], Infinity, solid);
    return !hits.some((hit) => hit.collider.record.shape.type === "plane");
  }
}
