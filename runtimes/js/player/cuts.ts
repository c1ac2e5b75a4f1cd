/** Hides the inner faces of a fractured object's pieces, which would show as fine cracks. */

import type { Object3D } from "three";
import type { SceneBinding } from "../src/three.js";
import { isMesh } from "./models.js";

/** A piece's inner faces are drawn from when one of its bonds breaks. */
export function hideClosedCuts(binding: SceneBinding): void {
  const showCuts = (model: Object3D | undefined, isShown: boolean) =>
    model?.traverse((part) => {
      if (isMesh(part) && part.geometry.userData.velora_inside) part.visible = isShown;
    });
  showCuts(binding.root, false);
  binding.world.on("jointBreak", ({ joint: { record } }) => {
    for (const id of [record.body_a, record.body_b]) {
      if (typeof id === "string") showCuts(binding.objectOf(id), true);
    }
  });
}
