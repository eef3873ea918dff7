import { sum } from "../../support/numbers.js";

/** With more samples, the binomial coefficients overflow a double. */
export const MAX_SAMPLES = 1024;

/** The chance that `k` of the samples, drawn without replacement, include a correct one. */
export function passAtK(samples: number, correct: number, k: number): number {
  let allMiss = 1;
  for (let drawn = 0; drawn < k && allMiss > 0; drawn++) allMiss *= (samples - correct - drawn) / (samples - drawn);
  return 1 - allMiss;
}

export interface Votes {
  correct: number;
  /** How many samples gave each wrong answer. */
  wrong: readonly number[];
  /** Samples with no answer. They can be drawn, but cast no vote. */
  abstaining: number;
}

/** For each `k`, the exact chance that the commonest answer of `k` samples is correct. A tie is broken at random. */
export function majorityAtK({ correct, wrong, abstaining }: Votes, ks: readonly number[]): number[] {
  const others = sum(wrong) + abstaining;
  const maxK = Math.max(...ks);
  const correctWays = binomials(correct);
  const wins = ks.map(() => 0);
  // `lead` is the number of correct samples drawn. Only wrong answers with at least that many votes can tie or win.
  for (let lead = 1; lead <= Math.min(correct, maxK); lead++) {
    const rivals = wrong.filter((votes) => votes >= lead);
    const rivalWays = waysToWin(lead, rivals, maxK - lead);
    const otherWays = binomials(others - sum(rivals));
    for (const [at, k] of ks.entries())
      for (let drawn = 0; drawn <= Math.min(k - lead, rivalWays.length - 1); drawn++)
        wins[at] += correctWays[lead] * (rivalWays[drawn] * (otherWays[k - lead - drawn] ?? 0));
  }
  const allWays = binomials(correct + others);
  return ks.map((k, at) => Math.min(1, wins[at] / allWays[k]));
}

/**
 * Counts the draws from the wrong answers (`rivals`) in which none gets more than the correct one's `lead` votes,
 * indexed by the number of samples drawn. A draw with ties is weighted by the chance of winning the tie-break.
 */
function waysToWin(lead: number, rivals: readonly number[], maxDrawn: number): Float64Array {
  // byTies[t][n] counts the draws in which t rivals have exactly `lead` votes, and the others have n votes in all.
  let byTies = [Float64Array.of(1)];
  for (const [seen, votes] of rivals.entries()) {
    const ways = binomials(votes);
    const next = Array.from({ length: seen + 2 }, (_, ties) => new Float64Array((seen + 1 - ties) * (lead - 1) + 1));
    for (const [ties, counts] of byTies.entries()) {
      const [same, more] = [next[ties], next[ties + 1]];
      for (let drawn = 0; drawn < counts.length && ties * lead + drawn <= maxDrawn; drawn++) {
        for (let own = 0; own < lead; own++) same[drawn + own] += counts[drawn] * ways[own];
        more[drawn] += counts[drawn] * ways[lead];
      }
    }
    byTies = next;
  }
  const wins = new Float64Array(rivals.length * lead + 1);
  for (const [ties, counts] of byTies.entries())
    for (const [drawn, count] of counts.entries()) wins[ties * lead + drawn] += count / (ties + 1);
  return wins;
}

/** Row `n` of Pascal's triangle. */
function binomials(n: number): number[] {
  const row = [1];
  for (let r = 1; r <= n; r++) row.push((row[r - 1] / r) * (n - r + 1));
  return row;
}
