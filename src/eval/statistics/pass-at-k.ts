/** Past this, the number of ways to choose half of them no longer fits a double. */
export const MAX_SAMPLES = 1024;

/** The chance that `k` of these samples, drawn without replacement, hold a correct one. */
export function passAtK(samples: number, correct: number, k: number): number {
  let allMiss = 1;
  for (let drawn = 0; drawn < k && allMiss > 0; drawn++) allMiss *= (samples - correct - drawn) / (samples - drawn);
  return 1 - allMiss;
}

export interface Votes {
  correct: number;
  /** How many samples gave each wrong answer. */
  wrong: readonly number[];
  /** Samples with no answer. They are drawn like the rest, and do not vote. */
  silent: number;
}

/** For each `k`, the exact chance that the commonest answer of `k` samples is correct. A tie is broken at random. */
export function majorityAtK({ correct, wrong, silent }: Votes, ks: readonly number[]): number[] {
  const others = wrong.reduce((total, votes) => total + votes, silent);
  const most = Math.max(...ks);
  const correctWays = binomials(correct);
  const wins = ks.map(() => 0);
  for (let lead = 1; lead <= Math.min(correct, most); lead++) {
    const ways = waysToWin(lead, wrong, others, most - lead);
    for (const [at, k] of ks.entries()) wins[at] += correctWays[lead] * (ways[k - lead] ?? 0);
  }
  const allWays = binomials(correct + others);
  return ks.map((k, at) => Math.min(1, wins[at] / allWays[k]));
}

/** By the number of other samples drawn: the ways in which no answer passes `lead` votes, each over its tie's size. */
function waysToWin(lead: number, wrong: readonly number[], others: number, mostDrawn: number): number[] {
  const rivals = wrong.filter((votes) => votes >= lead);
  const harmless = rivals.reduce((rest, votes) => rest - votes, others);
  // byTies[t][n] counts the draws of n rival votes in which t rivals reach the lead.
  let byTies: number[][] = [[1]];
  for (const votes of rivals) {
    const ways = binomials(votes).slice(0, lead + 1);
    const next: number[][] = Array.from({ length: byTies.length + 1 }, () => []);
    for (const [ties, counts] of byTies.entries()) {
      counts.forEach((count, drawn) => {
        for (let more = 0; more <= Math.min(lead, mostDrawn - drawn); more++) {
          const row = next[more === lead ? ties + 1 : ties];
          row[drawn + more] = (row[drawn + more] ?? 0) + count * ways[more];
        }
      });
    }
    byTies = next;
  }
  const harmlessWays = binomials(harmless);
  const wins = new Array<number>(mostDrawn + 1).fill(0);
  for (const [ties, counts] of byTies.entries()) {
    counts.forEach((count, drawn) => {
      for (let more = 0; more <= Math.min(harmless, mostDrawn - drawn); more++)
        wins[drawn + more] += (count / (ties + 1)) * harmlessWays[more];
    });
  }
  return wins;
}

/** Row `n` of Pascal's triangle. */
function binomials(n: number): number[] {
  const row = [1];
  for (let r = 1; r <= n; r++) row.push((row[r - 1] / r) * (n - r + 1));
  return row;
}
