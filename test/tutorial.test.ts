import { randomUUID } from "node:crypto";
import { cpSync, mkdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { execa } from "execa";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { writeBlankModel } from "../bench/proof/blank-model.js";
import { preloadedPython } from "./support/preloaded-python.js";

/** Each line of a `sh` block is a command. A `text` block right after it holds lines that the command must print. */
function stepsOf(page) {
  const blocks = readFileSync(page, "utf8").matchAll(/```sh\n([^`]*)```(?:\s*```text\n([^`]*)```)?/g);
  const linesOf = (block = "") => block.split("\n").filter((line) => line !== "" && line !== "…");
  return [...blocks].flatMap(([, commands, printed]) =>
    linesOf(commands).map((command) => ({ command, printed: linesOf(printed) })),
  );
}

/** A score has three decimals or more, which differ between processors. Odd items of the result are scores. */
const splitScores = (line) => line.split(/(\b[01]\.\d{3,})/).map((part, at) => (at % 2 ? Number(part) : part));
const withTolerance = (line) => splitScores(line).map((part, at) => (at % 2 ? expect.closeTo(part, 1) : part));

describe("the memento tutorial", { tags: "train" }, () => {
  const { cwd, env } = followTutorial("docs/tutorial-mementos.md");
  beforeAll(async () => {
    // A folder with the model's name takes its place. This model has a hundredth of the weights, which saves minutes.
    const traces = readFileSync("examples/traces.jsonl", "utf8");
    writeBlankModel(join(cwd, "HuggingFaceTB/SmolLM2-135M-Instruct"), traces, 8192);
    // The tests' Python has PyTorch already, which spares the 7 GB install.
    env.RECAPKIT_PYTHON = await preloadedPython();
  });
});

describe("the drama tutorial", { tags: "models" }, () => {
  followTutorial("docs/tutorial-drama.md");
});

/** Adds a test for each command of a page, in order, and returns the folder and environment in which they run. */
function followTutorial(page) {
  const cwd = join(tmpdir(), `recapkit-tutorial-${randomUUID()}`);
  beforeAll(() => {
    cpSync("examples", join(cwd, "examples"), { recursive: true });
    mkdirSync(join(cwd, "bin"), { recursive: true });
    symlinkSync(resolve("dist/cli/main.js"), join(cwd, "bin", "recapkit"));
  });
  afterAll(() => rmSync(cwd, { recursive: true, force: true }));
  const env = { PATH: join(cwd, "bin") + delimiter + process.env.PATH };

  it.for(stepsOf(page))("$command", async ({ command, printed }) => {
    if (command.startsWith("recapkit view")) return expectViewerToOpen(command, { cwd, env });
    const { stdout } = await execa(command, { cwd, env, shell: true });
    expect(stdout.split("\n").map(splitScores)).toEqual(expect.arrayContaining(printed.map(withTolerance)));
  });
  return { cwd, env };
}

async function expectViewerToOpen(command, options) {
  const viewer = execa(`exec ${command} --port 0`, { ...options, shell: true });
  try {
    const { value: line } = await viewer.iterable({ preventCancel: true }).next();
    const url = /http\S+/.exec(line)[0];
    expect((await fetch(url)).status).toBe(200);
    expect(await (await fetch(`${url}/api/folders`)).text()).toMatch(/Memento dataset|Video dataset/);
  } finally {
    viewer.kill();
    await viewer;
  }
}
