import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { openClipFrames } from "../dist/drama/eval/answer-question.js";
import { connectToRewardServer } from "../dist/drama/train/rewards.js";
import { trainDrama } from "../dist/index.js";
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

  it("refuses RL with no graphs", async () => {
    await expect(dataset([annotation(0)], null).train({ stage: "sft,rl" })).rejects.toThrow(/RL needs graphs/);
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
    ],
    { cwd: root },
  );
  expect(code, stderr).toBe(1);
  const report = JSON.parse(stdout);
  expect(report).toMatchObject({
    status: "finished",
    rows: { read: 6, written: 2, failed: 4 },
    settings: { caption_loss_weight: 0.75, max_frames: 6 },
    stages: [
      { name: "sft", rows: 3, steps: 3, learning_rate: 1e-5, result: { model: "stage-sft" } },
      { name: "rl", rows: 1, steps: 1, learning_rate: 1e-6, result: { model: "model", end: { outcome: 0 } } },
    ],
    unscored: { outcome: 0, caption: 0 },
  });
  expect(existsSync(path("out/model/model.safetensors"))).toBe(true);
  const failures = readJsonl(path("out/failures.jsonl"));
  expect(Object.fromEntries(failures.map(({ id, cause, message }) => [id, `${cause}: ${message}`]))).toEqual({
    long: expect.stringMatching(/^too_long: For SFT it needs \d+ video tokens and [\d,]+ text tokens/),
    graphless: expect.stringMatching(/^no_graph: It is used in SFT only/),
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
