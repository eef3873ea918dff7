import type { Size } from "../frames.js";

/** The brightest luma of a black bar. In limited range, black is 16. */
const BAR_LUMA = 19;
/** A vertical picture in a wide frame has bars of 34%. */
const MAX_BAR_SHARE = 0.35;
/** How much of a line must be dark, for a clean bar and for one that holds a subtitle or a logo. */
const DARK_SHARE = { clean: 0.9, marked: 0.6 };

/** The thickness of the black bars: `width` at the left and right, and `height` at the top and bottom. */
export function measureBars(luma: Uint8Array, width: number, height: number): Size {
  const columns = (margin: number, share: number): number =>
    barThickness(width, (x) => darkShare(luma, margin * width + x, width, height - 2 * margin) >= share);
  // Deep bars at the sides would make every row look like a bar.
  const margin = columns(0, DARK_SHARE.clean);
  const rows = barThickness(
    height,
    (y) => darkShare(luma, y * width + margin, 1, width - 2 * margin) >= DARK_SHARE.marked,
  );
  return { width: columns(rows, DARK_SHARE.marked), height: rows };
}

function barThickness(lines: number, isDark: (line: number) => boolean): number {
  let thickness = 0;
  while (thickness < Math.floor(lines * MAX_BAR_SHARE) && isDark(thickness) && isDark(lines - 1 - thickness))
    thickness++;
  // The next line is part bar, part picture.
  return thickness > 0 ? thickness + 1 : 0;
}

function darkShare(luma: Uint8Array, from: number, step: number, length: number): number {
  let dark = 0;
  for (let at = from; at < from + length * step; at += step) if (luma[at] <= BAR_LUMA) dark++;
  return dark / length;
}
