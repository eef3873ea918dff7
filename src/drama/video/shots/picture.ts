import type { Size } from "../frames.js";
import { barsOf } from "./bars.js";

export interface Area {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

/** A small frame, in limited-range YUV. */
export interface Picture extends Size {
  luma: Uint8Array;
  blue: Uint8Array;
  red: Uint8Array;
  /** The depth of the dark bars at each side, and above and below. */
  bars: Size;
  /** The sum of the squared steps in luma between neighbours. */
  detail: number;
}

const [BLACK, WHITE, NEUTRAL] = [16, 235, 128];

const PIXELS = 3600;

export function pictureSize({ width, height }: Size): Size {
  const stretch = Math.sqrt(Math.min(2.4, Math.max(1 / 2.4, width / height)));
  const side = (factor: number): number => 2 * Math.round((Math.sqrt(PIXELS) * factor) / 2);
  return { width: side(stretch), height: side(1 / stretch) };
}

/** Copies a `yuv444p` frame. */
export function pictureOf(frame: Uint8Array, { width, height }: Size): Picture {
  const copy = frame.slice();
  const [luma, blue, red] = [0, 1, 2].map((plane) =>
    copy.subarray(plane * width * height, (plane + 1) * width * height),
  );
  const bars = barsOf(luma, width, height);
  const picture = { width, height, luma, blue, red, bars, detail: 0 };
  picture.detail = detailOf(picture);
  return picture;
}

function detailOf(picture: Picture): number {
  const { left, top, right, bottom } = insideBars(picture);
  const { luma, width } = picture;
  let detail = 0;
  for (let y = top; y < bottom - 1; y++)
    for (let at = y * width + left, end = y * width + right - 1; at < end; at++) {
      const across = luma[at + 1] - luma[at];
      const down = luma[at + width] - luma[at];
      detail += across * across + down * down;
    }
  return detail;
}

/** What lies inside the bars that all the pictures have. */
export function insideBars(...pictures: Picture[]): Area {
  const left = Math.min(...pictures.map(({ bars }) => bars.width));
  const top = Math.min(...pictures.map(({ bars }) => bars.height));
  return { left, top, right: pictures[0].width - left, bottom: pictures[0].height - top };
}

export interface Tone {
  /** How far nearly all of the picture is from plain black, and from plain white. A subtitle does not count. */
  fromBlack: number;
  fromWhite: number;
}

const OVERLAY_SHARE = 0.1;

export function toneOf(picture: Picture): Tone {
  const { left, top, right, bottom } = insideBars(picture);
  const { luma, blue, red, width } = picture;
  const counts = new Uint16Array(256);
  let tint = 0;
  let pixels = 0;
  for (let y = top; y < bottom; y += 2)
    for (let at = y * width + left; at < y * width + right; at += 2, pixels++) {
      counts[luma[at]]++;
      tint += Math.abs(blue[at] - NEUTRAL) + Math.abs(red[at] - NEUTRAL);
    }
  const quantile = (share: number): number => {
    let level = 0;
    for (let seen = counts[0]; seen < pixels * share; seen += counts[level]) level++;
    return level;
  };
  return {
    fromBlack: Math.max(0, quantile(1 - OVERLAY_SHARE) - BLACK) + tint / pixels / 2,
    fromWhite: Math.max(0, WHITE - quantile(OVERLAY_SHARE)) + tint / pixels / 2,
  };
}
