import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import {
  buildDrama,
  buildMementos,
  checkDrama,
  checkMementos,
  compareRuns,
  evaluateDrama,
  evaluateMementos,
  exportDrama,
  exportMementos,
  extractGraphs,
  fetchClips,
  generateMemento,
  locateClips,
  readStatus,
  serveViewer,
  trainMementos,
} from "../dist/index.js";
import { optionsOf } from "./stored/v1-options.js";
import { startBatches } from "./support/scripted-batches.js";
import { readJsonl } from "./support/shared-data.js";
import { writeToyModel } from "./support/toy-model.js";
import { evaluatedModel, model, readBuilt, workspace } from "./support/workspace.js";
import { fakeYtDlp } from "./support/yt-dlp.js";

const stored = (name) => `test/stored/v1/${name}`;
const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));

/** A copy of what the first release stored. See stored/README.md before changing anything here. */
function project() {
  const space = workspace();
  cpSync(stored(""), space.root, { recursive: true });
  vi.stubEnv("RECAPKIT_CACHE", space.path("cache"));
  onTestFinished(() => vi.unstubAllEnvs());
  return { ...space, options: optionsOf(space.path) };
}

/** Runs a finished job again, with a server that refuses any call. A file may have gained fields, and nothing else. */
async function expectNothingAsked(run, name, file, { without } = {}) {
  const { options, path } = project();
  if (without) rmSync(path(without));
  const server = await evaluatedModel(() => ({ status: 401 }));
  const report = await run({ ...options[name], ...server.options });
  expect(server.count).toBe(0);
  const { rows, usage, statistics, scores } = readJson(
    stored(name.endsWith(".json") ? `${name}.run/report.json` : `${name}/report.json`),
  );
  expect(report).toMatchObject({
    status: "finished",
    rows,
    usage,
    ...(statistics && { statistics }),
    ...(scores && { scores }),
  });
  if (file) expect(readJsonl(path(file))).toMatchObject(readJsonl(stored(file)));
  return path;
}

describe("a memento dataset", () => {
  it("is read whole, and built again with no call", async () => {
    const { statistics } = readJson(stored("mementos/report.json"));
    const checked = await checkMementos({ input: project().path("mementos"), config: "full", threads: 1 });
    expect(checked).toMatchObject({ rows: { valid: 3, faulty: 0 }, statistics });
    await expectNothingAsked(buildMementos, "mementos");
  });

  it("exports under its review, over its earlier export", async () => {
    const { options, path } = project();
    const { review } = await exportMementos(options.export);
    expect(review).toMatchObject({ accepted: 1, rejected: 1, edited: 1, unmatched: 0 });
    expect(readJsonl(path("export/train.jsonl"))).toEqual(readJsonl(stored("export/train.jsonl")));
  });

  it("resumes with only the call that it lacked", async () => {
    const { options, path } = project();
    const chat = await model({ passRates: [1, 1, 1] });
    const { usage } = await buildMementos({ ...options["part-built"], ...chat.options });
    expect([chat.requests.map(({ stage }) => stage), usage.calls]).toEqual([["judge"], 9]);
    expect(readBuilt(path("part-built")).rows).toMatchObject(readJsonl(stored("expected/part-built.jsonl")));
  });

  it("collects the batch that was out, and submits nothing", async () => {
    const { options, path } = project();
    const provider = await startBatches((await model()).url);
    onTestFinished(provider.close);
    const { batches, files } = readJson(stored("inputs/provider.json"));
    Object.assign(provider, { batches, files: new Map(files) });
    const { usage } = await buildMementos({ ...options["batch-out"], ...provider.options });
    expect([provider.batches.map(({ status }) => status), provider.direct, usage.calls]).toEqual([["completed"], 0, 3]);
    expect(readBuilt(path("batch-out")).rows).toMatchObject(readJsonl(stored("expected/batch-out.jsonl")));
  });
});

describe("a training", () => {
  it.skipIf(process.platform === "win32")(
    "resumes at its next stage, under the review that it began with",
    async () => {
      const { options, path } = project();
      rmSync(path("mementos/recapkit-review.jsonl"));
      vi.stubEnv("FAILING_STAGE", "1");
      const { stages, review, rows } = await trainMementos(options["part-trained"]);
      const finished = readJson(stored("trained/report.json"));
      expect({ review, rows }).toMatchObject({ review: finished.review, rows: finished.rows });
      expect(stages.map(({ result }) => result)).toMatchObject(finished.stages.map(({ result }) => result));
    },
  );

  it("has its eviction settings read from a GGUF, unless they are of a later version", async () => {
    const { format_version, ...settings } = readJson(stored("trained/model/config.json")).memento;
    const generate = (version) => {
      const notes = { "recapkit.memento": JSON.stringify({ format_version: version, ...settings }) };
      const model = writeToyModel(workspace().path("model.gguf"), { notes });
      return generateMemento({ model, prompt: "Hi", maxTokens: 1, cacheTokens: 512, threads: 1 });
    };
    expect((await generate(format_version)).model.eviction).toMatchObject(settings);
    await expect(generate(99)).rejects.toThrow("a later recapkit");
  });
});

it("a memento evaluation resumes with no call, and compares with a new one", async () => {
  const path = await expectNothingAsked(evaluateMementos, "memento-eval", "memento-eval/samples.jsonl");
  const comparison = await compareRuns({ a: stored("memento-eval"), b: path("memento-eval") });
  expect(comparison).toMatchObject({ shared_items: 3, flips: { gained: [], lost: [] }, settings: {} });
});

it("graphs are made again with no call", async () => {
  const path = await expectNothingAsked(extractGraphs, "graphs.json");
  expect(readJson(path("graphs.json"))).toMatchObject(readJson(stored("graphs.json")));
});

describe("video", { tags: "video" }, () => {
  it("a dataset is built again with no call", async () => {
    const path = await expectNothingAsked(buildDrama, "drama", "drama/clips.jsonl");
    expect(readJson(path("drama/gt_graphs.json"))).toMatchObject(readJson(stored("drama/gt_graphs.json")));
  });

  it("a dataset exports under its review", async () => {
    const { path } = project();
    const report = await exportDrama({ input: path("drama"), to: "ms-swift", out: path("swift") });
    expect(report).toMatchObject({ rows: { written: 3, failed: 0 }, review: { rejected: 1, edited: 1, unmatched: 0 } });
    expect(readFileSync(path("swift", report.files.sft.name), "utf8")).toContain("Edited: why the slap?");
  });

  it("an evaluation resumes with no call, and compares with a new one", async () => {
    const path = await expectNothingAsked(evaluateDrama, "drama-eval", "drama-eval/samples.jsonl", {
      without: "drama/recapkit-review.jsonl",
    });
    expect(await compareRuns({ a: stored("drama-eval"), b: path("drama-eval") })).toMatchObject({ shared_items: 4 });
  });

  it("a folder of clips keeps its clip, and cuts the other by its repair", async () => {
    const space = project();
    const { env, calls } = fakeYtDlp(space, `args.includes("--version") ? console.log("2099.01.01") : fail("offline")`);
    vi.stubEnv("PATH", env.PATH);
    const report = await fetchClips(space.options.clips);
    expect(report).toMatchObject({ fetched: 1, coverage: { train: { clips: 2, present: 2, repaired: 1 } } });
    expect(calls().filter((args) => !args.includes("--version"))).toEqual([]);
    expect(readJsonl(space.path("clips/fingerprints.jsonl"))).toMatchObject(
      readJsonl(stored("clips/fingerprints.jsonl")),
    );
  });

  it("a fingerprint still finds its clip", async () => {
    const { path } = project();
    for (const name of ["repairs.jsonl", "repairs.jsonl.run"]) rmSync(path("clips", name), { recursive: true });
    const { repairs } = await locateClips({ folder: path("clips"), candidates: [path("clips/again.mp4")] });
    expect(repairs).toMatchObject([{ video_id: "video_00001", status: "sure", start: expect.closeTo(4, 0) }]);
  });
});

it("status tells how each run ended", async () => {
  const { path, options } = project();
  const stopped = { "part-built": "error", "batch-out": "interrupted", "part-trained": "error" };
  for (const name of Object.keys(options))
    expect([name, (await readStatus(path(name))).status]).toEqual([name, stopped[name] ?? "finished"]);
});

it("the viewer lists every row, with its review", async () => {
  const { path } = project();
  const input = ["mementos", "drama", "memento-eval", "trained"].map((name) => path(name));
  const { url, close } = await serveViewer({ input, port: 0, threads: 1 });
  onTestFinished(close);
  const get = async (route) => (await fetch(`${url}/api/folders/${route}`)).json();
  const verdicts = (route) => async () => (await get(route)).rows.map(({ review }) => review?.verdict ?? null);
  const patience = { timeout: 60_000 };
  await expect.poll(verdicts("mementos/tables/traces"), patience).toEqual([null, "rejected", "accepted"]);
  await expect.poll(verdicts("drama/tables/questions"), patience).toEqual(["rejected", null, null, null]);
  await expect.poll(verdicts("memento-eval/tables/samples"), patience).toHaveLength(6);
  expect(JSON.stringify(await get("trained/overview"))).toContain("qwen3");
});

describe("a later version is refused", () => {
  it("of the run state", async () => {
    const { path, options } = project();
    const state = readFileSync(path("mementos/.recapkit/state.db"));
    // Where SQLite's header keeps user_version.
    state.writeUInt32BE(99, 60);
    writeFileSync(path("mementos/.recapkit/state.db"), state);
    await expect(buildMementos(options.mementos)).rejects.toMatchObject({ code: "newer_format" });
  });

  const locate = ({ path }) => locateClips({ folder: path("clips"), candidates: [path("clips/again.mp4")] });
  it.each([
    ["mementos/recapkit-review.jsonl", ({ options }) => exportMementos(options.export)],
    ["memento-eval/report.json", ({ path }) => compareRuns({ a: path("memento-eval"), b: stored("memento-eval") })],
    ["drama/gt_graphs.json", ({ path }) => checkDrama({ input: path("drama") })],
    ["clips/fingerprints.jsonl", locate],
    ["clips/repairs.jsonl", locate],
    ["clips/.recapkit/clips/video_00000.json", locate],
  ])("of %s", async (name, open) => {
    const space = project();
    space.write(
      name,
      readFileSync(stored(name), "utf8").replace(/("format_version": ?)1/, (_, key) => `${key}99`),
    );
    await expect(open(space)).rejects.toMatchObject({ code: "newer_format" });
  });
});
