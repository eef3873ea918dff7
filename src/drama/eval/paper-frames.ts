import { SAMPLING } from "../task/limits.js";
import type { Size } from "../video/frames.js";
import { parseFraction, type Video } from "../video/probe.js";

// SAGA samples frames with qwen-vl-utils, so this file follows that library's rules, down to its rounding.

/** A frame's sides are multiples of `PATCH` pixels, and frames go in pairs. */
const PATCH = 28;
const PAIR = 2;
const MIN_FRAMES = 4;

/** Which frames of a clip a model is shown, and at what size. */
export interface FramePlan {
  /** The indices of the chosen frames, among the clip's `total` frames at `rate` a second. */
  numbers: number[];
  total: number;
  rate: number;
  size: Size;
}

export function planFrames(video: Pick<Video, "rate" | "duration" | keyof Size>, maxFrames: number): FramePlan {
  const rate = parseFraction(video.rate);
  const total = Math.max(1, Math.round(video.duration * rate));
  const count = Math.min(frameCount(total / rate, maxFrames), Math.max(1, floorToPairs(total)));
  const numbers = Array.from({ length: count }, (_, at) => roundToEven((at * (total - 1)) / Math.max(1, count - 1)));
  return { numbers, total, rate, size: frameSize(video) };
}

export function frameCount(seconds: number, maxFrames: number): number {
  return floorToPairs(Math.min(Math.max(seconds * SAMPLING.fps, MIN_FRAMES), maxFrames));
}

function frameSize({ width, height }: Size): Size {
  const scaled = (factor: number, toInteger: (patches: number) => number): Size => {
    const side = (length: number): number => Math.max(1, toInteger((length * factor) / PATCH)) * PATCH;
    return { width: side(width), height: side(height) };
  };
  const rounded = scaled(1, roundToEven);
  const pixels = rounded.width * rounded.height;
  if (pixels > SAMPLING.maxPixels) return scaled(Math.sqrt(SAMPLING.maxPixels / (width * height)), Math.floor);
  return pixels < SAMPLING.minPixels ? scaled(Math.sqrt(SAMPLING.minPixels / (width * height)), Math.ceil) : rounded;
}

function floorToPairs(frames: number): number {
  return PAIR * Math.floor(frames / PAIR);
}

/** Rounds halves to the even neighbour, as Python does. */
function roundToEven(value: number): number {
  return value % 1 === 0.5 ? 2 * Math.round(value / 2) : Math.round(value);
}
