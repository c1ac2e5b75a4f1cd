/** `velora/three`: shows a world in a three.js scene. */
export { DebugLines } from "./three/debug-lines.js";
export { DebugShape, type DebugShapeOptions } from "./three/debug-shape.js";
export { geometryOf, trianglesOf } from "./three/geometry.js";
export { SceneBinding, syncObject } from "./three/scene-binding.js";
