import { SAMPLING } from "../task/task-prompt.js";
import type { Size } from "../video/frames.js";
import { quotient, type Video } from "../video/probe.js";

// The paper samples with qwen-vl-utils, so these follow its rules, down to its rounding.

/** A frame's sides are multiples of this, and frames go in pairs. */
const PATCH = 28;
const PAIR = 2;
const FEWEST_FRAMES = 4;

export interface FramePlan {
  /** The numbers of the frames, from 0, among `total` at `rate` a second. */
  numbers: number[];
  total: number;
  rate: number;
  size: Size;
}

export function planFrames(video: Pick<Video, "rate" | "duration" | keyof Size>, maxFrames: number): FramePlan {
  const rate = quotient(video.rate);
  const total = Math.max(1, Math.round(video.duration * rate));
  const count = Math.min(frameCount(total / rate, maxFrames), Math.max(1, inPairs(total)));
  const numbers = Array.from({ length: count }, (_, at) => roundToEven((at * (total - 1)) / Math.max(1, count - 1)));
  return { numbers, total, rate, size: frameSize(video) };
}

export function frameCount(seconds: number, maxFrames: number): number {
  return inPairs(Math.min(Math.max(seconds * SAMPLING.fps, FEWEST_FRAMES), maxFrames));
}

function frameSize({ width, height }: Size): Size {
  const scaled = (factor: number, toWhole: (patches: number) => number): Size => {
    const side = (length: number): number => Math.max(1, toWhole((length * factor) / PATCH)) * PATCH;
    return { width: side(width), height: side(height) };
  };
  const near = scaled(1, roundToEven);
  const pixels = near.width * near.height;
  if (pixels > SAMPLING.maxPixels) return scaled(Math.sqrt(SAMPLING.maxPixels / (width * height)), Math.floor);
  return pixels < SAMPLING.minPixels ? scaled(Math.sqrt(SAMPLING.minPixels / (width * height)), Math.ceil) : near;
}

function inPairs(frames: number): number {
  return PAIR * Math.floor(frames / PAIR);
}

/** As Python rounds. */
function roundToEven(value: number): number {
  return value % 1 === 0.5 ? 2 * Math.round(value / 2) : Math.round(value);
}
