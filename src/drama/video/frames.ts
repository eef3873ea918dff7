import { RowError } from "../../support/errors.js";
import { captureOutput, inputArgs, passthroughArgs } from "./ffmpeg.js";
import { deinterlaceFilters, withResizeFilters } from "./picture-filters.js";
import { parseFraction, probePicture, type Video } from "./probe.js";

/** Frames at most this many seconds apart are decoded in one ffmpeg run. Across a longer gap, seeking is quicker. */
const LONGEST_RUN_GAP = 10;
/** The end of one JPEG and the start of the next. */
const JPEG_BOUNDARY = Buffer.from([0xff, 0xd9, 0xff, 0xd8]);

/** The midpoints of `count` equal parts of a span. */
export function spreadTimes(start: number, end: number, count: number): number[] {
  return Array.from({ length: count }, (_, index) => start + ((index + 0.5) * (end - start)) / count);
}

export interface Size {
  width: number;
  height: number;
}

/** The largest even size with the same aspect ratio and at most `maxPixels` pixels. It never scales up. */
export function sizeWithin({ width, height }: Size, maxPixels: number): Size {
  const scale = Math.min(1, Math.sqrt(maxPixels / (width * height)));
  const even = (side: number): number => Math.max(2, 2 * Math.floor((side * scale) / 2));
  return { width: even(width), height: even(height) };
}

/** Extracts the frame at each time as a JPEG. The times must be in ascending order. */
export async function framesAt(
  video: Video,
  times: readonly number[],
  { size, signal }: { size: Size; signal?: AbortSignal },
): Promise<Buffer[]> {
  const rate = parseFraction(video.rate);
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
    const selection = `fps=${video.rate}:start_time=0,select='${selectExpression(wanted)}'`;
    // A JPEG has no tag for its matrix, and is always read as BT.601.
    const format = { ...size, pixels: "yuvj420p", matrix: "bt601" } as const;
    const jpegs = await withResizeFilters(picture, format, async (resizing) => {
      const args = [
        first > 0 ? ["-ss", ((first - 0.25) / rate).toFixed(6)] : [],
        ["-reinit_filter", "0", ...inputArgs(video.path), "-map", `0:${video.stream}`],
        ["-vf", [...deinterlaceFilters(picture), selection, resizing].join(","), ...(await passthroughArgs())],
        ["-frames:v", String(wanted.length), "-c:v", "mjpeg", "-q:v", "4"],
        // Without this, each image holds ffmpeg's version, so an upgrade would invalidate the cached model replies about it.
        ["-flags:v", "+bitexact", "-f", "image2pipe", "pipe:1"],
      ];
      return captureOutput("ffmpeg", args.flat(), { signal });
    });
    const images = splitJpegs(jpegs);
    // The very last frame may not be there, since a file's length is only roughly known.
    if (images.length < Math.max(1, wanted.length - 1))
      throw new RowError("bad_video", `No frame decodes at ${((first + wanted[images.length]) / rate).toFixed(1)} s.`);
    frames.push(...run.map((number) => images[wanted.indexOf(number - first)] ?? images[images.length - 1]));
  }
  return frames;
}

/** An ffmpeg expression that selects these frames. It is a balanced tree, since ffmpeg limits nesting depth. */
function selectExpression(numbers: number[]): string {
  const half = numbers.length >> 1;
  if (half === 0) return `eq(n,${numbers[0]})`;
  return `(${selectExpression(numbers.slice(0, half))}+${selectExpression(numbers.slice(half))})`;
}

function splitJpegs(bytes: Buffer): Buffer[] {
  const images: Buffer[] = [];
  for (let start = 0; start < bytes.length; ) {
    const join = bytes.indexOf(JPEG_BOUNDARY, start);
    const end = join < 0 ? bytes.length : join + 2;
    images.push(bytes.subarray(start, end));
    start = end;
  }
  return images;
}
