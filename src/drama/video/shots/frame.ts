import type { Size } from "../frames.js";
import { measureBars } from "./black-bars.js";

export interface Area {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

/** A downscaled frame, in limited-range YCbCr. */
export interface Frame extends Size {
  luma: Uint8Array;
  cb: Uint8Array;
  cr: Uint8Array;
  /** The thickness of its black bars. See `measureBars`. */
  bars: Size;
  /** Gradient energy: the sum of the squared luma differences between adjacent pixels. */
  gradientEnergy: number;
}

const [BLACK, WHITE, NEUTRAL] = [16, 235, 128];

const PIXELS = 3600;

/** The size at which a video is analysed: about `PIXELS` pixels, in roughly its own shape. */
export function analysisSize({ width, height }: Size): Size {
  const stretch = Math.sqrt(Math.min(2.4, Math.max(1 / 2.4, width / height)));
  const side = (factor: number): number => 2 * Math.round((Math.sqrt(PIXELS) * factor) / 2);
  return { width: side(stretch), height: side(1 / stretch) };
}

/** Copies a `yuv444p` frame. */
export function toFrame(pixels: Uint8Array, { width, height }: Size): Frame {
  const copy = pixels.slice();
  const [luma, cb, cr] = [0, 1, 2].map((plane) => copy.subarray(plane * width * height, (plane + 1) * width * height));
  const bars = measureBars(luma, width, height);
  const frame = { width, height, luma, cb, cr, bars, gradientEnergy: 0 };
  frame.gradientEnergy = measureGradientEnergy(frame);
  return frame;
}

function measureGradientEnergy(frame: Frame): number {
  const { left, top, right, bottom } = insideBars(frame);
  const { luma, width } = frame;
  let gradientEnergy = 0;
  for (let y = top; y < bottom - 1; y++)
    for (let at = y * width + left, end = y * width + right - 1; at < end; at++) {
      const across = luma[at + 1] - luma[at];
      const down = luma[at + width] - luma[at];
      gradientEnergy += across * across + down * down;
    }
  return gradientEnergy;
}

/** The area inside the bars that all these frames have. */
export function insideBars(...frames: Frame[]): Area {
  const left = Math.min(...frames.map(({ bars }) => bars.width));
  const top = Math.min(...frames.map(({ bars }) => bars.height));
  return { left, top, right: frames[0].width - left, bottom: frames[0].height - top };
}

export interface BlankDistance {
  /** How far the frame is from plain black, and from plain white. Small overlays such as subtitles are ignored. */
  fromBlack: number;
  fromWhite: number;
}

/** The share of the pixels that may belong to an overlay, and so are ignored. */
const OVERLAY_SHARE = 0.1;

export function measureBlankDistance(frame: Frame): BlankDistance {
  const { left, top, right, bottom } = insideBars(frame);
  const { luma, cb, cr, width } = frame;
  const counts = new Uint16Array(256);
  let chroma = 0;
  let pixels = 0;
  for (let y = top; y < bottom; y += 2)
    for (let at = y * width + left; at < y * width + right; at += 2, pixels++) {
      counts[luma[at]]++;
      chroma += Math.abs(cb[at] - NEUTRAL) + Math.abs(cr[at] - NEUTRAL);
    }
  const quantile = (share: number): number => {
    let level = 0;
    for (let seen = counts[0]; seen < pixels * share; seen += counts[level]) level++;
    return level;
  };
  return {
    fromBlack: Math.max(0, quantile(1 - OVERLAY_SHARE) - BLACK) + chroma / pixels / 2,
    fromWhite: Math.max(0, WHITE - quantile(OVERLAY_SHARE)) + chroma / pixels / 2,
  };
}
