import type { Clause } from "./clauses.js";

/** Sorts a sentence's clauses chronologically: "Y after X" and "Before Y, X" both give X and then Y. */
export function inStoryOrder<Item extends { clause: Clause }>(items: readonly Item[]): Item[] {
  // A run is consecutive clauses with the same `link` word: "before", "after" or none. A fronted one opens its sentence.
  const runs: Item[][] = [];
  for (const item of items) {
    const run = runs.at(-1);
    if (run && run[0].clause.link === item.clause.link) run.push(item);
    else runs.push([item]);
  }
  for (let at = 1; at < runs.length; at++) {
    const [first, second] = [runs[at - 1], runs[at]];
    const [earlier, later] = [first[0].clause, second[0].clause];
    if (earlier.link === "before" && earlier.isFronted) [runs[at - 1], runs[at]] = [second, first];
    else if (later.link === "after" && !later.isFronted) {
      // "After" applies only to the one clause before it.
      runs[at] = [...second, ...first.splice(-1)];
    } else continue;
    at++;
  }
  return runs.flat();
}
