import { spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative, resolve } from "node:path";
import { onTestFinished } from "vitest";
import { buildMementos } from "../../dist/index.js";
import { startDramaModel } from "./scripted-drama.js";
import { startModel } from "./scripted-model.js";
import { startEvaluatedModel } from "./scripted-subject.js";
import { startVisionModel } from "./scripted-vision.js";
import { readJsonl } from "./shared-data.js";

/** A folder that lasts for one test. */
export function workspace() {
  const root = mkdtempSync(join(tmpdir(), "recapkit-test-"));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  let builds = 0;
  const path = (...parts) => resolve(root, ...parts);
  const write = (name, content) => {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(path(name), Array.isArray(content) ? jsonl(content) : content);
    return path(name);
  };
  return {
    root,
    path,
    write,
    /** Builds rows or a path as JSONL, and reads the folder back. */
    async build(input, options = {}) {
      const out = path(options.out ?? `out-${++builds}`);
      const source = Array.isArray(input) ? write("input.jsonl", input) : input;
      const report = await buildMementos({ input: source, format: "jsonl", ...options, out });
      return { out, report, ...readBuilt(out) };
    },
  };
}

export function readBuilt(out) {
  return { rows: readJsonl(join(out, "full/train.jsonl")), failures: readJsonl(join(out, "failures.jsonl")) };
}

/** Every published file of a folder, by name. */
export function readPublishedFiles(out) {
  const files = readdirSync(out, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const names = files
    .map((entry) => relative(out, join(entry.parentPath, entry.name)))
    .filter((name) => !name.startsWith(".recapkit"));
  return Object.fromEntries(names.sort().map((name) => [name, readFileSync(join(out, name), "latin1")]));
}

export const jsonl = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");

/** A scripted model for one test, with the options that point a build at it. */
export async function model(behaviour) {
  const server = await startModel(behaviour);
  onTestFinished(server.close);
  return Object.assign(server, {
    options: { model: "scripted", baseUrl: server.url },
    flags: ["--model", "scripted", "--base-url", server.url],
  });
}

/** Starts the CLI without the developer's API keys. Await `done` for its result. `through` is a wrapper command, such as nsenter. */
export function start(args, { env, cwd, input, through = [], main = resolve("dist/cli/main.js") } = {}) {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(OPENAI_|HF_|HUGGING_|RECAPKIT_(TOKEN|URL|\w+_KEY))/.test(name),
  );
  const [program, ...words] = [...through, process.execPath, main, ...args];
  const child = spawn(program, words, {
    cwd,
    env: { ...Object.fromEntries(inherited), ...env },
  });
  child.stdin.on("error", () => {}).end(input);
  const output = { stdout: "", stderr: "" };
  for (const name of Object.keys(output)) {
    child[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text;
    });
  }
  const done = new Promise((settle) => child.on("close", (code) => settle({ code, ...output })));
  return { child, done, printed: () => output.stdout };
}

export const cli = (args, options) => start(args, options).done;

const TOPICS = ["ledger", "orchard", "harbour", "quarry", "granary", "library", "foundry", "vineyard"];

/** A trace of `steps` steps of about 230 tokens. Each step finds a number that the next one uses. */
export function trace(seed, steps = 6) {
  const value = (step) => 1000 + seed * 100 + step * 7;
  const paragraphs = Array.from({ length: steps }, (_, step) => {
    const topic = TOPICS[(seed + step) % TOPICS.length];
    const musings = TOPICS.map(
      (other) =>
        `The ${topic} keeps its records apart from those of the ${other}, and nothing in them calls for a correction here.`,
    );
    const opening = `Now let me count the stock of the ${topic}${step > 0 ? `, starting from ${value(step - 1)}` : ""}.`;
    return `${opening} ${musings.slice(0, 4).join(" ")}\n\n${musings.slice(4).join(" ")} So the running total is ${value(step)}.`;
  });
  const thinking = paragraphs.join("\n\n");
  const answer = `The total is ${value(steps - 1)}.`;
  return {
    id: `t${seed}`,
    problem: `Count the stock of town ${seed}.`,
    response: `<think>${thinking}</think>\n\n${answer}`,
    thinking,
    answer,
  };
}

/** Rows as a user would have them, with no spare fields. */
export const traces = (count, steps) =>
  Array.from({ length: count }, (_, seed) => trace(seed, steps)).map(({ id, problem, response }) => ({
    id,
    problem,
    response,
  }));

/** A scripted extractor, judge and embedder for one test. */
export async function dramaModel(behaviour) {
  const server = await startDramaModel(behaviour);
  onTestFinished(server.close);
  return server;
}

export async function visionModel(script, options) {
  const server = await startVisionModel(script, options);
  onTestFinished(server.close);
  return server;
}

export async function evaluatedModel(script, options) {
  const server = await startEvaluatedModel(script, options);
  onTestFinished(server.close);
  return server;
}
