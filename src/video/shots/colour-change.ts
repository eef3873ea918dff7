import type { Area, Picture } from "./picture.js";

/** A mean shift of so many levels counts as a complete change. */
const FULL_CHANGE = 40;
/** Chroma spans far fewer levels than luma. */
const CHROMA_WEIGHT = 2;

/** How far the levels of one picture's histograms must move to become the other's, from 0 to 1. Motion changes little. */
export function colourChange(before: Picture, after: Picture, { left, top, right, bottom }: Area): number {
  const moved = (old: Uint8Array, plane: Uint8Array): number => {
    const surplus = new Int16Array(256);
    for (let y = top; y < bottom; y++)
      for (let at = y * after.width + left, end = y * after.width + right; at < end; at++) {
        surplus[old[at]]++;
        surplus[plane[at]]--;
      }
    let carried = 0;
    let total = 0;
    for (let level = 0; level < 256; level++) {
      carried += surplus[level];
      total += Math.abs(carried);
    }
    return total / ((right - left) * (bottom - top));
  };
  const chroma = moved(before.blue, after.blue) + moved(before.red, after.red);
  return Math.min(1, (moved(before.luma, after.luma) + CHROMA_WEIGHT * chroma) / FULL_CHANGE);
}
