import { RowError } from "../../support/errors.js";
import { everyFrame, inputArgs, outputOf } from "./ffmpeg.js";
import { deinterlacing, withResizing } from "./picture-filters.js";
import { probePicture, quotient, type Video } from "./probe.js";

/** Across a longer gap, seeking is quicker than decoding. */
const LONGEST_RUN_GAP = 10;
/** The end of one JPEG and the start of the next. */
const JOIN = Buffer.from([0xff, 0xd9, 0xff, 0xd8]);

/** `count` times that divide a stretch evenly, each in the middle of its part. */
export function spreadTimes(start: number, end: number, count: number): number[] {
  return Array.from({ length: count }, (_, index) => start + ((index + 0.5) * (end - start)) / count);
}

export interface Size {
  width: number;
  height: number;
}

/** The largest even size of the same shape, up to the video's own, with at most so many pixels. */
export function sizeWithin({ width, height }: Size, maxPixels: number): Size {
  const scale = Math.min(1, Math.sqrt(maxPixels / (width * height)));
  const even = (side: number): number => Math.max(2, 2 * Math.floor((side * scale) / 2));
  return { width: even(width), height: even(height) };
}

/** The frame at each of these rising times, as a JPEG. */
export async function framesAt(
  video: Video,
  times: readonly number[],
  { size, signal }: { size: Size; signal?: AbortSignal },
): Promise<Buffer[]> {
  const rate = quotient(video.rate);
  const lastFrame = Math.max(0, Math.round(video.duration * rate) - 1);
  const runs: number[][] = [];
  for (const number of times.map((time) => Math.min(lastFrame, Math.floor(time * rate + 1e-6)))) {
    const run = runs.at(-1);
    if (run && number - run[run.length - 1] <= LONGEST_RUN_GAP * rate) run.push(number);
    else runs.push([number]);
  }

  const picture = await probePicture(video, signal);
  const frames: Buffer[] = [];
  for (const run of runs) {
    const first = run[0] < LONGEST_RUN_GAP * rate ? 0 : run[0];
    const wanted = [...new Set(run)].map((number) => number - first);
    const choice = [...deinterlacing(picture), `fps=${video.rate}:start_time=0`, `select='${anyOf(wanted)}'`];
    // A JPEG has no tag for its matrix, and is always read as BT.601.
    const jpegs = await withResizing(picture, { ...size, pixels: "yuvj420p", matrix: "bt601" }, async (resizing) => {
      const args = [
        first > 0 ? ["-ss", ((first - 0.25) / rate).toFixed(6)] : [],
        ["-reinit_filter", "0", ...inputArgs(video.path), "-map", `0:${video.stream}`],
        ["-vf", [...choice, resizing].join(","), ...(await everyFrame())],
        ["-frames:v", String(wanted.length), "-c:v", "mjpeg", "-q:v", "4"],
        // Without this, each image names ffmpeg's version, and an upgrade would miss every stored reply.
        ["-flags:v", "+bitexact", "-f", "image2pipe", "pipe:1"],
      ];
      return outputOf("ffmpeg", args.flat(), { signal });
    });
    const images = splitJpegs(jpegs);
    // The very last frame may not be there, since a file's length is only roughly known.
    if (images.length < Math.max(1, wanted.length - 1))
      throw new RowError("bad_video", `No frame decodes at ${((first + wanted[images.length]) / rate).toFixed(1)} s.`);
    frames.push(...run.map((number) => images[wanted.indexOf(number - first)] ?? images[images.length - 1]));
  }
  return frames;
}

/** A balanced sum, since ffmpeg limits the depth of an expression. */
function anyOf(numbers: number[]): string {
  const half = numbers.length >> 1;
  return half === 0 ? `eq(n,${numbers[0]})` : `(${anyOf(numbers.slice(0, half))}+${anyOf(numbers.slice(half))})`;
}

function splitJpegs(bytes: Buffer): Buffer[] {
  const images: Buffer[] = [];
  for (let start = 0; start < bytes.length; ) {
    const join = bytes.indexOf(JOIN, start);
    const end = join < 0 ? bytes.length : join + 2;
    images.push(bytes.subarray(start, end));
    start = end;
  }
  return images;
}
