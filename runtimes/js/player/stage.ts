/** The renderer, with a sky and a sun that light a level much as Blender's Material Preview does. */

import * as THREE from "three";
import type { Rules } from "./rules.js";

/** Its components differ, so that each face of an upright box has its own shade. */
const TOWARDS_SUN = new THREE.Vector3(0.55, 0.8, 0.22).normalize();
const SUN_INTENSITY = 2.3;
/** Linear colours straight down, at the horizon and straight up. */
type Gradient = [THREE.Color, THREE.Color, THREE.Color];
/** The sky that is seen is blue, so that grey models stand out from it. */
const BACKGROUND = [0x4d6178, 0xa9c8ea, 0x4f86d0].map((hex) => new THREE.Color(hex)) as Gradient;
/** The sky that gives light is nearly neutral, so that grey looks grey. */
const SKY_LIGHT: Gradient = [
  new THREE.Color(0.1, 0.09, 0.08),
  new THREE.Color(0.26, 0.27, 0.28),
  new THREE.Color(0.3, 0.33, 0.4),
];
const SHADOW_TEXELS = 2048;
const MAX_PIXEL_RATIO = 2;
const TONE_MAPPINGS: Record<string, THREE.ToneMapping | undefined> = {
  Standard: THREE.LinearToneMapping,
  Raw: THREE.LinearToneMapping,
  "Khronos PBR Neutral": THREE.NeutralToneMapping,
};

/** An equirectangular image of a gradient. It is sRGB, which three.js shows with no tone mapping. */
function skyTexture([nadir, horizon, zenith]: Gradient): THREE.DataTexture {
  const [width, height] = [256, 128];
  const texels = new Uint8Array(4 * width * height);
  for (let row = 0; row < height; row++) {
    const up = -Math.cos((Math.PI * (row + 0.5)) / height);
    const color = horizon.clone().lerp(up > 0 ? zenith : nadir, 1 - (1 - Math.abs(up)) ** 4);
    const texel = [...color.convertLinearToSRGB(), 1].map((value) => Math.round(255 * value));
    for (let column = 0; column < width; column++) texels.set(texel, 4 * (row * width + column));
  }
  const texture = new THREE.DataTexture(texels, width, height);
  texture.colorSpace = THREE.SRGBColorSpace;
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
    scene.background = skyTexture(BACKGROUND);
    scene.environment = skyTexture(SKY_LIGHT);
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
