import { layoutChange } from "./layout-change.js";
import { insideBars, type Picture } from "./picture.js";
import { windowOf } from "./window.js";

/** An even mix of two unrelated pictures has half their detail, however they move. */
const MIXED_DETAIL = 0.5;
const DETAIL_WEIGHT = 1.5;
/** Doubt is the residue, plus the weighted error in detail. */
const MOST_DOUBT = 0.75;
/** Dissolves seldom leave less, so with less room than this the residue is not worth working out. */
const USUAL_RESIDUE = 0.2;
/** The least change of layout between the two ends. */
const UNRELATED = 0.65;
/** So that plain pictures, which have no detail to lose, are judged by their colours alone. */
const LEAST_DETAIL = 500;

/** How sure it is, above 0, that `middle` is halfway through a dissolve from `first` to `last`. Otherwise 0. */
export function blendStrength(first: Picture, middle: Picture, last: Picture): number {
  const detail = (2 * middle.detail + LEAST_DETAIL) / (first.detail + last.detail + LEAST_DETAIL / MIXED_DETAIL);
  const afterDetail = MOST_DOUBT - DETAIL_WEIGHT * Math.abs(detail - MIXED_DETAIL);
  if (afterDetail <= USUAL_RESIDUE) return 0;
  const strength = afterDetail - residue(first, middle, last);
  return strength > 0 && layoutChange(first, last, windowOf(first, last)) >= UNRELATED ? strength : 0;
}

/** 0 if the middle picture is the mean of the other two, and 1 if it is one of them. */
function residue(first: Picture, middle: Picture, last: Picture): number {
  const { left, top, right, bottom } = insideBars(first, middle, last);
  const { width } = middle;
  let off = 1;
  let apart = 1;
  for (const plane of ["luma", "blue", "red"] as const) {
    const [from, mix, to] = [first[plane], middle[plane], last[plane]];
    for (let y = top; y < bottom; y += 2)
      for (let at = y * width + left, end = y * width + right; at < end; at += 2) {
        off += Math.abs(2 * mix[at] - from[at] - to[at]);
        apart += Math.abs(from[at] - to[at]);
      }
  }
  return off / apart;
}
