import { execFileSync } from "node:child_process";
import {
  copyFileSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { checkDrama, exportDrama } from "../dist/index.js";
import { annotation } from "./support/annotations.js";
import { DATA, dataPath, readJsonl } from "./support/shared-data.js";
import { asSeparateStreams, ffmpeg, frameNumbers, numberedVideo, serveVideos } from "./support/videos.js";
import { cli, start, workspace } from "./support/workspace.js";
import { fakeYtDlp } from "./support/yt-dlp.js";

const media = mkdtempSync(join(tmpdir(), "recapkit-media-"));
afterAll(() => rmSync(media, { recursive: true }));
beforeAll(() => {
  numberedVideo(join(media, "short.mp4"));
});

async function site(folder = media, options = {}) {
  const server = await serveVideos(folder, options);
  onTestFinished(server.close);
  return server;
}

const clip = (number, url, start_time, end_time, more) => annotation(number, { url, start_time, end_time, ...more });
const range = (from, to) => Array.from({ length: to - from }, (_, at) => from + at);
const clipsIn = (folder) => readdirSync(folder).filter((name) => name.endsWith(".mp4"));

async function fetch({ write, path }, rows, flags = [], options = {}) {
  const ended = await cli(
    ["drama", "fetch", write("rows.jsonl", rows), "--out", path("clips"), "--json", ...flags],
    options,
  );
  const failures = existsSync(path("clips/failures.jsonl")) ? readJsonl(path("clips/failures.jsonl")) : [];
  return {
    ...ended,
    report: JSON.parse(ended.stdout),
    causes: Object.fromEntries(failures.map(({ id, cause }) => [id, cause])),
  };
}

describe("drama fetch, with the real yt-dlp", { tags: "video" }, () => {
  it("cuts to the frame from one download, and then fetches only what is missing", async () => {
    const [space, server] = [workspace(), await site()];
    const spy = fakeYtDlp(space, "real()");
    const url = server.url("short.mp4");
    const rows = [
      clip(0, url, "00:00:17", "00:00:21"),
      clip(1, url, "00:00:17", "00:00:21", { video_id: "video_00000" }),
      // Frame 50 is at 1.6666… seconds, however that is rounded.
      clip(2, url, 1.667, 3),
      clip(3, url, "0:01.666", "0:03"),
      clip(4, `${url}#again`, 28, 30.8, { stage: "test" }),
      clip(5, url, 28, 35),
    ];
    const first = await fetch(space, rows, [], spy);
    expect(first.stderr).toMatch(/To fetch: 5 clips .* from 1 upload, about .*B\. The disk has/);
    expect(first.causes).toEqual({ video_00005: "past_end" });
    expect(first.report.coverage).toEqual({
      train: { clips: 4, present: 3, repaired: 0 },
      test: { clips: 1, present: 1, repaired: 0 },
    });
    expect([first.code, spy.downloads().length]).toEqual([1, 1]);
    const frames = (number) => frameNumbers(space.path(`clips/video_0000${number}.mp4`));
    expect([0, 2, 3, 4].map(frames)).toEqual([range(510, 630), range(50, 90), range(50, 90), range(840, 900)]);

    const shared = readJsonl(space.path("clips/fingerprints.jsonl"));
    expect(shared[0]).toMatchObject({ format_version: 1, video_id: "video_00000", title: "short", url, start: 17 });
    expect(JSON.stringify(shared)).not.toMatch(/Mara|recapkit-test/);

    server.requests.length = 0;
    const sound = rows.slice(0, 5);
    expect(await fetch(space, sound)).toMatchObject({ code: 0, report: { fetched: 0 } });
    expect(server.requests).toEqual([]);

    rmSync(space.path("clips/video_00000.mp4"));
    truncateSync(space.path("clips/video_00002.mp4"), statSync(space.path("clips/video_00002.mp4")).size - 900);
    sound[3].start_time = 2;
    expect(await fetch(space, sound)).toMatchObject({ code: 0, report: { fetched: 3 } });
    expect([2, 3].map(frames)).toEqual([range(50, 90), range(60, 90)]);
  });

  it("takes sections of a long upload, in one file or as two streams, and the whole where the server has no ranges", async () => {
    const long = numberedVideo(join(media, "long.mp4"), { seconds: 400, rate: 10, args: ["-g", 100] });
    asSeparateStreams(long);
    for (const [name, ranges, sections, wholes] of [
      ["long.mp4", true, 2, 0],
      ["long.mp4", false, 1, 1],
      ["long.mpd", true, 2, 0],
    ]) {
      const [space, server] = [workspace(), await site(media, { ranges })];
      const spy = fakeYtDlp(space, "real()");
      const rows = [
        [1, 4],
        [317, 321],
        [325.5, 327],
      ].map(([from, to], number) => clip(number, server.url(name), from, to));
      expect((await fetch(space, rows, [], spy)).causes).toEqual({});
      expect([0, 1, 2].map((number) => frameNumbers(space.path(`clips/video_0000${number}.mp4`)))).toEqual([
        range(10, 40),
        range(3170, 3210),
        range(3255, 3270),
      ]);
      const inSections = spy.downloads().filter((args) => args.includes("--download-sections")).length;
      expect([inSections, spy.downloads().length - inSections]).toEqual([sections, wholes]);
    }
  });

  it("filters, limits the height, passes cookies on, waits out a 429, and remembers only a removal", async () => {
    const [space, server] = [workspace(), await site()];
    ffmpeg("-f", "lavfi", "-i", "testsrc2=s=180x320:d=3", join(media, "tall.mp4"));
    let limited = 0;
    Object.assign(server.statuses, { "gone.mp4": 410, "tall.mp4": () => (limited++ === 0 ? 429 : undefined) });
    const cookies = space.write(
      "cookies.txt",
      "# Netscape HTTP Cookie File\n127.0.0.1\tFALSE\t/\tFALSE\t0\tSID\tsecret-cookie\n",
    );
    const rows = [
      clip(0, server.url("tall.mp4"), 0, 2, { stage: "SFT" }),
      clip(1, server.url("tall.mp4"), 0, 2, { video_id: "video_00000" }),
      clip(2, server.url("tall.mp4"), 1, 2, { stage: "SFT" }),
      clip(3, server.url("tall.mp4"), 1, 2, { stage: "test" }),
      clip(4, server.url("gone.mp4"), 0, 2),
      clip(5, server.url("absent.mp4"), 0, 2),
    ];
    const flags = [
      "--split",
      "train",
      "--stage",
      "sft+rl",
      "--max-height",
      "160",
      "--max-wait",
      "1",
      "--cookies",
      cookies,
    ];
    const { report, causes, stderr } = await fetch(space, rows, flags);
    expect(report.skipped_by_reason).toEqual({ other_stage: 1, other_split: 1 });
    expect(causes).toEqual({ video_00004: "removed", video_00005: "not_found" });
    expect(stderr).toContain("Pausing for 1 s");
    expect(
      ffmpeg("-i", space.path("clips/video_00000.mp4"), "-frames:v", 1, "-pix_fmt", "gray", "-f", "rawvideo", "-"),
    ).toHaveLength(90 * 160);
    expect(server.headers.every(({ cookie }) => cookie === "SID=secret-cookie")).toBe(true);
    expect(() => execFileSync("grep", ["-r", "secret-cookie", space.path("clips")])).toThrow();

    server.requests.length = 0;
    await fetch(space, rows, flags);
    expect(server.requests).toEqual(["absent.mp4"]);
    await fetch(space, rows, [...flags, "--id", "video_00004", "--retry-removed"]);
    expect(server.requests).toEqual(["absent.mp4", "gone.mp4"]);
    expect((await fetch(space, rows)).report.error.code).toBe("other_settings");
  });

  it("leaves no partial file under a final name when it is killed", async () => {
    const [space, server] = [workspace(), await site()];
    const rows = range(0, 8).map((number) => clip(number, server.url("short.mp4"), number, number + 20));
    const input = space.write("rows.jsonl", rows);
    const run = start(["drama", "fetch", input, "--out", space.path("clips")]);
    const isCutting = () =>
      readdirSync(space.path("clips/.recapkit/.cache/huggingface/staging")).some((name) => name.endsWith(".partial"));
    await vi.waitFor(() => expect(clipsIn(space.path("clips")).length >= 2 && isCutting()).toBe(true), {
      timeout: 60_000,
      interval: 2,
    });
    run.child.kill("SIGKILL");
    await run.done;
    const named = clipsIn(space.path("clips"));
    expect(named.length).toBeLessThan(8);
    for (const name of named) expect(frameNumbers(space.path("clips", name))).toHaveLength(600);

    expect((await fetch(space, rows)).report.fetched).toBe(8 - named.length);
    expect(readJsonl(space.path("clips/fingerprints.jsonl")).map(({ title }) => title)).toEqual(Array(8).fill("short"));
  });

  it.skipIf(!DATA)("cuts the real videos (needs RECAPKIT_TEST_DATA)", async () => {
    const [space, server] = [workspace(), await site(dataPath("video"))];
    const rows = [
      clip(0, server.url("big-buck-bunny-30s.webm"), 11, 13),
      clip(1, server.url("popeye-sindbad-60s.mkv"), 44, 46),
      clip(2, server.url("sintel-trailer-5s.mp4"), 0, 5),
    ];
    expect((await fetch(space, rows, ["--max-height", "180"])).code).toBe(0);
    const checked = await checkDrama({ input: space.path("rows.jsonl"), clips: space.path("clips") });
    expect(checked.clip_files).toEqual({ checked: 3, good: 3 });
    const { stdout } = await cli(["drama", "shots", space.path("clips/video_00001.mp4"), "--json"]);
    expect(JSON.parse(stdout).shots[1].start).toBe(0.625);
  });
});

describe("drama fetch, with a stand-in for yt-dlp", { tags: "video" }, () => {
  const watch = (number) => `https://www.youtube.com/watch?v=${String(number).padStart(11, "0")}`;
  const quick = ["--sleep", "0", "--retries", "0"];

  it("tells YouTube's refusals apart", async () => {
    const space = workspace();
    const said = [
      ["Private video. Sign in if you've been granted access to this video", "private"],
      ["Video unavailable. This video is private", "private"],
      ["Video unavailable. The uploader has not made this video available in your country", "blocked"],
      [
        "Video unavailable. This video contains content from X, who has blocked it in your country on copyright grounds",
        "blocked",
      ],
      ["Video unavailable. This video has been removed by the uploader", "removed"],
      ["Video unavailable. The YouTube account associated with this video has been terminated.", "removed"],
      ["Sign in to confirm your age. This video may be inappropriate for some users.", "needs_sign_in"],
      ["Video unavailable", "unavailable"],
      ["Unable to download API page: Tunnel to http://me:hunter2@proxy failed, timed out", "network"],
    ];
    const spy = fakeYtDlp(
      space,
      `fail("WARNING: HTTP Error 429\\nERROR: [youtube] x: " + ${JSON.stringify(said)}[Number(target.slice(-11))][0])`,
    );
    const { causes, stdout } = await fetch(
      space,
      said.map((_, number) => clip(number, watch(number), 0, 5)),
      [...quick, "--proxy", "http://me:hunter2@proxy"],
      spy,
    );
    expect(Object.values(causes)).toEqual(said.map(([, cause]) => cause));
    expect(spy.calls()[0].join(" ")).toContain("--proxy http://me:hunter2@proxy");
    expect(stdout + readFileSync(space.path("clips/failures.jsonl"), "utf8")).not.toContain("hunter2");
  });

  it.each([
    ["Sign in to confirm you’re not a bot", "bot_check"],
    ["Sign in to confirm you're not a bot", "bot_check"],
    ["Sign in to confirm you\uFFFDre not a bot", "bot_check"],
    ["Video unavailable. This content isn't available, try again later.", "rate_limited"],
  ])("stops at %j, and marks nothing as dead", async (said, code) => {
    const space = workspace();
    const spy = fakeYtDlp(space, `fail(${JSON.stringify(`ERROR: [youtube] x: ${said}`)})`);
    const ended = await fetch(
      space,
      range(0, 9).map((number) => clip(number, watch(number), 0, 5)),
      [...quick, "--max-wait", "0"],
      spy,
    );
    expect([ended.code, ended.report.error.code, ended.causes]).toEqual([2, code, {}]);
    expect(spy.calls().length).toBeLessThan(5);
  });

  it("tries a link that was limited last, so that it cannot hold up the rest", async () => {
    const space = workspace();
    const spy = fakeYtDlp(space, 'fail(target.endsWith("0") ? "ERROR: HTTP Error 429" : "ERROR: Private video")');
    const rows = [0, 1].map((number) => clip(number, watch(number), 0, 5));
    const flags = [...quick, "--max-wait", "0", "--workers", "1"];
    expect((await fetch(space, rows, flags, spy)).causes).toEqual({});
    expect((await fetch(space, rows, flags, spy)).causes).toEqual({ video_00001: "private" });
  });

  it("stops when nothing can be reached, and pauses between uploads", async () => {
    const space = workspace();
    const spy = fakeYtDlp(
      space,
      `fs.appendFileSync(${JSON.stringify(space.path("times.jsonl"))}, Date.now() + "\\n"); fail("ERROR: Name or service not known")`,
    );
    const rows = range(0, 20).map((number) => clip(number, watch(number), 0, 5));
    const { report } = await fetch(
      space,
      rows,
      ["--retries", "0", "--sleep", "0.5", "--max-consecutive-failures", "3"],
      spy,
    );
    expect(report.error.code).toBe("too_many_failures");
    const times = readJsonl(space.path("times.jsonl"));
    expect(times[2] - times[0]).toBeGreaterThan(500);
  });

  it("rejects a download that is not the stretch asked for", async () => {
    const space = workspace();
    const eleven = numberedVideo(space.path("eleven.mp4"), { seconds: 11 });
    const spy = fakeYtDlp(
      space,
      `if (target !== "-") console.log(JSON.stringify({ title: "t", duration: 900 }));
       else { fs.copyFileSync(${JSON.stringify(eleven)}, "upload.mp4"); console.log("upload.mp4"); }`,
    );
    expect((await fetch(space, [clip(0, watch(0), 17, 21)], quick, spy)).causes).toEqual({ video_00000: "past_end" });
    expect([spy.downloads().length, clipsIn(space.path("clips"))]).toEqual([2, []]);
  });

  it("keeps a hostile url or id from yt-dlp and from the disk, and spells each link one way", async () => {
    const space = workspace();
    const spy = fakeYtDlp(space, 'fail("ERROR: Video unavailable")');
    const urls = [
      "--exec=touch pwned",
      "-o/x.mp4",
      "file:///etc/hostname",
      "ytsearch:x",
      "ep1.mp4",
      "http://me:pw@127.0.0.1/a.mp4",
      "http://a\n--exec=x",
    ];
    const ids = ["../up", "/tmp/abs", "a/b", "a\\b", "-rf", "..", ".recapkit", "NUL", "a\0b", "x".repeat(300)];
    const same = [
      "youtu.be/abcdefghijk?t=5",
      "https://m.youtube.com/watch?v=abcdefghijk&list=PL1",
      "HTTPS://YOUTUBE.COM/shorts/abcdefghijk",
    ];
    const rows = [
      ...urls.map((url, number) => clip(number, url, 0, 5)),
      ...ids.map((video_id, number) => clip(20 + number, watch(1), 0, 5, { video_id })),
      ...same.map((url, number) => clip(40 + number, url, 0, 5)),
    ];
    const { report } = await fetch(space, rows, quick, spy);
    expect(report.failed_by_cause).toEqual({
      bad_url: urls.length,
      bad_video_id: ids.length,
      unavailable: same.length,
    });
    expect(spy.calls().map((args) => args.slice(-2))).toEqual([["--", "https://www.youtube.com/watch?v=abcdefghijk"]]);
    expect(readdirSync(space.root).sort()).toEqual(["bin", "calls.jsonl", "clips", "rows.jsonl"]);
  });

  it("adopts sound clips that another tool fetched, and estimates without writing", async () => {
    const space = workspace();
    const spy = fakeYtDlp(space, 'fail("ERROR: Video unavailable")');
    const rows = [clip(0, watch(0), 60, 90), clip(1, watch(1), 0, 20)];
    const estimate = await fetch(space, rows, ["--estimate"], spy);
    expect(estimate.report).toMatchObject({ clips: { missing: 2 }, uploads: 2, seconds: 50 });
    expect(existsSync(space.path("clips"))).toBe(false);

    space.write("clips/notes.txt", "mine");
    for (const name of ["video_00000.mp4", "video_00001.mp4"])
      copyFileSync(join(media, "short.mp4"), space.path("clips", name));
    const { causes, stderr } = await fetch(space, rows, quick, spy);
    expect(causes).toEqual({ video_00001: "unavailable" });
    expect(stderr).toContain("It lasts 30.00 s, where its times give 20.00 s");
    expect(clipsIn(space.path("clips"))).toEqual(["video_00000.mp4"]);
    expect(readJsonl(space.path("clips/fingerprints.jsonl"))).toHaveLength(1);
    const moved = { input: space.write("moved.jsonl", [clip(0, watch(0), 61, 91)]), clips: space.path("clips") };
    expect((await checkDrama(moved)).faults_by_cause).toEqual({ outdated_clip: 1 });
    expect((await exportDrama({ ...moved, to: "trl", out: space.path("trl") })).failed_by_cause).toEqual({
      outdated_clip: 1,
    });
    const lower = await fetch(space, rows, [...quick, "--max-height", "32", "--overwrite"], spy);
    expect([lower.report.coverage.train.present, lower.stderr]).toEqual([
      1,
      expect.stringContaining("keeps its earlier height"),
    ]);
  });
});
