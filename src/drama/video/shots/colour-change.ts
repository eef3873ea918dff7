import type { Area, Picture } from "./picture.js";

/** A mean shift of so many levels counts as a complete change. */
const FULL_CHANGE = 40;
/** Chroma spans far fewer levels than luma. */
const CHROMA_WEIGHT = 2;

const surplus = new Int32Array(256);

/** How far the levels of one picture's histograms must move to become the other's, from 0 to 1. Motion changes little. */
export function colourChange(before: Picture, after: Picture, area: Area): number {
  const moved = (plane: "luma" | "blue" | "red"): number => meanShift(before[plane], after[plane], after.width, area);
  return Math.min(1, (moved("luma") + CHROMA_WEIGHT * (moved("blue") + moved("red"))) / FULL_CHANGE);
}

/** Every second pixel of every second row is sample enough. */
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
