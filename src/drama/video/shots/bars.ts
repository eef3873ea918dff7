import type { Size } from "../frames.js";

/** Black is 16. */
const BAR_LUMA = 19;
/** A vertical picture in a wide frame has bars of 34%. */
const DEEPEST_BAR = 0.35;
/** How much of a line must be dark, for a clean bar and for one that holds a subtitle or a logo. */
const DARK_SHARE = { clean: 0.9, marked: 0.6 };

/** The depth of the black bars at each side, and above and below. */
export function barsOf(luma: Uint8Array, width: number, height: number): Size {
  const columns = (margin: number, share: number): number =>
    depthOf(width, (x) => darkShare(luma, margin * width + x, width, height - 2 * margin) >= share);
  // Deep bars at the sides would make every row look like a bar.
  const margin = columns(0, DARK_SHARE.clean);
  const rows = depthOf(height, (y) => darkShare(luma, y * width + margin, 1, width - 2 * margin) >= DARK_SHARE.marked);
  return { width: columns(rows, DARK_SHARE.marked), height: rows };
}

function depthOf(lines: number, isDark: (line: number) => boolean): number {
  let depth = 0;
  while (depth < Math.floor(lines * DEEPEST_BAR) && isDark(depth) && isDark(lines - 1 - depth)) depth++;
  // The next line is part bar, part picture.
  return depth > 0 ? depth + 1 : 0;
}

function darkShare(luma: Uint8Array, from: number, step: number, length: number): number {
  let dark = 0;
  for (let at = from; at < from + length * step; at += step) if (luma[at] <= BAR_LUMA) dark++;
  return dark / length;
}
