// Builds dist/ and the web page's player. tools/build_runtimes.py compiles the WebAssembly first.
import { execFileSync } from "node:child_process";
import { copyFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";

// The module is text in a script, so that no bundler or server needs to be told about it.
const binary = gzipSync(readFileSync("../c/build/velora.wasm"), { level: 9 });
writeFileSync("src/binary.js", `export default "${binary.toString("base64")}";\n`);

rmSync("dist", { recursive: true, force: true });
const tsc = ["node_modules/typescript/bin/tsc", "-p", "tsconfig.build.json"];
execFileSync(process.execPath, tsc, { stdio: "inherit" });
copyFileSync("src/binary.js", "dist/binary.js");
copyFileSync("../../velora_core/LICENSE", "dist/LICENSE");

buildSync({
  entryPoints: ["player/main.ts"],
  outfile: "../../velora_addon/_page/player.js",
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
});
