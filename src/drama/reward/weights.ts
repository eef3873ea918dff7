import { round } from "../../support/numbers.js";

export interface Weights {
  formatWeight: number;
  captionWeight: number;
}

/** The weighted mean of two scores. Null if a score is null, unless that score's weight is 0. */
function weightedMean(a: number | null, b: number | null, weightOfB: number): number | null {
  if ((a === null && weightOfB < 1) || (b === null && weightOfB > 0)) return null;
  return round((1 - weightOfB) * (a ?? 0) + weightOfB * (b ?? 0), 4);
}

/** `outcome` scores a rollout's final answer, by accuracy and format. `reward` mixes that with its video caption's score. */
export function combineScores(
  { format, accuracy, caption }: { format: number; accuracy: number | null; caption: number | null },
  { formatWeight, captionWeight }: Weights,
): { reward: number | null; outcome: number | null } {
  const outcome = weightedMean(accuracy, format, formatWeight);
  return { reward: weightedMean(outcome, caption, captionWeight), outcome };
}
