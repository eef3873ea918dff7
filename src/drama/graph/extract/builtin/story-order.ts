import type { Clause } from "./clauses.js";

/** Puts a sentence's clauses in the order of events: "Y after X" and "Before Y, X" are both X and then Y. */
export function inStoryOrder<Told extends { clause: Clause }>(told: readonly Told[]): Told[] {
  const runs: Told[][] = [];
  for (const item of told) {
    const run = runs.at(-1);
    if (run && run[0].clause.link === item.clause.link) run.push(item);
    else runs.push([item]);
  }
  for (let at = 1; at < runs.length; at++) {
    const [first, second] = [runs[at - 1], runs[at]];
    const [earlier, later] = [first[0].clause, second[0].clause];
    if (earlier.link === "before" && earlier.isFronted) [runs[at - 1], runs[at]] = [second, first];
    else if (later.link === "after" && !later.isFronted) {
      // "After" reaches back over one clause only.
      runs[at] = [...second, ...first.splice(-1)];
    } else continue;
    at++;
  }
  return runs.flat();
}
