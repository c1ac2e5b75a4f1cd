/** The renderer, with a sky and a sun that light a level much as Blender's Material Preview does. */

import * as THREE from "three";
import type { Rules } from "./rules.js";

const TOWARDS_SUN = new THREE.Vector3(0.45, 0.75, 0.5).normalize();
const SUN_INTENSITY = 2.2;
/** Linear radiance straight up, at the horizon and straight down. */
const ZENITH = new THREE.Color(0.3, 0.45, 0.8);
const HORIZON = new THREE.Color(0.72, 0.76, 0.82);
const NADIR = new THREE.Color(0.14, 0.13, 0.12);
/** The sky lights the scene with this much of its saturation, so that grey looks grey. */
const LIGHT_SATURATION = 0.45;
const SHADOW_TEXELS = 2048;
const MAX_PIXEL_RATIO = 2;
const TONE_MAPPINGS: Record<string, THREE.ToneMapping | undefined> = {
  Standard: THREE.LinearToneMapping,
  Raw: THREE.LinearToneMapping,
  "Khronos PBR Neutral": THREE.NeutralToneMapping,
};

/** An equirectangular image of a vertical gradient. */
function skyTexture(saturation: number): THREE.DataTexture {
  const [width, height] = [256, 128];
  const texels = new Uint16Array(4 * width * height);
  for (let row = 0; row < height; row++) {
    const up = -Math.cos((Math.PI * (row + 0.5)) / height);
    const color = HORIZON.clone().lerp(up > 0 ? ZENITH : NADIR, 1 - (1 - Math.abs(up)) ** 4);
    const grey = 0.2126 * color.r + 0.7152 * color.g + 0.0722 * color.b;
    color.lerp(new THREE.Color(grey, grey, grey), 1 - saturation);
    const texel = [color.r, color.g, color.b, 1].map((value) => THREE.DataUtils.toHalfFloat(value));
    for (let column = 0; column < width; column++) texels.set(texel, 4 * (row * width + column));
  }
  const texture = new THREE.DataTexture(texels, width, height, THREE.RGBAFormat, THREE.HalfFloatType);
  texture.mapping = THREE.EquirectangularReflectionMapping;
  texture.magFilter = texture.minFilter = THREE.LinearFilter;
  texture.needsUpdate = true;
  return texture;
}

export class Stage {
  /** Y is up here, as in the .glb. */
  readonly scene = new THREE.Scene();
  /** Z is up here, as in the world. The camera is its child. */
  readonly worldFrame = new THREE.Group();
  readonly camera = new THREE.PerspectiveCamera();
  readonly renderer: THREE.WebGLRenderer;
  private readonly sun = new THREE.DirectionalLight(0xfff6ea, SUN_INTENSITY);
  private readonly bounds = new THREE.Sphere();

  constructor(
    canvas: HTMLCanvasElement,
    private readonly rules: Rules,
  ) {
    const { scene, sun, worldFrame } = this;
    this.renderer = new THREE.WebGLRenderer({ canvas, antialias: true });
    this.renderer.toneMapping = TONE_MAPPINGS[rules.viewTransform] ?? THREE.AgXToneMapping;
    this.renderer.shadowMap.enabled = sun.castShadow = true;
    sun.shadow.mapSize.setScalar(SHADOW_TEXELS);
    sun.shadow.radius = 2;
    scene.background = skyTexture(1);
    scene.environment = skyTexture(LIGHT_SATURATION);
    worldFrame.rotation.x = -Math.PI / 2;
    scene.add(sun, sun.target, worldFrame.add(this.camera));
  }

  /** Tells how far the camera must see. */
  setBounds(box: THREE.Box3): void {
    if (!box.isEmpty()) box.getBoundingSphere(this.bounds);
  }

  /** Draws a frame. Shadows reach `shadowRadius` around a point ahead of the camera. */
  render(near: number, shadowRadius: number): void {
    const { camera, renderer, bounds } = this;
    const [width, height] = [Math.max(innerWidth, 1), Math.max(innerHeight, 1)];
    const ratio = Math.min(devicePixelRatio, MAX_PIXEL_RATIO);
    const size = renderer.getSize(new THREE.Vector2());
    if (size.x !== width || size.y !== height || renderer.getPixelRatio() !== ratio) {
      renderer.setDrawingBufferSize(width, height, ratio);
    }
    const eye = camera.getWorldPosition(new THREE.Vector3());
    const halfHeight = Math.tan(this.rules.fieldOfView / 2) * Math.min(height / width, 1);
    camera.fov = THREE.MathUtils.radToDeg(2 * Math.atan(halfHeight));
    camera.aspect = width / height;
    camera.near = near;
    camera.far = 2 * (eye.distanceTo(bounds.center) + Math.max(bounds.radius, shadowRadius));
    camera.updateProjectionMatrix();
    const ahead = camera.getWorldDirection(new THREE.Vector3());
    this.placeSun(eye.addScaledVector(ahead, 0.7 * shadowRadius), shadowRadius);
    renderer.render(this.scene, camera);
  }

  private placeSun(center: THREE.Vector3, radius: number): void {
    const { sun } = this;
    // Snap to whole texels of the shadow map, or shadow edges would shimmer as the camera moves.
    const texel = (2 * radius) / SHADOW_TEXELS;
    const toScene = new THREE.Matrix4().lookAt(TOWARDS_SUN, new THREE.Vector3(), sun.up);
    center.applyMatrix4(toScene.clone().transpose()).divideScalar(texel).round();
    center.multiplyScalar(texel).applyMatrix4(toScene);
    sun.target.position.copy(center);
    sun.position.copy(center).addScaledVector(TOWARDS_SUN, 3 * radius);
    const box = { left: -radius, right: radius, top: radius, bottom: -radius };
    Object.assign(sun.shadow.camera, box, { near: 0, far: 6 * radius }).updateProjectionMatrix();
    sun.shadow.normalBias = 2.5 * texel;
    sun.shadow.bias = -1 / (3 * SHADOW_TEXELS);
  }
}
