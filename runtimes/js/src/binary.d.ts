/** The WebAssembly module, gzipped and in Base64. build.mjs writes it. */
declare const binary: string;
export default binary;
