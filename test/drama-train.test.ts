import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join, resolve } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { openClipFrames } from "../dist/drama/eval/answer-question.js";
import { classifiesOnCpu, connectToRewardServer, slowRewardWarning } from "../dist/drama/train/rewards.js";
import { trainDrama } from "../dist/index.js";
import { readSettings } from "../dist/jobs/state/status.js";
import { StateStore } from "../dist/jobs/state/store.js";
import { workFolderOf } from "../dist/training/train-folder.js";
import { annotation, smallGraph } from "./support/annotations.js";
import { preloadedPython } from "./support/preloaded-python.js";
import { rewardServer, scriptedEmbedder } from "./support/reward-server.js";
import { DATA, dataPath, readJsonl } from "./support/shared-data.js";
import { driftingVideo } from "./support/videos.js";
import { cli, dramaModel, workspace } from "./support/workspace.js";

const KEY = "sk-not-for-any-file";

function dataset(rows, graphs = { video_00000: smallGraph(), video_00002: smallGraph() }) {
  const space = workspace();
  space.write("in/rows.jsonl", rows);
  if (graphs) space.write("in/gt_graphs.json", JSON.stringify(graphs));
  mkdirSync(space.path("in/clips"));
  const train = (options) => trainDrama({ input: space.path("in"), base: "a/b", out: space.path("out"), ...options });
  return { ...space, train, clip: (number) => space.path(`in/clips/video_0000${number}.mp4`) };
}

describe("before any Python runs", () => {
  it.each([
    [{ model: "Qwen/Qwen3-VL-8B-Instruct" }, /--model is only for --stage rl. The model to train is --base/],
    [{ captionLossWeight: 0.5 }, /--caption-loss-weight is only for --stage rl/],
    [{ acceptedOnly: true }, /no row has been accepted/],
    [{ stage: "rl,sft" }, /--stage: must be sft, rl or sft,rl/],
    [{ stage: "rl", rewardUrl: "http://127.0.0.1:8750", profile: "saga" }, /--profile: a running server keeps its own/],
    [{ stage: "sft,rl", baseUrl: "http://127.0.0.1:8000/v1" }, /needs a model's name/],
  ])("refuses %o", async (options, message) => {
    const { train, path } = dataset([annotation(0)]);
    await expect(train(options)).rejects.toThrow(message);
    expect(existsSync(path("out"))).toBe(false);
  });

  it("tries a running server, and keeps its token out of the address and of errors", async () => {
    vi.stubEnv("RECAPKIT_TOKEN", "");
    onTestFinished(() => vi.unstubAllEnvs());
    const { url, close } = await rewardServer({ token: "right" });
    const withToken = (token) => `${url.replace("//", `//user:${token}@`)}/v1/`;
    expect(await connectToRewardServer(withToken("right"))).toMatchObject({ url, token: "right" });
    await expect(connectToRewardServer(withToken("wrong"))).rejects.toThrow(`${url} wants another token`);
    await close();
    await expect(connectToRewardServer(withToken("right"))).rejects.toThrow(`${url} cannot be reached`);
  });
});

describe("RL, with a scripted trainer", { tags: "video" }, () => {
  /** A training whose first run stops after saving step 2 of 4. Its second row has a caption and no graph. */
  async function stopped(first) {
    const space = dataset([annotation(0), annotation(1)]);
    driftingVideo(space.clip(0), { seconds: 1 });
    symlinkSync(space.clip(0), space.clip(1));
    const models = await dramaModel();
    const [notices, progress] = [[], []];
    space.write("base/config.json", "{}");
    const train = (options) =>
      space.train({
        ...{ stage: "rl", base: space.path("base"), epochs: 4, batchSize: 1, maxSteps: 4 },
        ...{ python: resolve("test/support/scripted-rl-trainer.js"), ...scriptedEmbedder(models) },
        ...{ classifierUrl: models.url, model: "scripted", baseUrl: models.url },
        ...{ onNotice: (line) => notices.push(line), onProgress: ({ training }) => progress.push(training) },
        ...options,
      });
    await expect(train(first)).rejects.toMatchObject({ code: "trainer_failed" });
    return { ...space, train, notices, progress };
  }

  it("rewards a row against its caption, shows the caption's metrics, and holds a resume to its settings", async () => {
    const { train, notices, progress, path } = await stopped({ temperature: 0.5, classifierKey: KEY });
    await expect(train({ temperature: 1 })).rejects.toThrow("--temperature: was 0.5, now 1");
    await expect(train({ temperature: 0.5, extraBody: { seed: 1 } })).rejects.toThrow("--extra-body");
    const report = await train({ temperature: 0.5 });
    expect(report).toMatchObject({ rows: { written: 2 }, scorers: [{ from_step: 1 }] });
    expect(notices).toContainEqual(expect.stringContaining("1 row against the reference caption"));
    expect(notices.join()).not.toContain("has changed");
    expect(progress.at(-1).metrics).toEqual({ precision: 0.5, recall: 0.25, words: 80 });
    expect(JSON.stringify(readSettings(path("out")))).not.toContain(KEY);
  });

  it("warns of a slow reward with the batch that was fitted to the rows", async () => {
    const server = createServer((_, response) => response.end('{"classifier_device": "cpu"}'));
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => server.close().closeAllConnections());
    const { train, clip, write, path } = dataset([annotation(0)]);
    driftingVideo(clip(0), { seconds: 1 });
    write("base/config.json", "{}");
    const notices = [];
    const training = train({
      ...{ stage: "rl", base: path("base"), rollouts: 100, python: resolve("test/support/scripted-rl-trainer.js") },
      ...{ rewardUrl: `http://127.0.0.1:${server.address().port}`, onNotice: (line) => notices.push(line) },
    });
    await expect(training).rejects.toMatchObject({ code: "trainer_failed" });
    expect(notices).toContainEqual(expect.stringContaining("a step of 100 rollouts will be slow"));
  });

  it("resumes a training of the first release on its own rows, and says that the reward has changed", async () => {
    const { train, notices, path, write } = await stopped();
    // That release failed the row with no graph, and recorded neither a version nor the temperature.
    write("in/rows.jsonl", [annotation(0)]);
    await expect(train({ overwrite: true })).rejects.toMatchObject({ code: "trainer_failed" });
    write("in/rows.jsonl", [annotation(0), annotation(1)]);
    rmSync(join(workFolderOf(path("out")), "stages/scorers-v1.json"));
    const store = new StateStore(path("out"));
    const {
      job,
      settings: { settingsVersion, ...settings },
    } = store.get("meta", "identity");
    store.put("meta", "identity", { job, settings });
    store.close();

    const report = await train({ temperature: 0.5 });
    expect(report).toMatchObject({ failed_by_cause: { no_graph: 1 }, scorers: [{ version: 1 }, { from_step: 3 }] });
    expect(notices).toContainEqual(expect.stringMatching(/reward has changed.*before step 3/));
    expect((await train()).scorers).toEqual(report.scorers);
  });
});

it.each([
  ["cpu", 512, expect.stringMatching(/512 rollouts will be slow: about 5 min.*GPU.*--classifier-url/)],
  ["cpu", 16, undefined],
  ["cuda", 512, undefined],
])("warns of a slow reward only for a large step on a CPU: %s, %i", async (device, rollouts, expected) => {
  const server = createServer((_, response) => response.end(JSON.stringify({ classifier_device: device })));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const isOnCpu = await classifiesOnCpu({ url: `http://127.0.0.1:${server.address().port}` });
  expect(isOnCpu ? slowRewardWarning(rollouts) : undefined).toEqual(expected);
});

it("trains both stages on clips, and names each row that it leaves out", {
  tags: "train",
  timeout: 300_000,
}, async () => {
  const { root, path, write, clip } = dataset([
    annotation(0),
    annotation(0, { qid: "sft_only", stage: "SFT" }),
    annotation(0, { qid: "long", question: "Why? ".repeat(500) }),
    annotation(1, { qid: "graphless" }),
    annotation(2, { qid: "broken" }),
    annotation(3, { qid: "absent" }),
  ]);
  if (DATA) symlinkSync(dataPath("video", "sintel-trailer-5s.mp4"), clip(0));
  else driftingVideo(clip(0), { seconds: 5 });
  driftingVideo(clip(1), { seconds: 2 });
  write(clip(2), "no video");
  const python = await preloadedPython();
  execFileSync(python, ["python/tests/tiny_video_model.py", path("base")], { stdio: "pipe" });
  const models = await dramaModel();
  const { embedder, embedderUrl } = scriptedEmbedder(models);

  const { code, stdout, stderr } = await cli(
    [
      ...["drama", "train", "in", "--base=base", "--out=out", "--stage=sft,rl", `--python=${python}`, "--json"],
      ...["--max-frames=6", "--max-tokens=1500", "--max-reply-tokens=8", "--rollouts=2", "--batch-size=2"],
      ...["--model=scripted", `--base-url=${models.url}`, `--api-key=${KEY}`],
      ...[`--embedder=${embedder}`, `--embedder-url=${embedderUrl}`],
      ...[`--classifier-url=${models.url}`, `--classifier-key=${KEY}`],
    ],
    { cwd: root },
  );
  expect(code, stderr).toBe(1);
  const report = JSON.parse(stdout);
  expect(report).toMatchObject({
    status: "finished",
    rows: { read: 6, written: 3, failed: 3 },
    settings: { caption_loss_weight: 0.75, max_frames: 6 },
    stages: [
      { name: "sft", rows: 3, steps: 3, learning_rate: 1e-5, result: { model: "stage-sft" } },
      {
        name: "rl",
        rows: 2,
        steps: 1,
        learning_rate: 1e-6,
        result: { model: "model", end: { outcome: 0, recall: 0, caption_words: 0 } },
      },
    ],
    unscored: { outcome: 0, caption: 0 },
  });
  expect(existsSync(path("out/model/model.safetensors"))).toBe(true);
  expect(readJsonl(path("out/rollouts.jsonl"))).toMatchObject([1, 2].map((rollout) => ({ step: 1, rollout })));
  expect(models.classifier.requests[0].authorization).toBe(`Bearer ${KEY}`);
  const failures = readJsonl(path("out/failures.jsonl"));
  expect(Object.fromEntries(failures.map(({ id, cause, message }) => [id, `${cause}: ${message}`]))).toEqual({
    long: expect.stringMatching(/^too_long: For SFT it needs \d+ video tokens and [\d,]+ text tokens/),
    broken: expect.stringMatching(/^bad_video: .*video_00002\.mp4/),
    absent: expect.stringMatching(/^no_clip/),
  });

  const sent = await (await openClipFrames(clip(0), 6, new AbortController().signal)).frames();
  const files = readdirSync(path("out"), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(path(entry.parentPath, entry.name)));
  const frames = Buffer.concat(sent.map(({ jpeg }) => Buffer.from(jpeg, "base64")));
  expect(files.filter((file) => file.equals(frames))).toHaveLength(1);
  expect([...files, stdout, stderr].some((content) => content.includes(KEY))).toBe(false);
});
