"""The npm package, as a game gets it."""

import json
import re
import subprocess
from pathlib import Path

import velora_core as velora

from .levels import LEVELS

PACKAGE = Path(__file__).parents[2] / "runtimes" / "js"
EXPECTED = ["It lands at 7.0 m/s", "It rests at 0.50 m"]  # sqrt(2 * 9.8 * 2.5), and the radius
IN_CHROMIUM = """
import { chromium } from "playwright-core";
import { preview } from "vite";
const server = await preview({ preview: { host: "127.0.0.1", port: 0 }, logLevel: "silent" });
const browser = await chromium.launch({ executablePath: "/usr/bin/chromium" });
const page = await browser.newPage();
page.on("console", (message) => message.type() === "log" && console.log(message.text()));
page.on("pageerror", (error) => console.log(error.message));
const done = page.waitForEvent("console", (message) => message.text().includes("rests"));
await page.goto(`http://127.0.0.1:${server.httpServer.address().port}/`);
await done;
await browser.close();
await server.close();
"""


def run(*command, folder):
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert result.returncode == 0, (result.stdout + result.stderr)[-3000:]
    return result.stdout


def test_its_own_tests_pass():
    assert "# fail 0" in run(
        "node", "--test", "--test-reporter=tap", *PACKAGE.glob("test/*.test.js"), folder=PACKAGE
    )


def test_the_readme_example_runs_in_a_new_vite_project(tmp_path):
    packed = run("npm", "pack", "--silent", "--pack-destination", tmp_path, folder=PACKAGE).strip()
    (tmp_path / "package.json").write_text(json.dumps({"private": True, "type": "module"}))
    tools = ["vite@6", "typescript@5", "playwright-core", "three", "@types/three"]
    run("npm", "install", "--no-audit", "--no-fund", f"./{packed}", *tools, folder=tmp_path)
    example = re.search(r"```js\n(.*?)```", (PACKAGE / "README.md").read_text(), re.S)[1]
    (tmp_path / "main.ts").write_text(f'import "velora/three";\n{example}')
    (tmp_path / "main.js").write_text(example)
    (tmp_path / "index.html").write_text('<script type="module" src="/main.ts"></script>')
    (tmp_path / "open.js").write_text(IN_CHROMIUM)

    assert run("node", "main.js", folder=tmp_path).splitlines() == EXPECTED
    options = ["--strict", "--noEmit", "--target", "es2022", "--module", "nodenext"]
    run("npx", "tsc", *options, "main.ts", folder=tmp_path)
    run("npx", "vite", "build", "--target", "es2022", folder=tmp_path)
    assert run("node", "open.js", folder=tmp_path).splitlines() == EXPECTED


def test_damaged_files_are_refused_or_run(tmp_path):
    names = ["joints", "fields", "platforms", "boat"]
    for name in names:
        velora.save_world(LEVELS[name](), tmp_path / name, solver_state=False)
    report = run("node", PACKAGE / "fuzz.js", "300", "1", *names, folder=tmp_path)
    assert 100 < int(report.split()[0]) < 290
