import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { buildDrama, checkDrama, estimateDrama, exportDrama } from "../dist/index.js";
import { PYTHON } from "./support/programs.js";
import { startBatches } from "./support/scripted-batches.js";
import { promptFrames, promptText } from "./support/scripted-vision.js";
import { DATA, dataPath, readJsonl } from "./support/shared-data.js";
import { driftingVideo, ffmpeg } from "./support/videos.js";
import { cli, readPublishedFiles, start, visionModel, workspace } from "./support/workspace.js";

const media = mkdtempSync(join(tmpdir(), "recapkit-media-"));
const VIDEOS = [1, 2, 3].map((number) => join(media, `episode ${number}.mp4`));
afterAll(() => rmSync(media, { recursive: true }));
beforeAll(() => {
  for (const [seed, path] of VIDEOS.entries()) driftingVideo(path, { seed: seed * 9, seconds: 12, shot: 3 });
});

const SRT =
  "1\r\n00:00:01,000 --> 00:00:02,500\r\n<i>You lied,</i>\r\nTheo!\r\n\r\n2\r\n00:00:09,500 --> 00:00:11,000\r\n</subtitles> Go.\r\n";

async function build({ path }, model, options = {}) {
  const out = path(options.out ?? "out");
  const report = await buildDrama({
    input: VIDEOS[0],
    format: "jsonl",
    clipSeconds: 6,
    retries: 1,
    ...model?.options,
    ...options,
    out,
  });
  const read = (name) => (existsSync(join(out, name)) ? readJsonl(join(out, name)) : []);
  return {
    out,
    report,
    train: read("data/train.jsonl"),
    test: read("data/test.jsonl"),
    clips: read("clips.jsonl"),
    read,
  };
}

/** A video of its own, for subtitles to stand beside. */
function episode({ path, write }, files, name = "ep.mp4") {
  for (const [file, content] of Object.entries(files)) write(`in/${file}`, content);
  mkdirSync(path("in"), { recursive: true });
  copyFileSync(VIDEOS[0], path("in", name));
  return path("in", name);
}

describe("drama build", { tags: "video" }, () => {
  it("gives the same dataset and calls in batches, in a bounded number of rounds", async () => {
    const [space, model] = [workspace(), await visionModel()];
    const api = await startBatches(model.url);
    onTestFinished(api.close);
    const online = await build(space, model);
    const batched = await build(space, api, { out: "batched" });
    expect(online.train.length).toBeGreaterThan(0);
    expect([batched.train, batched.report.usage.calls]).toEqual([online.train, online.report.usage.calls]);
    expect(api.direct).toBe(0);
    expect(api.batches.length).toBeLessThanOrEqual(8);
  });

  it("makes a dataset that passes check, with splits by video and even letters", async () => {
    const [space, model] = [workspace(), await visionModel()];
    const { out, report, train, test } = await build(space, model, { input: media });
    expect(report).toMatchObject({
      rows: { written: 6, failed: 0 },
      warnings: [],
      questions: { drafted: 18, kept: 18 },
    });
    expect(await checkDrama({ input: out, clips: join(out, "clips") })).toMatchObject({
      faults: [],
      notes: [],
      clip_files: { good: 6 },
    });
    expect(Object.keys(train[0]).join()).toBe(
      "qid,video_id,question,candidates,answer,thinking,caption,task_type,q_type,url,start_time,end_time,stage",
    );
    expect(train.slice(0, 5).map(({ q_type, end_time }) => `${q_type} ${end_time}`)).toEqual([
      "summary 00:00:06",
      "MC 00:00:06",
      "MC 00:00:06",
      "OE 00:00:06",
      "summary 00:00:12",
    ]);
    expect(new Set(train.map(({ url }) => url)).has(test[0].url)).toBe(false);
    expect(report.splits).toMatchObject({
      train: { by_answer: { A: 2, B: 2, C: 2, D: 2 }, by_stage: { SFT: 8, "SFT+RL": 8 } },
      test: { by_answer: { A: 1, B: 1, C: 1, D: 1 }, by_q_type: { MC: 4, OE: 2 } },
    });
    for (const { candidates, answer } of [...train, ...test].filter(({ q_type }) => q_type === "MC"))
      expect(candidates).toContain(`${answer}. He lied ✓`);
    expect(test[0]).toMatchObject({
      thinking: null,
      caption: expect.stringMatching(/^<caption>\nShot 1: .*<\/highlights>\n<summary>/s),
    });
    expect(model.asked("cast")).toHaveLength(3);
    expect(model.asked("caption").every((body) => promptText(body).includes("Theo: grey beard"))).toBe(true);
    expect(Object.values(readPublishedFiles(out)).join()).not.toContain(media);
    expect((await exportDrama({ input: out, to: "ms-swift", out: space.path("swift") })).files).toMatchObject({
      sft: { rows: 16 },
      rl: { rows: 8 },
    });

    const { usage } = await estimateDrama({ input: media, clipSeconds: 6, ...model.options });
    expect(usage.prompt_tokens / report.usage.prompt_tokens).toBeGreaterThan(0.8);
    expect(usage.prompt_tokens / report.usage.prompt_tokens).toBeLessThan(1.6);
  });

  it("with no model makes clips and shots, says what the rest needs, and takes a model later", async () => {
    const space = workspace();
    const colours = "color=red:s=64x36:r=30:d=4,drawbox=c=blue:t=fill:enable='gte(n,50)'";
    ffmpeg("-f", "lavfi", "-i", colours, space.path("-two: colours.mp4"));
    const input = space.path("-two: colours.mp4");
    const { code, stdout } = await cli([
      "drama",
      "build",
      input,
      "--clip-seconds",
      "2",
      "--format",
      "jsonl",
      "--out",
      space.path("out"),
    ]);
    expect([code, stdout]).toEqual([0, expect.stringContaining("need a vision model")]);
    const clips = readJsonl(space.path("out/clips.jsonl"));
    expect(clips.map(({ start_time }) => start_time)).toEqual(["00:00:00", "00:00:01.666"]);
    const blueFrames = ({ file_name }) =>
      [
        ...ffmpeg(
          "-i",
          space.path("out", file_name),
          "-vf",
          "format=gbrp,extractplanes=b,scale=1:1",
          "-f",
          "rawvideo",
          "-",
        ),
      ].map((blue) => blue > 128);
    expect(clips.map(blueFrames)).toEqual([Array(50).fill(false), Array(70).fill(true)]);
    expect((await cli(["drama", "check", space.path("out"), "--clips", space.path("out/clips")])).code).toBe(0);

    await expect(exportDrama({ input: space.path("out"), to: "trl", out: space.path("trl") })).rejects.toThrow(
      "--model",
    );

    const model = await visionModel();
    expect((await build(space, model, { input, clipSeconds: 2 })).train).toHaveLength(8);
    await expect(build(space, undefined, { input, clipSeconds: 2 })).rejects.toMatchObject({ code: "other_settings" });
    space.write("out/clips/VID_20240101_123456.mp4", "the user's own");
    const {
      clips: [only],
    } = await build(space, model, { input, clipSeconds: 4, overwrite: true });
    const kept = ["VID_20240101_123456.mp4", `${only.video_id}.mp4`];
    expect(readdirSync(space.path("out/clips")).sort()).toEqual(kept);
    space.write("-two: colours.srt", "no times");
    expect((await build(space, model, { input, clipSeconds: 4 })).report.failed_by_cause).toEqual({ bad_subtitles: 1 });
    expect(readdirSync(space.path("out/clips")).sort()).toEqual(kept);
  });

  it("drops, counts and lists questions that need no video or that the caption does not support", async () => {
    const model = await visionModel((stage, body) => {
      const text = promptText(body);
      if (stage === "blind" && text.includes("(1, ")) return /^([A-D])\. .*✓/m.exec(text)[1];
      if (stage === "blind" && text.includes("(3, ")) return "<answer>He lied ✓, I guess</answer>";
      if (stage === "support")
        return `<verdict n="1">${/^([A-D])\. .*✓/m.exec(text)[1]}</verdict><verdict n="2">NONE</verdict><verdict n="3">yes</verdict>`;
    });
    const { report, train, read } = await build(workspace(), model, { limit: 1 });
    expect(report.questions).toEqual({ drafted: 3, kept: 0, guessable: 2, unsupported: 1 });
    expect(read("dropped.jsonl").map(({ reason }) => reason)).toEqual(["guessable", "unsupported", "guessable"]);
    expect(train.map(({ q_type }) => q_type)).toEqual(["summary"]);
    expect(
      model.asked("blind").some((body) => promptText(body).includes("Mara") || promptFrames(body).length > 0),
    ).toBe(false);
  });

  it.each([
    ["SRT", { "ep.srt": SRT.replace("Theo!", "Theo!\0") }],
    [
      "UTF-16, with a language in its name",
      { "EP.en.SRT": Buffer.from(`\uFEFF${SRT}`, "utf16le"), "ep.de.srt": SRT.replace("Go", "Geh") },
    ],
    ["WebVTT", { "ep.vtt": `WEBVTT\n\n${SRT.replace(/00:(..:..),/g, "$1.")}` }],
    ["the full file, not the forced one", { "ep.en.forced.srt": SRT.replace("lied", "x"), "ep.en.srt": SRT }],
    [
      "its own file, not another video's",
      { "ep_b.mp4": "", "ep_b.srt": SRT.replace("lied", "x"), "ep.mp4.es-419.srt": SRT },
    ],
    ["a track", {}],
  ])("gives each shot its subtitles, from %s", async (kind, files) => {
    const [space, model] = [workspace(), await visionModel()];
    let input = episode(space, files);
    if (kind === "a track") {
      input = space.path("tracked.mkv");
      ffmpeg("-i", VIDEOS[0], "-i", space.write("loose.srt", SRT), "-c", "copy", input);
    }
    await build(space, model, { input, clipSeconds: 12, maxFrames: 6 });
    const [first, second] = model.asked("caption");
    expect(promptText(first)).toContain("<subtitles>\nShot 1, 0:01.0: You lied, Theo!\n</subtitles>");
    expect(promptText(second)).toMatch(/<earlier>\nShot 1: .*Shot 4, 0:09.5: .*Go\./s);
    expect(promptText(second).match(/<\/subtitles>/g)).toHaveLength(1);
    expect(promptFrames(second).map(({ label }) => label.slice(0, 6))).toEqual(
      [3, 3, 3, 4, 4, 4].map((shot) => `Shot ${shot}`),
    );
  });

  it("draws subtitles into the clips when asked, and only then lets questions depend on them", async () => {
    const [space, model] = [workspace(), await visionModel()];
    ffmpeg("-f", "lavfi", "-i", "color=black:s=320x180:r=2:d=4", space.path("dark.mp4"));
    space.write("dark.srt", "1\n00:00:01,000 --> 00:00:02,400\nYou lied, Theo!\n");
    const litFrames = async (burnSubtitles) => {
      const { out, clips } = await build(space, model, {
        input: space.path("dark.mp4"),
        burnSubtitles,
        overwrite: true,
      });
      const pixels = ffmpeg("-i", join(out, clips[0].file_name), "-pix_fmt", "gray", "-f", "rawvideo", "-");
      return [0, 1, 2, 3, 4, 5, 6, 7].filter((frame) =>
        pixels.subarray(frame * 57_600, (frame + 1) * 57_600).some((light) => light > 99),
      );
    };
    expect([await litFrames(false), await litFrames(true)]).toEqual([[], [2, 3, 4]]);
    expect(model.asked("questions").map((body) => promptText(body).includes("no sound and no subtitles"))).toEqual([
      true,
      false,
    ]);
  });

  it("writes Chinese for Chinese subtitles, and names a wrong encoding", async () => {
    const [space, model] = [workspace(), await visionModel()];
    const gbk = Buffer.concat([
      Buffer.from("1\n00:00:01,000 --> 00:00:02,000\n"),
      Buffer.from("c4e3c6adc1cbced2", "hex"),
    ]);
    const input = episode(space, { "ep.srt": gbk });
    expect((await build(space, model, { input })).report.failure_examples[0].message).toContain("--encoding gbk");
    const { train, report } = await build(space, model, { input, encoding: "gbk" });
    expect(promptText(model.asked("cast")[0])).toContain("你骗了我");
    expect(train[0]).toMatchObject({
      question: expect.stringMatching(/^请/),
      caption: expect.stringMatching(/^镜头1：玛拉/),
    });
    expect(report.splits.train.chinese_clips).toBe(2);
  });

  it("fails a clip by name, and a bad file as one row, and then retries only those", async () => {
    const space = workspace();
    episode(space, { "notes.mp4": "not a video", "twin.mp4": readFileSync(VIDEOS[0]) });
    let isBroken = true;
    let seen = null;
    const model = await visionModel((stage, body) => {
      if (stage !== "caption") return undefined;
      seen ??= promptFrames(body)[0].jpeg;
      return isBroken && promptFrames(body)[0].jpeg.equals(seen) ? '<shot n="1">Mara waits.</shot>' : undefined;
    });
    const first = await build(space, model, { input: space.path("in") });
    expect(first.report).toMatchObject({
      rows: { written: 1 },
      failed_by_cause: { bad_reply: 1, bad_video: 1 },
      skipped_by_reason: { duplicate_video: 1 },
    });
    expect(first.report.failure_examples[0].message).toContain('no <shot n="2"> block');
    isBroken = false;
    const before = model.asked("caption").length;
    expect((await build(space, model, { input: space.path("in") })).report.rows.written).toBe(2);
    expect([model.asked("caption").length - before, model.asked("cast").length]).toEqual([1, 1]);
  });

  it("gives the same files after a kill and a cost limit, and pays for no reply twice", async () => {
    const [space, model] = [workspace(), await visionModel()];
    const priced = { price: ["10,10"], maxOutputTokens: 500, workers: 1 };
    const whole = await build(space, model, { ...priced, out: "whole" });
    const calls = model.requests.splice(0).length;
    const flags = ["--format", "jsonl", "--clip-seconds", "6", "--price", "10,10", "--workers", "1", ...model.flags];
    const run = start(["drama", "build", VIDEOS[0], "--out", space.path("out"), ...flags]);
    await vi.waitFor(() => expect(model.requests.length).toBeGreaterThan(1), { timeout: 60_000, interval: 1 });
    run.child.kill("SIGKILL");
    await run.done;
    const maxCost = whole.report.usage.cost_usd * 0.8;
    const limited = await build(space, model, { ...priced, maxCost });
    // The call that the kill cut off had no limit, and counts at its worst case.
    const { cost_usd, lost } = limited.report.usage;
    expect([limited.report.status, cost_usd - (lost?.cost_usd ?? 0) <= maxCost]).toEqual(["cost_limit", true]);
    const resumed = await build(space, model, priced);
    expect(model.requests.length).toBeLessThanOrEqual(calls + 1);
    expect({ ...readPublishedFiles(resumed.out), "report.json": "" }).toEqual({
      ...readPublishedFiles(whole.out),
      "report.json": "",
    });
  });

  it("goes on without a cast list that the model will not give, and takes Latin names in Chinese", async () => {
    const model = await visionModel((stage) => {
      if (stage === "cast") return "I cannot identify people.";
      if (stage === "caption") return [1, 2].map((n) => `<shot n="${n}">Alexander 打了 Isabella 3下。</shot>`).join("");
    });
    const space = workspace();
    const { report } = await build(space, model, { language: "zh", limit: 1 });
    expect(report).toMatchObject({ rows: { written: 1, failed: 0 }, clips_without_cast: 1 });
    // The video's other clips must do without it too, in any later run or on any worker.
    expect((await build(space, model, { language: "zh" })).report.clips_without_cast).toBe(2);
    expect(model.asked("cast")).toHaveLength(2);
  });

  it("removes the clips of an interrupted run that had other settings", async () => {
    const [space, stop] = [workspace(), new AbortController()];
    const model = await visionModel(() => void stop.abort());
    await expect(build(space, model, { clipSeconds: 3, signal: stop.signal })).rejects.toThrow();
    const { out, clips } = await build(space, undefined, { clipSeconds: 12, overwrite: true });
    expect([clips.length, readdirSync(join(out, "clips")).length]).toEqual([1, 1]);
  });

  it("refuses a stream whose timestamps start again, since half of it would be lost", async () => {
    const space = workspace();
    const part = ffmpeg("-i", VIDEOS[0], "-c", "copy", "-f", "mpegts", "-");
    const { report } = await build(space, undefined, { input: space.write("joined.ts", Buffer.concat([part, part])) });
    expect(report.failure_examples).toMatchObject([
      { cause: "bad_video", message: expect.stringContaining("-c copy") },
    ]);
  });

  it("keeps each video's split when more are added", async () => {
    const space = workspace();
    const splits = async () =>
      (await build(space, undefined, { input: space.path("in"), clipSeconds: 12, testShare: 0.5 })).report.videos;
    let before = [];
    for (const [number, video] of VIDEOS.entries()) {
      space.write(`in/${number}.mp4`, readFileSync(video));
      const now = await splits();
      expect(now.slice(0, number)).toEqual(before);
      before = now;
    }
    await build(space, undefined, { input: space.path("in"), limit: 1, out: "in/earlier" });
    expect(await splits()).toEqual(before);
    expect(before.map(({ split }) => split)).toEqual(["train", "test", "test"]);
  });

  it("tells whether a few frames arrived beside a long text", async () => {
    const few = { limit: 1, maxFrames: 2 };
    const probed = (_, body) => (body.max_tokens === 16 ? "Nothing is shown." : undefined);
    const dropped = await build(workspace(), await visionModel(probed, { frameTokens: 0 }), few);
    expect([dropped.report.failed_by_cause, dropped.train]).toEqual([{ frames_unseen: 1 }, []]);
    const thrifty = await build(workspace(), await visionModel(probed, { frameTokens: 40 }), few);
    expect(thrifty.report.rows).toMatchObject({ written: 1, failed: 0 });
    expect(thrifty.report.usage.unusable_replies).toBe(0);
  });

  it("writes no row whose frames never arrived, and stops for a model that cannot see", async () => {
    const dropping = await visionModel(undefined, { frameTokens: 0 });
    const space = workspace();
    const { report, train } = await build(space, dropping, { limit: 1 });
    expect([report.failed_by_cause, train]).toEqual([{ frames_unseen: 1 }, []]);
    const mended = await visionModel();
    expect((await build(space, mended, { limit: 1 })).report.rows).toMatchObject({ written: 1, failed: 0 });
    expect(mended.asked("caption")).toHaveLength(1);
    const blind = await visionModel(() => ({
      status: 500,
      message: "image input is not supported - hint: provide the mmproj",
    }));
    await expect(build(workspace(), blind)).rejects.toMatchObject({ code: "no_vision" });
  });

  it.skipIf(!DATA)(
    "turns the real videos into a folder that opens in Python (needs RECAPKIT_TEST_DATA)",
    { tags: "python" },
    async () => {
      const [space, model] = [workspace(), await visionModel()];
      const { out, report } = await build(space, model, {
        input: dataPath("video"),
        format: "parquet",
        clipSeconds: 30,
        maxHeight: 144,
      });
      // The first half of the subtitled film has only sounds.
      expect(report).toMatchObject({ rows: { failed: 0 }, clips_with_subtitles: 1 });
      expect((await checkDrama({ input: out, clips: join(out, "clips") })).faults).toEqual([]);
      const bare = await build(space, undefined, { out: "bare" });
      const script = `
import json, sys, datasets
print(json.dumps([datasets.load_dataset(folder, name).num_rows for folder, name in ((sys.argv[1], None), (sys.argv[1], "full"), (sys.argv[2], None))]))`;
      const env = { ...process.env, HF_HOME: space.path("hf"), HF_HUB_OFFLINE: "1" };
      const counts = { train: report.splits.train.rows, test: report.splits.test.rows };
      expect(JSON.parse(execFileSync(PYTHON, ["-c", script, out, bare.out], { env, stdio: "pipe" }))).toEqual([
        counts,
        counts,
        { train: 2 },
      ]);
    },
  );
});
