import { z } from "zod";
import { round } from "../../../support/numbers.js";
import type { Video } from "../probe.js";
import { scanVideo } from "../scan.js";
import { pictureArea } from "./bars.js";
import { type Box, CELLS, FrameSums, GREY_SCAN, RATE, WHOLE } from "./grid.js";

const MOST_SAMPLES = 32;
const LEAST_STEP = 2;
/** The outermost frames are left out, since a re-upload's may belong to the shots beside the clip. */
const MARGIN = 3;
/** Thinner bars fall outside the grid anyway. Clips that agree on a box share the work of a search. */
const THINNEST_BAR = 0.04;

const share = z.number().min(0).max(1);

export const fingerprintSchema = z.object({
  /** The frame's width over its height. */
  aspect: z.number().min(0.05).max(20),
  /** The picture between any bars. */
  box: z.tuple([share, share, share, share]).refine(([left, top, right, bottom]) => left < right && top < bottom),
  /** When the first and the last sample were taken, in tenths of a second. The others lie evenly between. */
  first: z.int().min(0),
  last: z.int().min(0),
  /** Each sample's 64 bytes, in base64. */
  samples: z
    .base64()
    .min(1)
    .max(Math.ceil((MOST_SAMPLES * CELLS) / 3) * 4)
    .refine((text) => Buffer.byteLength(text, "base64") % CELLS === 0),
});

/** Up to 32 moments of a clip, each as the brightness of 8 × 8 cells. No picture can be made out from it. */
export type Fingerprint = z.infer<typeof fingerprintSchema>;

/** The length of the clip that it was taken from. */
export function fingerprintSeconds({ first, last }: Fingerprint): number {
  return (first + last) / RATE;
}

/** The frame of each sample. */
export function sampleFrames({ first, last }: Pick<Fingerprint, "first" | "last">, count: number): number[] {
  return Array.from({ length: count }, (_, at) => first + Math.round((at * (last - first)) / Math.max(1, count - 1)));
}

/** Decodes the whole clip, so it also proves that the clip can be decoded. `seconds` is how much did. */
export async function fingerprintOf(
  clip: Video,
  signal?: AbortSignal,
  onFrame?: (frame: Uint8Array) => void,
): Promise<{ fingerprint: Fingerprint; seconds: number; complaint: string | undefined }> {
  const length = Math.floor(clip.duration * RATE);
  const first = Math.min(MARGIN, length >> 1);
  const last = length < 2 * MARGIN ? first : length - first;
  const wanted = sampleFrames({ first, last }, Math.min(MOST_SAMPLES, 1 + Math.floor((last - first) / LEAST_STEP)));
  const frames: Uint8Array[] = [];
  let seen = 0;
  const { complaint } = await scanVideo(clip, { ...GREY_SCAN, signal }, (frame) => {
    if (seen === wanted[frames.length]) frames.push(frame.slice());
    seen++;
    onFrame?.(frame);
  });
  const found = pictureArea(frames);
  const box = found.map((side, at) => (Math.abs(side - WHOLE[at]) < THINNEST_BAR ? WHOLE[at] : round(side, 2))) as Box;
  const cells = Buffer.alloc(frames.length * CELLS);
  const sums = new FrameSums();
  for (const [index, frame] of frames.entries()) {
    sums.load(frame);
    sums.writeGrid(box, cells, index * CELLS);
  }
  const aspect = round(clip.width / clip.height, 2);
  const fingerprint = { aspect, box, first, last, samples: cells.toString("base64") };
  return { fingerprint, seconds: seen / RATE, complaint };
}
