import { copyFileSync, cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { asyncBufferFromFile, parquetReadObjects } from "hyparquet";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { buildDrama, checkDrama, exportDrama } from "../dist/index.js";
import { promptText } from "./support/scripted-vision.js";
import { readJsonl } from "./support/shared-data.js";
import { driftingVideo, ffmpeg } from "./support/videos.js";
import { visionModel, workspace } from "./support/workspace.js";

const media = mkdtempSync(join(tmpdir(), "recapkit-media-"));
const video = (name) => join(media, `${name}.mp4`);
afterAll(() => rmSync(media, { recursive: true }));
beforeAll(() => {
  for (const [seed, name] of [..."abcd"].entries()) driftingVideo(video(name), { seed: seed * 9, seconds: 4 });
});

/** A folder of videos, and its dataset. Each video gives one clip. */
function project(names, model) {
  const space = workspace();
  const [input, out] = [space.path("in"), space.path("out")];
  const file = (name) => join(input, name.includes(".") ? name : `${name}.mp4`);
  const add = (name, as = name) => copyFileSync(video(name), file(as));
  mkdirSync(input);
  for (const name of names) add(name);
  const read = (name) => (existsSync(join(out, name)) ? readJsonl(join(out, name)) : []);
  async function build(options) {
    const report = await buildDrama({ input, out, format: "jsonl", retries: 0, ...model?.options, ...options });
    const clips = read("clips.jsonl");
    const splits = Object.fromEntries(clips.map(({ url, split }) => [url.replace(".mp4", ""), split]));
    const held = Object.keys(splits).find((name) => splits[name] === "test");
    return { report, clips, splits, held, rows: [...read("full/train.jsonl"), ...read("full/test.jsonl")] };
  }
  return { ...space, out, file, add, build };
}

describe("running drama build again", { tags: "video" }, () => {
  it("keeps a video's rows, clips and graphs while it is unreadable, missing or renamed, and others come", async () => {
    const model = await visionModel();
    const { build, file, add, write, out } = project(["b", "c"], model);
    const first = await build();
    const { held } = first;
    const whole = readFileSync(file(held));

    write(file(held), "not a video");
    const broken = await build();
    expect([broken.rows, broken.clips]).toEqual([first.rows, first.clips]);
    const { questions, splits, videos, answered_by } = first.report;
    expect(broken.report).toMatchObject({
      questions,
      splits,
      videos,
      answered_by,
      kept_clips: 1,
      failed_by_cause: { bad_video: 1 },
      rows: { read: 3, written: 2, failed: 1 },
    });

    rmSync(file(held));
    add("a");
    const missing = await build();
    expect(missing.report.failed_by_cause).toEqual({ missing_video: 1 });
    expect(missing.rows.filter(({ url }) => url !== "a.mp4")).toEqual(first.rows);
    expect(missing.report.splits.train.by_answer).toEqual({ A: 1, B: 1, C: 1, D: 1 });
    expect((await checkDrama({ input: out, clips: join(out, "clips") })).faults).toEqual([]);

    const asked = model.requests.length;
    write(file("renamed"), whole);
    const back = await build();
    expect([back.report.rows.failed, back.report.kept_clips, model.requests.length]).toEqual([0, 0, asked]);
    expect(back.rows).toEqual(missing.rows.map((row) => (row.stage === "test" ? { ...row, url: "renamed.mp4" } : row)));
  });

  it("keeps them when a file is damaged in the middle, although ffmpeg decodes past that", async () => {
    const { build, file, write } = project(["b"]);
    const first = await build();
    const bytes = readFileSync(file("b"));
    write(file("b"), bytes.fill(0, Math.round(bytes.length * 0.5), Math.round(bytes.length * 0.6)));
    const damaged = await build();
    expect([damaged.clips, damaged.report.failed_by_cause]).toEqual([first.clips, { bad_video: 1 }]);

    renameSync(file("b"), file("z"));
    expect((await build({ overwrite: true })).clips).toMatchObject([{ url: "z.mp4" }]);
  });

  it("keeps them when the subtitles break, when the model fails, and when the run stops before them", async () => {
    let isDown = false;
    const model = await visionModel(() => (isDown ? { status: 500 } : undefined));
    const { build, file, add, write } = project(["c"], model);
    const price = ["1,1"];
    const { rows, report } = await build({ price });
    write(file("c.srt"), "no times");
    expect(await build()).toMatchObject({ rows, report: { failed_by_cause: { bad_subtitles: 1 } } });
    isDown = true;
    write(file("c.srt"), "1\n00:00:01,000 --> 00:00:02,000\nGo.\n");
    expect(await build()).toMatchObject({ rows, report: { rows: { failed: 1 }, kept_clips: 1 } });
    add("a");
    expect(await build({ price, maxCost: report.usage.cost_usd })).toMatchObject({
      rows,
      report: { status: "cost_limit" },
    });
  });

  it("deals the same letters and stages whether or not a stopped run left a gap", async () => {
    const stop = new AbortController();
    let isStalled = false;
    const model = await visionModel(async (_, body) => {
      if (isStalled && promptText(body).includes("Wait."))
        await new Promise((go) => stop.signal.addEventListener("abort", go));
    });
    const { build, file, write, path } = project(["a", "b"], model);
    write(file("a.srt"), "1\n00:00:01,000 --> 00:00:02,000\nWait.\n");
    isStalled = true;
    const onProgress = ({ done }) => done > 0 && stop.abort();
    await expect(build({ testShare: 0, signal: stop.signal, onProgress })).rejects.toThrow();
    expect(readJsonl(path("out/clips.jsonl"))).toMatchObject([{ url: "b.mp4" }]);
    isStalled = false;
    const { rows } = await build({ testShare: 0 });
    await build({ testShare: 0, out: path("whole") });
    expect(rows).toEqual(readJsonl(path("whole/full/train.jsonl")));
  });

  it("remembers the split of a video that was removed, cut short or encoded again", async () => {
    const { build, file, add, write } = project(["a", "b"]);
    const { held, splits } = await build();
    rmSync(file(held));
    add("c");
    expect((await build({ overwrite: true })).splits).not.toHaveProperty(held);
    add(held);
    expect((await build()).splits).toMatchObject(splits);

    ffmpeg("-i", video(held), "-c", "copy", "-movflags", "faststart", file(held));
    const remuxed = await build();
    expect(remuxed).toMatchObject({ splits, report: { rows: { written: 3, failed: 0 } } });
    const whole = readFileSync(file(held));
    write(file(held), whole.subarray(0, whole.length / 2));
    expect(await build()).toMatchObject({ clips: remuxed.clips, report: { failed_by_cause: { bad_video: 1 } } });
  });

  it("counts the folder's clips first against a limit", async () => {
    const { build, add } = project(["b", "c", "d"]);
    const { clips } = await build({ limit: 2 });
    add("a");
    expect((await build({ limit: 2 })).clips).toEqual(clips);
    expect((await build({ limit: 3 })).clips).toMatchObject([{ url: "a.mp4" }, ...clips]);
  });

  it("puts another encoding or a part of a video in its split, even while that is missing", async () => {
    const { build, file } = project(["a", "b"]);
    for (const name of "ab") ffmpeg("-i", video(name), "-vf", "scale=96:-2", file(`${name}.mkv`));
    const { splits, held } = await build({ testShare: 0.5 });
    expect([splits["a.mkv"], splits["b.mkv"], splits.a === splits.b]).toEqual([splits.a, splits.b, false]);
    for (const name of [held, `${held.split(".")[0]}.mkv`, held.split(".")[0]]) rmSync(file(name), { force: true });
    ffmpeg("-ss", 0.5, "-i", video(held.split(".")[0]), file("part"));
    expect((await build({ testShare: 0.5 })).splits.part).toBe("test");
  });

  it("leaves out the train clip of an opening that the test video has too", async () => {
    const { build, file, out } = project([]);
    for (const [name, parts] of Object.entries({ one: "abb", two: "acd" }))
      ffmpeg(...[...parts].flatMap((part) => ["-i", video(part)]), "-filter_complex", "concat=n=3", file(name));
    const { report, clips } = await build({ clipSeconds: 4 });
    expect(report.skipped_by_reason).toEqual({ footage_in_other_split: 1 });
    expect(clips.filter(({ start_time }) => start_time === "00:00:00")).toMatchObject([{ split: "test" }]);
    expect([(await build({ clipSeconds: 4 })).clips, (await checkDrama({ input: out })).faults]).toEqual([clips, []]);
  });

  it("keeps the rows, split and review of a folder of the first release", async () => {
    const { path, write } = workspace();
    cpSync("test/stored/v1/drama", path("drama"), { recursive: true });
    mkdirSync(path("inputs"));
    copyFileSync(video("a"), path("inputs/a.mp4"));
    write("inputs/episode.mp4", "not a video");
    const model = await visionModel();
    const options = { input: path("inputs"), out: path("drama"), clipSeconds: 10, overwrite: true, ...model.options };
    const rowsOf = async (folder) =>
      parquetReadObjects({ file: await asyncBufferFromFile(join(folder, "data/train-00000-of-00001.parquet")) });
    const videos = [
      { url: "a.mp4", split: "test" },
      { hash: "6bda9e1b2e7c5274", split: "train" },
    ];
    expect(await buildDrama(options)).toMatchObject({ videos, failed_by_cause: { bad_video: 1 } });
    expect(await rowsOf(path("drama"))).toEqual(await rowsOf("test/stored/v1/drama"));
    const { review } = await exportDrama({ input: path("drama"), to: "ms-swift", out: path("swift") });
    expect(review).toMatchObject({ rejected: 1, edited: 1 });

    copyFileSync("test/stored/v1/inputs/episode.mp4", path("inputs/episode.mp4"));
    renameSync(path("inputs/episode.mp4"), path("inputs/z.mp4"));
    expect(await buildDrama(options)).toMatchObject({ videos, rows: { failed: 0 } });
    const asked = ({ qid, question, candidates, answer, stage }) => [qid, question, candidates, answer, stage];
    expect((await rowsOf(path("drama"))).map(asked)).toEqual((await rowsOf("test/stored/v1/drama")).map(asked));
  });
});
