import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { fuzzTarget } from "../bench/fuzz/supervisor.js";
import { workspace } from "./support/workspace.js";

test.runIf(process.platform === "linux")("the fuzzer saves a planted throw, hang and death, and goes on", async () => {
  const settings = { seconds: 100, lives: 2, hangSeconds: 0.3, seed: 1, out: workspace().root };
  const { findings } = await fuzzTarget(resolve("bench/fuzz/planted.js"), settings);
  const saved = findings.map(({ file }) => JSON.parse(readFileSync(file, "utf8")));
  expect(saved).toEqual(
    expect.arrayContaining([
      expect.objectContaining({
        kind: "crash",
        message: expect.stringContaining("TypeError"),
        input: expect.stringContaining("THROW"),
      }),
      expect.objectContaining({
        kind: "crash",
        message: expect.stringContaining("SIGKILL"),
        input: expect.stringMatching(/ABORT$/),
      }),
      expect.objectContaining({ kind: "hang", input: expect.stringMatching(/^LOOP/) }),
    ]),
  );
});

/** The targets name built files, so a moved file or a renamed export breaks them. */
async function expectTargetsToLoad(files: string[]) {
  const targets = files.map((file) => pathToFileURL(`bench/fuzz/targets/${file}`).href);
  const script = `
    const counts = [];
    for (const target of ${JSON.stringify(targets)})
      counts.push((await import(target)).parsers.map(({ seeds }) => seeds.length));
    console.log(JSON.stringify(counts));
    process.exit();`;
  const { root, write } = workspace();
  const { stdout } = await promisify(execFile)(process.execPath, [write("load.mjs", script)], {
    cwd: root,
    env: { ...process.env, XDG_CACHE_HOME: root },
  });
  const seedCounts: number[][] = JSON.parse(stdout);
  expect(seedCounts.filter((counts) => counts.length > 0)).toHaveLength(targets.length);
  expect(seedCounts.flat()).not.toContain(0);
}

test("every fuzz target of Node's loads, and has parsers with seeds", () =>
  expectTargetsToLoad(readdirSync("bench/fuzz/targets").filter((file) => file !== "python.js")));

test("so does the fuzz target of Python's parsers", { tags: "python" }, () => expectTargetsToLoad(["python.js"]));
