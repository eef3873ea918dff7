import { chmodSync, copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { findSharedTimes } from "../dist/drama/splits/shared-times.js";
import { findOverlaps } from "../dist/drama/video/fingerprint/find-overlaps.js";
import { readFootage } from "../dist/drama/video/fingerprint/footage.js";
import { checkDrama, exportDrama, trainDrama } from "../dist/index.js";
import { annotation } from "./support/annotations.js";
import { DATA, dataPath, readJsonl } from "./support/shared-data.js";
import { driftingVideo, ffmpeg } from "./support/videos.js";
import { cli, workspace } from "./support/workspace.js";

const LINK = "https://www.youtube.com/watch?v=abcdefghijk";
const row = (video_id, url, start_time, end_time, fields) =>
  annotation(0, { qid: `${video_id}_q`, video_id, url, start_time, end_time, ...fields });
const TEST = { stage: "test" };
const SAFE = row("safe", "https://example.com/safe", 0, 60);

/** Files of rows in `in/`. Every clip is a stand-in until a test puts a video there. */
function dataset(files) {
  const space = workspace();
  for (const [name, rows] of Object.entries(files)) {
    space.write(`in/${name}`, rows);
    for (const { video_id } of rows) space.write(`in/clips/${video_id}.mp4`, "frames");
  }
  const [input, out] = [space.path("in"), space.path("out")];
  return {
    ...space,
    clip: (id) => space.path(`in/clips/${id}.mp4`),
    async flagged(options) {
      const { faults } = await checkDrama({ input, ...options });
      return faults.filter(({ cause }) => cause === "clip_in_two_splits").map(({ id }) => id.slice(0, -2));
    },
    async exported(options) {
      await exportDrama({ input, out, to: "ms-swift", stage: "sft", overwrite: true, ...options });
      return readJsonl(join(out, "sft.jsonl")).map(({ videos }) => /(\w+)\.mp4/.exec(videos[0])[1]);
    },
  };
}

describe("footage that the annotations put in two splits", { tags: "video" }, () => {
  it.each([
    ["equal", 60, 120, true],
    ["around the train clip", 0, 300, true],
    ["within it", 70, 71, true],
    ["overlapping it", 118, 200, true],
    ["touching it", 120, 180, false],
    ["touching it, but for rounding", 0, 61, false],
  ])("a test clip %s", async (_, start, end, leaks) => {
    const rows = [SAFE, row("seen", LINK, 60, 120), row("held", LINK, start, end, TEST)];
    const { flagged, exported } = dataset({ "rows.jsonl": rows });
    expect([await flagged(), await exported()]).toEqual(leaks ? [["held"], ["safe"]] : [[], ["safe", "seen"]]);
  });

  it.each([
    [LINK, "youtu.be/abcdefghijk?si=x&t=4", true],
    [LINK, "http://www.youtube.de/v/abcdefghijk", true],
    [LINK, "https://youtube.com/attribution_link?u=%2Fwatch%3Fv%3Dabcdefghijk", true],
    [LINK, "https://youtu.be/abcdefghijK", false],
    ["https://www.example.com/a b/?id=1&x=2", "http://EXAMPLE.com/a%20b?x=2&id=1&utm_source=z#t", true],
    ["https://example.com/v?id=1", "https://example.com/v?id=2", false],
    ["https://vimeo.com/12345", "https://player.vimeo.com/video/12345?h=9", true],
    ["https://www.bilibili.com/video/BV1xx411c7mD/?vd_source=1", "https://m.bilibili.com/video/BV1xx411c7mD?p=1", true],
    ["https://www.bilibili.com/video/BV1xx411c7mD", "https://www.bilibili.com/video/BV1xx411c7mD?p=2", false],
    ["s1/é.mp4", "./s1\\e\u0301.mp4", true],
  ])("%s and %s are one upload: %s", async (one, other, isSame) => {
    const { flagged } = dataset({ "rows.jsonl": [row("seen", one, 0, 60), row("held", other, 0, 60, TEST)] });
    expect(await flagged()).toEqual(isSame ? ["held"] : []);
  });

  it("is found as by comparing every pair", () => {
    const spans = fc.array(fc.tuple(fc.nat(1), fc.nat(40), fc.integer({ min: 1, max: 12 })), { maxLength: 8 });
    const stretches = (list) =>
      list.map(([upload, start, length]) => {
        const owner = { upload: String(upload), start: start / 4, end: (start + length) / 4 };
        return { ...owner, owner };
      });
    const share = (a, b) => {
      const common = Math.min(a.end, b.end) - Math.max(a.start, b.start);
      return a.upload === b.upload && (common > 1 || common === Math.min(a.end - a.start, b.end - b.start));
    };
    fc.assert(
      fc.property(spans.map(stretches), spans.map(stretches), (these, others) => {
        const pairs = findSharedTimes(these, others);
        expect(pairs.map(([one]) => one)).toEqual(
          these.filter((one) => others.some((other) => share(one, other))).map(({ owner }) => owner),
        );
        expect(pairs.filter((pair) => !share(...pair))).toEqual([]);
      }),
      { numRuns: 1000 },
    );
  });

  it("fails check and export by name, also through a pipe, and takes all the clip's rows", async () => {
    const timeless = row("seen", "", "", "", { qid: "seen_again" });
    const rows = [SAFE, timeless, row("seen", LINK, 10, 20), row("held", LINK, 0, 60, TEST)];
    const { root, path } = dataset({ "rows.jsonl": rows });
    const flags = ["--to", "trl", "--stage", "sft", "--clips", "in/clips", "--out", "out"];
    const input = rows.map((one) => JSON.stringify(one)).join("\n");
    const { code, stdout } = await cli(["drama", "export", "-", ...flags], { cwd: root, input });
    expect([code, stdout]).toEqual([1, expect.stringContaining("the same stretch of its video as held, in test")]);
    expect(readJsonl(path("out/failures.jsonl"))).toMatchObject(
      ["seen_again", "seen_q"].map((id) => ({ id, cause: "clip_in_two_splits" })),
    );
  });

  it.each(["test.jsonl", "val.jsonl", "dev-0.jsonl"])("is found in %s, whatever part is chosen", async (name) => {
    const { flagged, exported, path } = dataset({
      "data/train.jsonl": [SAFE, row("seen", LINK, 0, 60)],
      [`data/${name}`]: [row("held", LINK, 0, 60, name === "test.jsonl" ? TEST : {})],
    });
    const alone = { input: path("in/data/train.jsonl") };
    expect([await flagged(), await flagged({ split: "train" }), await flagged(alone)]).toEqual([
      ["held"],
      ["seen"],
      ["seen"],
    ]);
    expect([await exported({ split: "train" }), await exported(alone)]).toEqual([["safe"], ["safe"]]);
  });

  it("keeps validation rows out where test has their footage, and not where train has", async () => {
    const validation = { split: "validation" };
    const { flagged, exported } = dataset({
      "rows.jsonl": [
        ...[SAFE, row("seen", LINK, 0, 60), row("tuned", LINK, 0, 60, validation)],
        ...[row("twice", LINK, 100, 160, validation), row("held", LINK, 100, 160, TEST)],
      ],
    });
    expect([await flagged(), await exported(), await exported(validation)]).toEqual([
      ["tuned", "held"],
      ["safe"],
      ["tuned"],
    ]);
  });

  it("is not trained on as a test row in a train file, and a split with no rows is no export", async () => {
    const { exported } = dataset({ "train.jsonl": [SAFE, row("held", LINK, 0, 60, { ...TEST, split: "train" })] });
    expect(await exported()).toEqual(["safe"]);
    await expect(exported({ split: "tset" })).rejects.toMatchObject({ code: "no_rows" });
  });

  it("follows a repair into the upload that it is cut from", async () => {
    const dead = "https://example.com/dead";
    const { flagged, exported, write } = dataset({
      "rows.jsonl": [SAFE, row("seen", dead, 0, 60), row("held", LINK, 530, 590, TEST)],
    });
    const repair = { video_id: "seen", source: "https://youtu.be/abcdefghijk", start: 500 };
    write("in/clips/repairs.jsonl", [{ ...repair, status: "rejected" }]);
    expect(await flagged()).toEqual([]);
    write("in/clips/repairs.jsonl", [{ ...repair, status: "accepted" }]);
    expect([await flagged(), await exported()]).toEqual([["held"], ["safe"]]);
  });

  it("tells two builds' videos apart by content, and not by name", async () => {
    const { flagged, write, path } = dataset({
      "a/rows.jsonl": [row("seen", "ep1.mp4", 0, 60), row("other", "ep2.mp4", 0, 60)],
      "b/rows.jsonl": [row("unlike", "ep2.mp4", 0, 60, TEST), row("held", "copy.mp4", 0, 30, TEST)],
    });
    const report = (hashes) => {
      const videos = Object.entries(hashes).map(([url, hash]) => ({ url, hash }));
      return JSON.stringify({ format_version: 1, job: "drama build", model: "m", videos });
    };
    write("in/a/report.json", report({ "ep1.mp4": "1", "ep2.mp4": "2" }));
    write("in/b/report.json", report({ "copy.mp4": "1", "ep2.mp4": "3" }));
    expect(await flagged({ input: [path("in/a"), path("in/b")] })).toEqual(["held"]);
  });
});

describe("footage that only the clips show to be in two splits", { tags: "video" }, () => {
  const media = mkdtempSync(join(tmpdir(), "recapkit-media-"));
  const film = join(media, "film.mp4");
  beforeAll(() => driftingVideo(film, { seconds: 60 }));
  afterAll(() => rmSync(media, { recursive: true }));
  const cut = (path, from, to, filter = "null") =>
    ffmpeg("-ss", from, "-to", to, "-i", film, "-vf", filter, "-preset", "ultrafast", "-crf", 30, path);

  it("is a copy, a re-encoding, a part or a whole, and never a neighbour", async () => {
    const train = { copied: [0, 6], encoded: [6, 12], inner: [14, 19], outer: [22, 36], safe: [40, 46] };
    const test = {
      encoding: [6, 12, "scale=96:-2,fps=25,eq=gamma=1.2"],
      around: [12.33, 21, "hflip"],
      within: [27.5, 32, "pad=160:160:0:35"],
      before: [36, 40.9],
      after: [46, 52],
    };
    const rowsOf = (ids, fields) => ids.map((id) => row(id, `https://example.com/${id}`, 0, 6, fields));
    const { flagged, exported, clip } = dataset({
      "train.jsonl": rowsOf(Object.keys(train)),
      "test.jsonl": rowsOf(["copy", ...Object.keys(test)], TEST),
    });
    for (const [id, how] of Object.entries({ ...train, ...test })) cut(clip(id), ...how);
    // A still picture matches nothing, so only its bytes can give it away.
    ffmpeg("-f", "lavfi", "-i", "color=red:s=32x32:d=6", clip("copied"));
    copyFileSync(clip("copied"), clip("copy"));
    expect([await flagged(), await exported()]).toEqual([["copy", "encoding", "around", "within"], ["safe"]]);
  });

  it("is an exact repeat within one upload, and not another turn of a loop", async () => {
    const { flagged, clip } = dataset({
      "train.jsonl": [row("loop", LINK, 0, 6), row("scene", LINK, 100, 106)],
      "test.jsonl": [row("next", LINK, 6, 12, TEST), row("recap", LINK, 200, 204, TEST)],
    });
    for (const [id, from] of Object.entries({ loop: 0, next: 6 }))
      ffmpeg("-f", "lavfi", "-i", "testsrc=s=160x90:r=10", "-ss", from, "-t", 6, "-preset", "ultrafast", clip(id));
    cut(clip("scene"), 0, 6);
    cut(clip("recap"), 1, 5);
    expect(await flagged()).toEqual(["recap"]);
  });

  it("stays out of training", async () => {
    const rows = [SAFE, row("seen", LINK, 10, 14), row("held", LINK, 0, 60, TEST)];
    const { path, clip, write } = dataset({ "rows.jsonl": rows });
    for (const [at, id] of ["safe", "seen"].entries()) cut(clip(id), 4 * at, 4 * at + 4);
    const trainer = readFileSync("test/stored/scripted-trainer.js", "utf8");
    const python = write("trainer.mjs", trainer.replace("1: 500, 2: 500", "sft: 500"));
    chmodSync(python, 0o755);
    expect(await trainDrama({ input: path("in"), base: "made/up", python, dryRun: true })).toMatchObject({
      rows: { read: 3, failed: 1 },
      failure_examples: [{ id: "seen_q", cause: "clip_in_two_splits" }],
    });
  });

  it.skipIf(!DATA)("is found in a real film, and not in its next scene (needs RECAPKIT_TEST_DATA)", async () => {
    const { path } = workspace();
    mkdirSync(path("clips"));
    const parts = { first: [0, 12], next: [12, 24], copy: [4.27, 10, "-vf", "scale=200:-2", "-r", 30, "-crf", 33] };
    for (const [name, [from, to, ...flags]] of Object.entries(parts)) {
      const source = ["-ss", from, "-to", to, "-i", dataPath("video", "tears-of-steel-battle.webm")];
      ffmpeg(...source, "-an", "-preset", "ultrafast", ...flags, path("clips", `${name}.mp4`));
    }
    const found = await findOverlaps(["first"], ["next", "copy"], (name) => readFootage(path("clips", `${name}.mp4`)));
    expect(new Set(found.get("first").map(({ other }) => other))).toEqual(new Set(["copy"]));
  });
});
