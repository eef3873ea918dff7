import { z } from "zod";
import { round } from "../../../support/numbers.js";
import type { Video } from "../probe.js";
import { scanVideo } from "../scan.js";
import { type Box, CELLS, FrameSums, GREY_SCAN, RATE, WHOLE } from "./grid.js";
import { findPictureArea } from "./letterbox.js";

const MAX_SAMPLES = 32;
/** The fewest frames between two samples. */
const MIN_STEP = 2;
/** Frames to skip at each end, since in a re-upload they may belong to the adjacent shots. */
const MARGIN = 3;
/** Letterbox bars thinner than this share of the frame are ignored, since the brightness grid omits the edges anyway. */
const THINNEST_BAR = 0.04;

const share = z.number().min(0).max(1);

export const fingerprintSchema = z.object({
  /** The frame's width over its height. */
  aspect: z.number().min(0.05).max(20),
  /** The picture area inside any letterbox bars. */
  box: z.tuple([share, share, share, share]).refine(([left, top, right, bottom]) => left < right && top < bottom),
  /** When the first and the last sample were taken, in tenths of a second. The others lie evenly between. */
  first: z.int().min(0),
  last: z.int().min(0),
  /** Each sample's 64 bytes, in base64. */
  samples: z
    .base64()
    .min(1)
    .max(Math.ceil((MAX_SAMPLES * CELLS) / 3) * 4)
    .refine((text) => Buffer.byteLength(text, "base64") % CELLS === 0),
});

/** Identifies a clip by up to 32 frames, each reduced to an 8 × 8 brightness grid. No image is recognisable. */
export type Fingerprint = z.infer<typeof fingerprintSchema>;

/** The length of the clip that a fingerprint was taken from. */
export function fingerprintSeconds({ first, last }: Fingerprint): number {
  return (first + last) / RATE;
}

/** The frame number of each sample. */
export function sampleFrames({ first, last }: Pick<Fingerprint, "first" | "last">, count: number): number[] {
  return Array.from({ length: count }, (_, at) => first + Math.round((at * (last - first)) / Math.max(1, count - 1)));
}

/** Computes a clip's fingerprint. It decodes every frame, and `seconds` says how much could be decoded. */
export async function computeFingerprint(
  clip: Video,
  signal?: AbortSignal,
  onFrame?: (frame: Uint8Array) => void,
): Promise<{ fingerprint: Fingerprint; seconds: number; firstError: string | undefined }> {
  const length = Math.floor(clip.duration * RATE);
  const first = Math.min(MARGIN, length >> 1);
  const last = length < 2 * MARGIN ? first : length - first;
  const wanted = sampleFrames({ first, last }, Math.min(MAX_SAMPLES, 1 + Math.floor((last - first) / MIN_STEP)));
  const frames: Uint8Array[] = [];
  let frameCount = 0;
  const { firstError } = await scanVideo(clip, { ...GREY_SCAN, signal }, (frame) => {
    if (frameCount === wanted[frames.length]) frames.push(frame.slice());
    frameCount++;
    onFrame?.(frame);
  });
  const found = findPictureArea(frames);
  const box = found.map((side, at) => (Math.abs(side - WHOLE[at]) < THINNEST_BAR ? WHOLE[at] : round(side, 2))) as Box;
  const cells = Buffer.alloc(frames.length * CELLS);
  const sums = new FrameSums();
  for (const [index, frame] of frames.entries()) {
    sums.load(frame);
    sums.writeGrid(box, cells, index * CELLS);
  }
  const aspect = round(clip.width / clip.height, 2);
  const fingerprint = { aspect, box, first, last, samples: cells.toString("base64") };
  return { fingerprint, seconds: frameCount / RATE, firstError };
}
