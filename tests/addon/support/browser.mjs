// Opens a page in headless Chromium, runs a list of actions, and prints the results as JSON.
// browser.py describes the actions.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const require = createRequire(new URL("../../../runtimes/js/package.json", import.meta.url));
const { executablePath, url, options, actions } = JSON.parse(readFileSync(0, "utf8"));
const PATIENCE_MS = 120_000;

const browser = await require("playwright-core").chromium.launch({
  executablePath,
  args: ["--enable-unsafe-swiftshader"],
});
const page = await browser.newPage({ viewport: { width: 480, height: 270 }, ...options });
const session = await page.context().newCDPSession(page);
const [results, errors, requests] = [[], [], []];
page.on("pageerror", (error) => errors.push(error.message));
page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
page.on("request", (request) => /^(blob|data):/.test(request.url()) || requests.push(request.url()));
page.setDefaultTimeout(PATIENCE_MS);

const run = {
  do: (code) => page.evaluate(`{ ${code}; undefined }`),
  get: async (code) => results.push(await page.evaluate(code)),
  async until(code) {
    const deadline = Date.now() + PATIENCE_MS;
    while (!(await page.evaluate(`Boolean(${code})`))) {
      if (errors.length || Date.now() > deadline) throw new Error(`Never true: ${code}. ${errors}`);
      await page.waitForTimeout(20);
    }
  },
  down: (key) => page.keyboard.down(key),
  up: (key) => page.keyboard.up(key),
  mouse: (method, ...values) => page.mouse[method](...values),
  touch: (type, touchPoints) => session.send("Input.dispatchTouchEvent", { type, touchPoints }),
  tap: (selector) => page.tap(selector),
  files: (selector, paths) => page.setInputFiles(selector, paths),
  screenshot: (path) => page.screenshot({ path }),
};
try {
  await page.goto(url);
  for (const [name, ...values] of actions) await run[name](...values);
  console.log(JSON.stringify({ results, errors, requests }));
} finally {
  await browser.close();
}
