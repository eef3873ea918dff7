import { round } from "../../support/numbers.js";

export interface Weights {
  formatWeight: number;
  captionWeight: number;
}

/** A part of no weight is not needed, so it may be null. */
function mix(a: number | null, b: number | null, weightOfB: number): number | null {
  if ((a === null && weightOfB < 1) || (b === null && weightOfB > 0)) return null;
  return round((1 - weightOfB) * (a ?? 0) + weightOfB * (b ?? 0), 4);
}

export function combine(
  { format, accuracy, caption }: { format: number; accuracy: number | null; caption: number | null },
  { formatWeight, captionWeight }: Weights,
): { reward: number | null; outcome: number | null } {
  const outcome = mix(accuracy, format, formatWeight);
  return { reward: mix(outcome, caption, captionWeight), outcome };
}
