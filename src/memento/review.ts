import { createHash } from "node:crypto";
import type { RowReview } from "../datasets/review/decisions.js";
import type { InputReview } from "../datasets/review/review-filter.js";
import type { Row } from "../datasets/rows.js";
import { RowError } from "../support/errors.js";
import { excerpt } from "../support/text.js";
import { findDelimiter } from "./format.js";
import { type MementoRow, readMemento } from "./read-memento.js";

/** The `kind` of a decision on a memento row. Its edits are named `memento_1` and so on. */
export const TRACE = "trace";

/** The same in every config and format of a dataset, and another once the row says anything else. Stored. */
export function traceKey({ problem, blocks, answer }: MementoRow): string {
  const hash = createHash("sha256").update(problem.trim()).update("\0").update(answer.trim());
  for (const { text, summary } of blocks) hash.update("\0").update(text.trim()).update("\0").update(summary);
  return hash.digest("hex").slice(0, 24);
}

export function reviewOfTrace(review: InputReview, row: Row): RowReview | undefined {
  if (review.isEmpty) return undefined;
  try {
    return review.of(traceKey(readMemento(row)));
  } catch {
    // A row that cannot be read was never reviewed, and its fault is reported where it is used.
    return undefined;
  }
}

/** An edited memento loses its judge's score, which was for another text. */
export function withEditedMementos(memento: MementoRow, edits: RowReview["edits"]): MementoRow {
  const [blocks, scores] = [[...memento.blocks], [...memento.scores]];
  for (const [field, text] of Object.entries(edits)) {
    const at = Number(/^memento_(\d+)$/.exec(field)?.[1]) - 1;
    if (!blocks[at]) throw new RowError("bad_edit", `It has no "${excerpt(field)}" to edit.`);
    if (text.trim() === "") throw new RowError("bad_edit", "A memento cannot be empty. To drop the trace, reject it.");
    const delimiter = findDelimiter(text);
    if (delimiter) throw new RowError("bad_edit", `A memento cannot hold ${delimiter}.`);
    blocks[at] = { text: blocks[at].text, summary: text.trim() };
    scores[at] = undefined;
  }
  return { ...memento, blocks, scores };
}
