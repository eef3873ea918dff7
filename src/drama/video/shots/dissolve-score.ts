import { findActiveArea } from "./active-area.js";
import { type Frame, insideBars } from "./frame.js";
import { structureChange } from "./structure-change.js";

/** Gradient energy measures a frame's detail. An even mix of two unrelated frames has half of theirs, however they move. */
const MIXED_ENERGY = 0.5;
const ENERGY_WEIGHT = 1.5;
/** A dissolve's error must be below this. The error is `blendResidual` plus the weighted error in gradient energy. */
const MAX_ERROR = 0.75;
/** `blendResidual` is seldom below this, so a frame that is already this close to `MAX_ERROR` is rejected early. */
const TYPICAL_RESIDUAL = 0.2;
/** At least this share of the picture must differ between the two ends of a dissolve. */
const MIN_STRUCTURE_CHANGE = 0.65;
/** Added to the energies, so that flat frames, which have no detail to lose, are judged by colour alone. */
const ENERGY_FLOOR = 500;

/** Scores how much `middle` looks like the midpoint of a dissolve from `first` to `last`. 0 means not at all. */
export function dissolveScore(first: Frame, middle: Frame, last: Frame): number {
  const energyRatio =
    (2 * middle.gradientEnergy + ENERGY_FLOOR) /
    (first.gradientEnergy + last.gradientEnergy + ENERGY_FLOOR / MIXED_ENERGY);
  const errorBudget = MAX_ERROR - ENERGY_WEIGHT * Math.abs(energyRatio - MIXED_ENERGY);
  if (errorBudget <= TYPICAL_RESIDUAL) return 0;
  const score = errorBudget - blendResidual(first, middle, last);
  return score > 0 && structureChange(first, last, findActiveArea(first, last)) >= MIN_STRUCTURE_CHANGE ? score : 0;
}

/** 0 if the middle frame is the mean of the other two, and 1 if it is one of them. */
function blendResidual(first: Frame, middle: Frame, last: Frame): number {
  const { left, top, right, bottom } = insideBars(first, middle, last);
  const { width } = middle;
  let error = 1;
  let distance = 1;
  for (const plane of ["luma", "cb", "cr"] as const) {
    const [from, mix, to] = [first[plane], middle[plane], last[plane]];
    for (let y = top; y < bottom; y += 2)
      for (let at = y * width + left, end = y * width + right; at < end; at += 2) {
        error += Math.abs(2 * mix[at] - from[at] - to[at]);
        distance += Math.abs(from[at] - to[at]);
      }
  }
  return error / distance;
}
