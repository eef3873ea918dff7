import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { cutClip } from "../dist/drama/video/cut.js";
import { framesAt } from "../dist/drama/video/frames.js";
import { parseVideo, probeVideo } from "../dist/drama/video/probe.js";
import { buildDrama, fetchClips } from "../dist/index.js";
import { statePath } from "../dist/jobs/state/state-folder.js";
import { annotation } from "./support/annotations.js";
import { promptFrames } from "./support/scripted-vision.js";
import { readJsonl } from "./support/shared-data.js";
import { ffmpeg, serveVideos } from "./support/videos.js";
import { visionModel, workspace } from "./support/workspace.js";

const RED = [200, 60, 40];
const SDR = { pix_fmt: "yuv420p", color_range: "tv", color_transfer: "bt709", color_primaries: "bt709" };

const firstFrame = (path, filter) => ffmpeg("-i", path, "-frames:v", 1, "-vf", filter, "-f", "rawvideo", "-");

function expectRed(path) {
  const colour = [...firstFrame(path, "crop=2:2,scale=flags=accurate_rnd+full_chroma_int,format=rgb24").subarray(0, 3)];
  expect(Math.max(...colour.map((value, at) => Math.abs(value - RED[at]))), String(colour)).toBeLessThan(7);
}

const streamOf = (path) =>
  JSON.parse(execFileSync("ffprobe", ["-v", "error", "-show_streams", "-of", "json", path])).streams[0];

async function frameAndClip({ path, write }, source) {
  const video = await probeVideo(source);
  const [jpeg] = await framesAt(video, [0.2], { size: video });
  await cutClip(video, { start: 0.2, end: 0.4 }, path("clip.mp4"), { maxHeight: 240 });
  return [write("frame.jpg", jpeg), path("clip.mp4")];
}

const tags = (space, primaries, transfer, range = "tv") =>
  `-colorspace ${space} -color_primaries ${primaries} -color_trc ${transfer} -color_range ${range}`.split(" ");

describe("frames and clips look as a player shows them", { tags: "video" }, () => {
  // Each Y, Cb and Cr is that red, in the standard that the row names. Those of BT.2020 and HLG are from zimg.
  it.each([
    ["BT.601", [101, 98, 190], tags("smpte170m", "smpte170m", "smpte170m")],
    ["BT.709", [92, 105, 190], tags("bt709", "bt709", "bt709")],
    ["BT.709 in the full range", [88, 102, 199], tags("bt709", "bt709", "bt709", "pc")],
    ["BT.709 in 10 bits", [367, 420, 761], tags("bt709", "bt709", "bt709")],
    ["a small video with no tags", [101, 98, 190], []],
    ["HD with no tags", [92, 105, 190], [], "1280x720"],
    ["BT.2020", [418, 417, 664], tags("bt2020nc", "bt2020", "bt2020-10")],
    ["linear light", [188, 449, 748], tags("bt709", "bt709", "linear")],
    ["HLG", [373, 419, 666], tags("bt2020nc", "bt2020", "arib-std-b67")],
  ])("%s", async (_, [y, cb, cr], flags, size = "64x36") => {
    const space = workspace();
    const picture = `nullsrc=s=2x2:r=10:d=0.5,format=${cb > 255 ? "yuv420p10le" : "yuv420p"},geq=${y}:${cb}:${cr},scale=${size}:flags=neighbor`;
    ffmpeg("-f", "lavfi", "-i", picture, "-qp", 1, "-preset", "ultrafast", space.path("bare.mkv"));
    ffmpeg("-i", space.path("bare.mkv"), "-c", "copy", ...flags, space.path("in.mkv"));
    const [frame, clip] = await frameAndClip(space, space.path("in.mkv"));
    expectRed(frame);
    expectRed(clip);
    expect(streamOf(clip)).toMatchObject(SDR);
  });

  it("PQ, through a build, whatever the temporary folder is called", async () => {
    const [space, model] = [workspace(), await visionModel()];
    vi.stubEnv("TMPDIR", join(space.write("it's [a], b;c:d\\e/file", ""), ".."));
    onTestFinished(() => vi.unstubAllEnvs());
    await buildDrama({ input: "test/cases/hdr.mp4", out: space.path("out"), ...model.options });
    for (const stage of ["cast", "caption"])
      expectRed(space.write("frame.jpg", promptFrames(model.asked(stage)[0])[0].jpeg));
    const clip = space.path("out", readJsonl(space.path("out/clips.jsonl"))[0].file_name);
    expectRed(clip);
    expect(streamOf(clip)).toMatchObject(SDR);
  });

  it("a clip that fetch once cut in HDR is cut again", async () => {
    const [{ path, write }, site] = [workspace(), await serveVideos("test/cases")];
    onTestFinished(site.close);
    const input = write("rows.jsonl", [annotation(0, { url: site.url("hdr.mp4"), start_time: 0, end_time: 3 })]);
    const clip = write("clips/video_00000.mp4", readFileSync("test/cases/hdr.mp4"));
    await fetchClips({ input, out: path("clips") });
    const notePath = join(statePath(path("clips"), "clips"), "video_00000.json");
    const note = JSON.parse(readFileSync(notePath, "utf8"));
    write(notePath, JSON.stringify({ ...note, file: { ...note.file, max_height: 720 } }));
    expect(await fetchClips({ input, out: path("clips") })).toMatchObject({ fetched: 1 });
    expectRed(clip);
    expect(streamOf(clip)).toMatchObject(SDR);
  });

  it.each([
    ["top.mp4", "tff", []],
    ["bottom.mkv", "bff", []],
    ["mpeg2.ts", "tff", ["-c:v", "mpeg2video", "-q", 2]],
  ])("interlaced: %s", async (name, order, flags) => {
    const space = workspace();
    const bar = `nullsrc=s=96x64:r=50:d=0.6,format=yuv420p,geq='if(lt(abs(X-N*4),8),235,16)':128:128,interlace=${order}:0`;
    ffmpeg("-f", "lavfi", "-i", bar, "-flags", "+ildct+ilme", ...flags, space.path(name));
    const combed = (path) => {
      const light = firstFrame(path, "format=gray");
      return light.filter((value, at) => (value - light[at - 96]) * (value - light[at + 96]) > 6000).length;
    };
    expect(combed(space.path(name))).toBeGreaterThan(100);
    expect((await frameAndClip(space, space.path(name))).map(combed)).toEqual([0, 0]);
  });
});

it("refuses colours that ffmpeg would get wrong", async () => {
  const streams = [{ index: 0, codec_type: "video", width: 64, height: 36, side_data_list: [{ dv_profile: 5 }] }];
  await expect(parseVideo("a.mp4", JSON.stringify({ streams, format: {} }), async () => 5)).rejects.toThrow(
    "Dolby Vision",
  );
});
