import type { Area, Frame } from "./frame.js";

/** A mean shift of this many levels counts as a complete change. */
const FULL_CHANGE = 40;
/** Chroma spans far fewer levels than luma. */
const CHROMA_WEIGHT = 2;

const surplus = new Int32Array(256);

/** The earth mover's distance between two frames' histograms, scaled from 0 to 1. Motion barely affects it. */
export function colourChange(before: Frame, after: Frame, area: Area): number {
  const moved = (plane: "luma" | "cb" | "cr"): number => meanShift(before[plane], after[plane], after.width, area);
  return Math.min(1, (moved("luma") + CHROMA_WEIGHT * (moved("cb") + moved("cr"))) / FULL_CHANGE);
}

/** The distance for one plane. Sampling every second pixel of every second row is enough. */
function meanShift(old: Uint8Array, plane: Uint8Array, width: number, { left, top, right, bottom }: Area): number {
  surplus.fill(0);
  let samples = 0;
  for (let y = top; y < bottom; y += 2)
    for (let at = y * width + left, end = y * width + right; at < end; at += 2, samples++) {
      surplus[old[at]]++;
      surplus[plane[at]]--;
    }
  let carried = 0;
  let total = 0;
  for (let level = 0; level < surplus.length; level++) {
    carried += surplus[level];
    total += Math.abs(carried);
  }
  return total / samples;
}
