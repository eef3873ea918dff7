import type { Tally } from "../../support/numbers.js";
import { plural } from "../../support/text.js";

/** A note is a warning about a valid row. Each text completes the phrase "3 rows with". */
const NOTE_TEXTS: Record<string, string> = {
  no_problem: "no problem",
  no_answer: "no answer after the thinking",
  multi_turn: "several turns, of which the earlier ones became the problem",
  system_dropped: "a system turn, which is left out",
  difficulty_dropped: "a difficulty that is not a whole number, written as null",
  memento_longer_than_block: "a memento longer than its block",
  duplicate: "the problem and reasoning of an earlier row",
};

/** Lists the notes whose condition is true. */
export function listNotes(conditions: Record<string, boolean>): string[] {
  return Object.keys(conditions).filter((note) => conditions[note]);
}

/** A sentence for each note, such as "3 rows with no problem." */
export function describeNotes(notes: Tally): string[] {
  return Object.entries(notes).map(([note, rows]) => `${plural(rows, "row")} with ${NOTE_TEXTS[note]}.`);
}
