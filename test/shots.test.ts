import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { detectShots, RecapkitError } from "../dist/index.js";
import { DATA, dataPath } from "./support/shared-data.js";
import { matchCuts, realVideos } from "./support/shot-truth.js";
import { cli, workspace } from "./support/workspace.js";

const SIZE = "s=160x90";
const plain = (colour, seconds, rate = 25) => `color=${colour}:${SIZE}:r=${rate}:d=${seconds}`;
/** Blotches that differ with the seed, while their colours and histogram stay the same. */
const scene = (seed, seconds, view = "0:0") =>
  `nullsrc=s=48x16:r=25:d=0.04,format=yuv420p,geq='40+160*mod(abs(sin(X*12.9+Y*78.2+${seed}))*437,1)':120:140,` +
  `scale=480:160,loop=${Math.round(seconds * 25) - 1}:1,setpts=N,crop=160:90:${view},setsar=1`;
const joined = (parts, join = `concat=${parts.length}`) =>
  `${parts.map((part, index) => `${part}[p${index}];`).join("")}${parts.map((_, index) => `[p${index}]`).join("")}${join}`;

const variableRateFlags = () =>
  execFileSync("ffmpeg", ["-hide_banner", "-h", "long"]).includes("-fps_mode")
    ? ["-fps_mode", "vfr"]
    : ["-vsync", "vfr"];

function film(graph, name = "video.mp4", options = []) {
  const path = workspace().path(name);
  const codec = ["-c:v", "libx264", "-preset", "ultrafast", "-pix_fmt", "yuv420p"];
  execFileSync("ffmpeg", ["-v", "error", "-f", "lavfi", "-i", graph, ...codec, ...options, path]);
  return path;
}

async function cutsOf(video) {
  return (await detectShots({ video })).shots.slice(1).map(({ start }) => start);
}

describe("drama shots", { tags: "video" }, () => {
  it("rounds a cut down, so that frame 50 at 30 fps is not skipped (fault 17)", async () => {
    const video = film(
      joined([`${plain("red", 2, 30)},trim=end_frame=50`, `${plain("blue", 2, 30)},trim=end_frame=40`]),
    );
    const [json, text] = await Promise.all([cli(["drama", "shots", video, "--json"]), cli(["drama", "shots", video])]);
    expect(json.code).toBe(0);
    expect(JSON.parse(json.stdout)).toEqual({
      shots: [
        { start: 0, end: 1.666 },
        { start: 1.666, end: 3 },
      ],
    });
    expect(text.stdout).toMatch(
      /Shot +Start +End +Seconds\n +1 +0\.000 +1\.666 +1\.666\n +2 +1\.666 +3\.000 +1\.334\n\n2 shots\./,
    );
  });

  it("takes times from the frames when their rate varies", async () => {
    const graph = `${joined([scene(1, 1), scene(2, 2), scene(3, 1)])},select='not(between(n,26,74))+not(mod(n,10))'`;
    expect(await cutsOf(film(graph, "video.mkv", variableRateFlags()))).toEqual([1, 3]);
  });

  it("gives a one-frame video one shot", async () => {
    expect(await detectShots({ video: film(plain("red", 0.04)) })).toEqual({ shots: [{ start: 0, end: 0.04 }] });
  });

  const light = (frames) => `lutyuv=y=235:u=128:v=128:enable='${frames}'`;
  const subtitle = "drawbox=20:68:120:10:white:fill:enable='between(t,0.5,1)'";
  const two = joined([scene(1, 1), scene(2, 1)]);
  it.each([
    ["colours of equal luma", joined([plain("red", 1), plain("0x008200", 1)]), [1]],
    ["black beside colours", joined(["black", "navy", "black", "white"].map((colour) => plain(colour, 1))), [1, 2, 3]],
    [
      "a plain colour for each frame, at 1 fps",
      `${joined(["red", "green", "blue"].map((colour) => plain(colour, 1)))},fps=1`,
      [1, 2],
    ],
    [
      "a new colour behind the same pattern",
      `${joined([plain("red", 1), plain("0x008200", 1)])},drawgrid=w=20:h=20:c=white`,
      [1],
    ],
    ["shots with the same colours", two, [1]],
    ["short shots that alternate", joined([1, 2, 1, 2].map((seed) => scene(seed, 0.32))), [0.32, 0.64, 0.96]],
    ["a dark scene", `${two},lutyuv=y=16+val/6:u=128:v=128`, [1]],
    ["deep black bars", `${two},scale=50:90,pad=160:90:56:0`, [1]],
    ["a picture between coloured bands", `${two},pad=160:284:0:96:orange`, [1]],
    ["flashes of one to three frames", `${two},${light("eq(n,8)+eq(n,10)+between(n,35,37)")}`, [1]],
    ["a flash that covers the cut", `${two},${light("between(n,25,26)")}`, [1]],
    ["a subtitle that comes and goes", `${scene(1, 1.6)},${subtitle}`, []],
    ["a fast pan", joined([scene(1, 1, "n*12:0"), scene(2, 1, "n*12:0")]), [1]],
    ["a jolt of the camera", scene(1, 1, "'24*gte(n,12)':'10*gte(n,12)'"), []],
    ["held frames", `${joined([scene(1, 1.2, "n*8:0"), scene(2, 1.2, "n*8:0")])},framestep=2,fps=50`, [1.2]],
    ["a fade-in at the start and a fade-out at the end", `${scene(1, 2)},fade=in:3:10,fade=out:35:10`, []],
  ])("cuts in the right places: %s", async (_, graph, cuts) => {
    expect(await cutsOf(film(graph))).toEqual(cuts);
  });

  const fade = (colour, first, second) =>
    joined([`${first},fade=out:20:8:c=${colour}`, `${second},fade=in:2:8:c=${colour}`]);
  it.each([
    ["a fade through black", fade("black", scene(1, 1.2), scene(2, 1.2))],
    ["a fade through white", fade("white", scene(1, 1.2), scene(2, 1.2))],
    ["a fade between plain colours", fade("black", plain("red", 1.2), plain("blue", 1.2))],
    ["a dissolve", joined([`${scene(1, 2)},fps=25`, `${scene(2, 2)},fps=25`], "xfade=duration=0.8:offset=0.8")],
    ["a dissolve between plain colours", joined([plain("red", 2), plain("blue", 2)], "xfade=duration=0.8:offset=0.8")],
  ])("puts one boundary in the middle of %s", async (_, graph) => {
    const cuts = await cutsOf(film(graph));
    expect(cuts).toHaveLength(1);
    expect(Math.abs(cuts[0] - 1.2)).toBeLessThan(0.25);
  });

  it("reports progress, and stops when asked", async () => {
    const stop = new AbortController();
    const onProgress = (progress) => stop.abort(new Error(`${progress.done} of ${progress.total}`));
    await expect(detectShots({ video: film(plain("red", 2)), signal: stop.signal, onProgress })).rejects.toThrow(
      "1 of 50",
    );
  });

  it("names the file, the cause and the remedy", async () => {
    const space = workspace();
    const whole = readFileSync(film(`testsrc2=${SIZE}:d=6`, "whole.mp4", ["-movflags", "+faststart"]));
    for (const [video, code, message] of [
      [space.path("missing.mp4"), "input_not_found", /no such file\. Check the path/],
      [space.root, "bad_video", /a folder\. Give one video file/],
      [space.write("notes.mp4", "not a video"), "bad_video", /cannot read it .* Give a video file/],
      [space.write("half.mp4", whole.subarray(0, whole.length / 2)), "bad_video", /breaks off .* Get the file again/],
    ]) {
      const error = await detectShots({ video }).catch((thrown) => thrown);
      expect(error).toBeInstanceOf(RecapkitError);
      expect(error).toMatchObject({ code, message: expect.stringMatching(message) });
      expect(error.message).toContain(video);
    }
    await expect(detectShots({})).rejects.toMatchObject({ code: "bad_option" });
    const { code, stdout } = await cli(["drama", "shots", space.path("missing.mp4"), "--json"]);
    expect([code, JSON.parse(stdout).error.code]).toEqual([2, "input_not_found"]);
  });
});

describe.skipIf(!DATA)("shots of real videos (needs RECAPKIT_TEST_DATA)", { tags: "video" }, () => {
  it("finds the model-labelled cuts to the frame, and no others", async () => {
    const videos = realVideos();
    expect(videos).not.toEqual([]);
    const cuts = await Promise.all(videos.map(({ path }) => cutsOf(path)));
    for (const [index, video] of videos.entries())
      expect(matchCuts(cuts[index], video, 0.01), video.kind).toMatchObject({ missed: [], wrong: [] });
  });

  it("finds a trailer's one fade through black", async () => {
    expect(await cutsOf(dataPath("video", "sintel-trailer-5s.mp4"))).toEqual([expect.closeTo(2.1, 0)]);
  });
});
