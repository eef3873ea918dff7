import { copyFileSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { buildDrama, evaluateDrama, evaluateMementos, extractGraphs, fetchClips, locateClips } from "../dist/index.js";
import { annotation } from "./support/annotations.js";
import { toyModel } from "./support/memento-server.js";
import { queue } from "./support/queue.js";
import { scriptedEmbedder } from "./support/reward-server.js";
import { rollout } from "./support/scripted-drama.js";
import { scriptedVllm } from "./support/scripted-vllm.js";
import { driftingVideo, serveVideos } from "./support/videos.js";
import { cli, dramaModel, evaluatedModel, readPublishedFiles, visionModel, workspace } from "./support/workspace.js";

/** Runs a job here and on a worker, which must do some of it. */
async function bothWays(job, own) {
  const [space, redis] = [workspace(), await queue()];
  const worker = redis.worker(own);
  await job(space.path("local"), {});
  await job(space.path("queued"), redis.options);
  expect((await worker.leave()).units).toBeGreaterThan(0);
  return [readPublishedFiles(space.path("queued")), readPublishedFiles(space.path("local"))];
}

describe("every long job gives the same files on workers", { tags: "queue" }, () => {
  it("drama graph", async () => {
    const [queued, local] = await bothWays((out, options) =>
      extractGraphs({ input: "examples/captions.jsonl", out: `${out}/graphs.json`, ...options }),
    );
    expect(queued["graphs.json"]).toBe(local["graphs.json"]);
  });

  it("memento eval, with a server and with a GGUF file", async () => {
    const input = workspace().write("sums.jsonl", [{ problem: "0 + 1?", answer: "1" }]);
    const server = await evaluatedModel((_, { seed }) => `\\boxed{${seed % 2}}`);
    for (const subject of [server.options, { model: toyModel(), workers: 1 }]) {
      const [queued, local] = await bothWays((out, options) =>
        evaluateMementos({ input, samples: 3, seed: 1, maxTokens: 20, ...subject, out, ...options }),
      );
      expect(queued).toEqual(local);
    }
  });

  it("memento eval on vLLM, with the worker's own Python and the job's chat template", async () => {
    const space = workspace();
    const { model, python } = scriptedVllm(space);
    vi.stubEnv("RECAPKIT_PYTHON", python).stubEnv("RECAPKIT_CACHE", space.path("cache"));
    onTestFinished(() => vi.unstubAllEnvs());
    const input = space.write("sums.jsonl", [{ problem: "6 × 7?", answer: "42" }]);
    const chatTemplate = space.write("own.jinja", "Q: {{ messages[0].content }}\r\nA:");
    const [queued, local] = await bothWays((out, options) =>
      evaluateMementos({ input, model, chatTemplate, out, ...options, python: options.queue && "not-on-the-worker" }),
    );
    expect(queued).toEqual(local);
  });

  it("drama build, from another working folder, and drama eval", async () => {
    const [{ root, path }, redis, vision] = [workspace(), await queue(), await visionModel()];
    const input = driftingVideo(path("episode.mp4"), { seconds: 12, shot: 3 });
    await buildDrama({ input, out: path("local"), clipSeconds: 6, testShare: 1, ...vision.options });
    const calls = vision.requests.splice(0).length;
    for (const _ of [1, 2]) redis.worker({ workers: 1 });
    const flags = ["--clip-seconds", "6", "--test-share", "1", "--model", "scripted", "--base-url", vision.url];
    const built = await cli(["drama", "build", "episode.mp4", "--out", "queued", ...flags, ...redis.flags], {
      cwd: root,
    });
    expect(built.code).toBe(0);
    expect(vision.requests).toHaveLength(calls);
    const rowsOf = (out) =>
      Object.entries(readPublishedFiles(path(out))).filter(([name]) => /^(?:data|clips)\//.test(name));
    expect(rowsOf("queued")).toEqual(rowsOf("local"));

    const subject = await evaluatedModel(() => rollout("Mara slaps Theo.", "B"));
    const judge = await evaluatedModel(({ body }) => `<answer>${body.messages.length === 2 ? 7 : "1.0"}</answer>`);
    const judged = {
      input: path("local"),
      samples: 1,
      maxFrames: 4,
      graphReward: false,
      judgeModel: "judge",
      judgeUrl: judge.url,
    };
    const [queued, local] = await bothWays(
      (out, options) => evaluateDrama({ ...judged, ...subject.options, out, ...options }),
      { baseUrl: subject.url, apiKey: "sk-subject-1" },
    );
    expect(queued).toEqual(local);
    expect(subject.requests.at(-1).key).toBe("Bearer sk-subject-1");
    expect(judge.requests.at(-1).key).not.toContain("sk-subject-1");
  });

  it("drama eval of plain captions, with the worker's own key and one cache of pairs", async () => {
    const server = await dramaModel();
    const row = { reference: "Mara slaps Theo. Theo fires Mara.", prediction: "Theo fires Mara. Iris sings." };
    const input = workspace().write(
      "captions.jsonl",
      Array.from({ length: 80 }, (_, id) => ({ id, ...row })),
    );
    vi.stubEnv("RECAPKIT_CLASSIFIER_KEY", "sk-worker-1");
    onTestFinished(() => vi.unstubAllEnvs());
    const scorer = { ...scriptedEmbedder(server), classifierKey: "sk-own-1" };
    const [queued, local] = await bothWays((out, options) => evaluateDrama({ input, out, ...scorer, ...options }), {
      classifierUrl: server.url,
    });
    expect(queued).toEqual(local);
    const pairsWith = (key) =>
      server.classifier.requests.flatMap(({ authorization, pairs }) =>
        authorization === `Bearer ${key}` ? pairs : [],
      );
    expect(pairsWith("sk-worker-1")).toHaveLength(pairsWith("sk-own-1").length);
  });

  it("drama fetch and drama locate, with no cookies or proxy in Redis", async () => {
    const [{ path, write }, redis] = [workspace(), await queue()];
    mkdirSync(path("site"));
    const video = driftingVideo(path("site/episode.mp4"), { seconds: 10 });
    const site = await serveVideos(path("site"));
    onTestFinished(site.close);
    redis.worker();
    const input = write("rows.jsonl", [annotation(0, { url: site.url("episode.mp4"), start_time: 2, end_time: 7 })]);
    const secrets = { proxy: site.url("").replace("//", "//me:hunter2@"), cookies: write("my-cookies.txt", "") };
    await fetchClips({ input, out: path("first"), ...secrets, ...redis.options });
    expect(readdirSync(path("first")).filter((name) => name.endsWith(".mp4"))).toHaveLength(1);

    site.statuses["episode.mp4"] = 410;
    await fetchClips({ input, out: path("late"), ...redis.options });
    copyFileSync(video, path("again.mp4"));
    const sought = { candidates: path("again.mp4"), fingerprints: path("first/fingerprints.jsonl") };
    await locateClips({ folder: path("late"), ...sought, ...secrets, ...redis.options });
    expect(JSON.parse(readFileSync(path("late/repairs.jsonl"), "utf8")).start).toBeCloseTo(2, 0);
    expect(redis.written()).not.toMatch(/hunter2|my-cookies/);
  });
});
