import { copyFileSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { checkDrama, evaluateDrama, exportDrama, fetchClips, locateClips } from "../dist/index.js";
import { annotation } from "./support/annotations.js";
import { FRAMINGS, MARKS, reupload, seeded } from "./support/reuploads.js";
import { promptFrames, promptText } from "./support/scripted-vision.js";
import { DATA, dataPath, readJsonl } from "./support/shared-data.js";
import { driftingVideo, ffmpeg, serveVideos } from "./support/videos.js";
import { cli, jsonl, visionModel, workspace } from "./support/workspace.js";
import { fakeYtDlp } from "./support/yt-dlp.js";

const media = mkdtempSync(join(tmpdir(), "recapkit-media-"));
const at = (name) => join(media, name);
const STARTS = [2, 9, 16, 23];
let site = null;
/** The lines of the fingerprints file of someone who fetched in time. */
let shared = [];

beforeAll(async () => {
  driftingVideo(at("episode.mp4"), { seconds: 30 });
  driftingVideo(at("other.mp4"), { seconds: 30, seed: 40 });
  reupload(at("episode.mp4"), at("again.mp4"), {
    filters: "scale=120:68,pad=120:200:-1:-1,drawbox=4:70:24:10:white:fill",
    intro: 3,
  });
  site = await serveVideos(media);
  const rows = STARTS.map((start, number) =>
    annotation(number, { url: site.url("episode.mp4"), start_time: start, end_time: start + 5 }),
  );
  writeFileSync(at("rows.jsonl"), jsonl(rows));
  await fetchClips({ input: at("rows.jsonl"), out: at("first") });
  shared = readJsonl(at("first/fingerprints.jsonl"));
  site.statuses["episode.mp4"] = 410;
}, 120_000);
afterAll(() => {
  site?.close();
  rmSync(media, { recursive: true });
});

/** The folder of someone who came after the link died. */
async function lateFolder(known = shared) {
  const space = workspace();
  const folder = space.path("clips");
  const fetch = () => fetchClips({ input: at("rows.jsonl"), out: folder });
  expect((await fetch()).failed_by_cause).toEqual({ removed: 4 });
  const fingerprints = known.length > 0 ? space.write("theirs.jsonl", known) : [];
  return {
    ...space,
    folder,
    fetch,
    fingerprints,
    locate: (options) => locateClips({ folder, fingerprints, ...options }),
  };
}

const summary = ({ repairs }) =>
  repairs.map(({ status, method, start }) => [status, method, Math.round(start * 2) / 2]);

describe("drama locate", { tags: "video" }, () => {
  it("finds clips in a re-upload by shared fingerprints, and fetch then cuts them from there", async () => {
    const { folder, fetch, fingerprints } = await lateFolder();
    const located = await cli([
      "drama",
      "locate",
      folder,
      at("other.mp4"),
      site.url("again.mp4"),
      "--fingerprints",
      fingerprints,
    ]);
    expect(located).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("4 clips missing: 4 repaired, 0 doubtful"),
    });
    const repairs = readJsonl(join(folder, "repairs.jsonl"));
    expect(summary({ repairs })).toEqual(STARTS.map((start) => ["sure", "fingerprint", start + 3]));
    expect(repairs[0]).toMatchObject({
      format_version: 1,
      source: site.url("again.mp4"),
      evidence: { mirrored: false },
    });

    expect((await fetch()).coverage.train).toEqual({ clips: 4, present: 4, repaired: 4 });
    expect((await cli(["drama", "locate", folder])).stdout).toContain("no clip is missing");

    expect(readJsonl(join(folder, "fingerprints.jsonl"))).toEqual(shared);

    await locateClips({ folder, reject: "video_00001" });
    expect(existsSync(join(folder, "video_00001.mp4"))).toBe(false);
    expect((await fetch()).failed_by_cause).toEqual({ removed: 1 });
    expect((await locateClips({ folder, fingerprints, candidates: site.url("again.mp4") })).clips).toMatchObject({
      missing: 1,
      not_found: 1,
    });
  });

  it("does not cut other footage from a source that has changed, or for times that have", async () => {
    const { folder, locate, fetch, path, write } = await lateFolder();
    copyFileSync(at("again.mp4"), path("copy.mp4"));
    await locate({ candidates: path("copy.mp4") });
    const moved = write("moved.jsonl", [annotation(0, { url: site.url("episode.mp4"), start_time: 20, end_time: 25 })]);
    expect((await fetchClips({ input: moved, out: folder })).failed_by_cause).toEqual({ removed: 1 });

    copyFileSync(at("other.mp4"), path("copy.mp4"));
    expect((await fetch()).failed_by_cause).toEqual({ other_footage: 4 });
    expect((await locate({ search: false })).clips).toMatchObject({ repaired: 0, doubtful: 4 });
    expect((await locate({ accept: "video_00001" })).clips.repaired).toBe(1);
  });

  it("does not trust siblings on one side where the length shows an edit", async () => {
    const { locate, path } = await lateFolder(shared.slice(0, 2));
    const advertised = "[0]trim=0:15[a];[1]trim=0:8[b];[0]trim=15,setpts=PTS-STARTPTS[c];[a][b][c]concat=3";
    ffmpeg("-i", at("episode.mp4"), "-i", at("other.mp4"), "-filter_complex", advertised, path("edited.mp4"));
    expect((await locate({ candidates: path("edited.mp4") })).clips).toMatchObject({ repaired: 2, doubtful: 2 });
  });

  it("honours a repair that a person has typed", async () => {
    const { write, fetch } = await lateFolder([]);
    write("clips/repairs.jsonl", [
      { video_id: "video_00001", status: "Accepted", source: at("again.mp4"), start: "0:12" },
    ]);
    expect((await fetch()).coverage.train).toMatchObject({ present: 1, repaired: 1 });
  });

  it("searches by the saved title, and tries results of the right length first", async () => {
    const space = await lateFolder();
    const results = [
      ["other.mp4", 300],
      ["absent.mp4", 2],
      ["again.mp4", 33],
    ].map(([name, duration]) => ({ url: site.url(name), duration }));
    const spy = fakeYtDlp(
      space,
      `if (target.startsWith("ytsearch")) console.log(${JSON.stringify(jsonl(results))}); else real();`,
    );
    const { stdout } = await cli(
      ["drama", "locate", space.folder, "--fingerprints", space.fingerprints, "--sleep", "0", "--json"],
      spy,
    );
    expect(JSON.parse(stdout)).toMatchObject({ clips: { repaired: 4 }, rows: { failed: 0 } });
    expect(spy.calls()[0].slice(-2)).toEqual(["--", "ytsearch5:episode"]);
  });

  it("takes an offset from siblings, and only offers it where the video was edited near the clip", async () => {
    const { locate, fetch, path } = await lateFolder([shared[0], shared[2]]);
    const advertised = "[0]trim=0:8[a];[1]trim=0:6[b];[0]trim=8,setpts=PTS-STARTPTS[c];[a][b][c]concat=3";
    ffmpeg("-i", at("episode.mp4"), "-i", at("other.mp4"), "-filter_complex", advertised, path("edited.mp4"));
    const edited = await locate({ candidates: path("edited.mp4") });
    expect(summary(edited)).toEqual([
      ["sure", "fingerprint", 2],
      ["doubtful", "siblings", 9],
      ["sure", "fingerprint", 22],
      ["sure", "siblings", 29],
    ]);
    expect((await fetch()).coverage.train.present).toBe(3);

    await locate({ accept: "video_00001" });
    expect((await fetch()).coverage.train.present).toBe(4);
  });

  it("does not apply a clip that is only partly there, or a still one", async () => {
    const { locate, path, write } = await lateFolder();
    ffmpeg(
      "-i",
      at("episode.mp4"),
      "-i",
      at("other.mp4"),
      "-filter_complex",
      "[0]trim=0:13[a];[a][1]concat",
      path("part.mp4"),
    );
    const { repairs } = await locate({ candidates: path("part.mp4") });
    expect(repairs.filter(({ status }) => status === "sure").map(({ video_id }) => video_id)).toEqual(["video_00000"]);

    ffmpeg("-i", at("other.mp4"), "-vf", "trim=end_frame=1,tpad=stop=300:stop_mode=clone", at("still.mp4"));
    const input = write("still.jsonl", [annotation(9, { url: site.url("still.mp4"), start_time: 4, end_time: 8 })]);
    await fetchClips({ input, out: path("still") });
    rmSync(path("still/video_00009.mp4"));
    const still = await locateClips({ folder: path("still"), candidates: at("still.mp4") });
    expect(still.repairs).toMatchObject([{ status: "doubtful", doubt: expect.stringContaining("changes too little") }]);
  });

  it("checks a candidate against the caption where there is no fingerprint, and pays once", async () => {
    const { locate, fetch } = await lateFolder([]);
    expect(await locate({ candidates: at("again.mp4") })).toMatchObject({ clips: { not_found: 4 }, no_fingerprint: 4 });
    const verdicts = ["yes yes yes", "yes no yes", "no no no", "yes yes yes"].map((words) => words.split(" "));
    const model = await visionModel(() => {
      const [story, opening, ending] = verdicts.shift();
      return `<seen>Blobs.</seen><story>${story}</story><opening>${opening}</opening><ending>${ending}</ending>`;
    });
    const options = { candidates: at("again.mp4"), offset: 3, ...model.options };
    const yes = "<seen>All.</seen><story>yes</story><opening>yes</opening><ending>yes</ending>";
    const dropping = await visionModel(() => yes, { frameTokens: 0 });
    await expect(locate({ ...options, ...dropping.options })).rejects.toThrow("never arrived");
    const expected = [
      ["doubtful", "caption", 5],
      ["doubtful", "caption", 12],
      ["doubtful", "caption", 26],
    ];
    expect(summary(await locate(options))).toEqual(expected);
    expect(promptText(model.requests[0])).toContain("The guard hides the ring.");
    expect(promptFrames(model.requests[0])).toHaveLength(7);
    expect(summary(await locate(options))).toEqual(expected);
    expect(model.requests).toHaveLength(4);

    expect((await fetch()).coverage.train.present).toBe(0);
    await locate({ accept: "video_00000" });
    expect((await fetch()).coverage.train.present).toBe(1);
  });

  it("takes back a model's word that the first release stored as sure, with the clip that was cut by it", async () => {
    const { folder, path, write, fetch, locate } = await lateFolder([]);
    const line = { format_version: 1, video_id: "video_00001", status: "sure", source: at("again.mp4"), start: 12 };
    write("clips/repairs.jsonl", [line]);
    await fetch();
    write("clips/repairs.jsonl", [{ ...line, method: "caption", confidence: 0.7 }]);
    const data = { input: at("rows.jsonl"), clips: folder };
    const exported = async () => (await exportDrama({ ...data, to: "trl", stage: "sft", out: path("trl") })).rows;
    expect(await exported()).toMatchObject({ written: 0 });
    expect((await checkDrama(data)).faults_by_cause).toMatchObject({ outdated_clip: 1 });
    const asked = { ...(await visionModel()).options, judgeModel: "judge", only: "MC", out: path("eval") };
    expect((await evaluateDrama({ ...data, ...asked })).failed_by_cause).toHaveProperty("outdated_clip");
    expect((await locate({ search: false })).clips).toMatchObject({ repaired: 0, doubtful: 1 });
    expect(existsSync(join(folder, "video_00001.mp4"))).toBe(false);
    await locate({ accept: "video_00001" });
    expect(existsSync(join(folder, "video_00001.mp4"))).toBe(true);
    expect(await exported()).toMatchObject({ written: 1 });
  });

  it("only offers a clip whose siblings all come after it, since an insert may stand between", async () => {
    const { locate, path } = await lateFolder(shared.slice(1));
    const advertised = "[0]trim=0:8[a];[1]trim=0:6[b];[0]trim=8,setpts=PTS-STARTPTS[c];[a][b][c]concat=3";
    ffmpeg("-i", at("episode.mp4"), "-i", at("other.mp4"), "-filter_complex", advertised, path("edited.mp4"));
    // The clip is at 2 s, and its siblings suggest 8 s.
    expect(summary(await locate({ candidates: path("edited.mp4") }))[0]).toEqual(["doubtful", "siblings", 8]);
  });

  it("names a candidate, a line or a version that it cannot read", async () => {
    const { locate, write, folder } = await lateFolder();
    const broken = write("broken.mp4", readFileSync(at("again.mp4")).subarray(0, 5000));
    expect((await locate({ candidates: [broken, site.url("absent.mp4")] })).failed_by_cause).toEqual({
      bad_video: 1,
      not_found: 1,
    });
    const hostile = write("hostile.jsonl", [shared[0], { ...shared[1], video_id: "../x" }]);
    await expect(locate({ fingerprints: hostile })).rejects.toThrow(/hostile.jsonl, line 2: video_id/);
    copyFileSync(write("later.jsonl", [{ format_version: 2 }]), join(folder, "repairs.jsonl"));
    await expect(locate({})).rejects.toMatchObject({ code: "newer_format" });
  });

  it.skipIf(!DATA)("finds real footage under each framing (needs RECAPKIT_TEST_DATA)", async () => {
    const { path, write } = workspace();
    ffmpeg(
      "-i",
      dataPath("video/tears-of-steel-battle.webm"),
      "-t",
      20,
      "-an",
      "-vf",
      "scale=400:-2",
      "-preset",
      "ultrafast",
      at("real.mp4"),
    );
    const input = write("rows.jsonl", [annotation(0, { url: site.url("real.mp4"), start_time: 14, end_time: 19 })]);
    await fetchClips({ input, out: path("clips") });
    rmSync(path("clips/video_00000.mp4"));
    const random = seeded(5);
    const candidates = Object.values(FRAMINGS).map((framing, index) => {
      const filters = `${framing(random)},${Object.values(MARKS)[index % 6](random)}`;
      reupload(at("real.mp4"), path(`${index}.mp4`), { filters, from: 10 });
      return path(`${index}.mp4`);
    });
    await locateClips({ folder: path("clips"), candidates });
    expect(summary({ repairs: readJsonl(path("clips/repairs.jsonl")) })).toEqual(
      candidates.map(() => ["sure", "fingerprint", 4]),
    );
  });
});
