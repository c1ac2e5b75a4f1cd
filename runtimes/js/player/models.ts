/** Loads the page's .glb. */

import * as THREE from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

const ANISOTROPY = 8;

export function isMesh(object: THREE.Object3D): object is THREE.Mesh {
  return object instanceof THREE.Mesh;
}

export function decoded(base64: string): ArrayBuffer {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return bytes.buffer;
}

export async function loadModels(base64: string): Promise<THREE.Group> {
  const gltf = await new GLTFLoader().parseAsync(decoded(base64), "");
  gltf.scene.traverse((object) => {
    if (!isMesh(object) || !(object.material instanceof THREE.MeshStandardMaterial)) return;
    const { material } = object;
    // glTF's default material, which has no name, is white metal. Blender's is grey and two-sided.
    if (!material.name) {
      material.setValues({ metalness: 0, roughness: 0.5, side: THREE.DoubleSide });
      material.color.setScalar(0.8);
    }
    if (material.map) material.map.anisotropy = ANISOTROPY;
    const isGlass = material instanceof THREE.MeshPhysicalMaterial && material.transmission > 0;
    object.castShadow = !isGlass && material.opacity === 1;
    object.receiveShadow = true;
    // A skinned mesh's bounds do not follow its bones.
    object.frustumCulled = !(object instanceof THREE.SkinnedMesh);
  });
  return gltf.scene;
}
