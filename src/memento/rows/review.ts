import { createHash } from "node:crypto";
import { readRows } from "../../datasets/read-rows.js";
import type { RowReview } from "../../datasets/review/decisions.js";
import type { InputReview } from "../../datasets/review/review-filter.js";
import {
  type ReviewKind,
  type RowIdentity,
  stripWhitespace,
  toFingerprint,
} from "../../datasets/review/review-kind.js";
import { firstField, type Row } from "../../datasets/rows.js";
import { RowError } from "../../support/errors.js";
import { excerpt } from "../../support/text.js";
import { findDelimiter } from "../format.js";
import { FIELDS, KNOWN_FIELDS } from "../traces/fields.js";
import { readRowId, scalarText } from "../traces/read-traces.js";
import { type MementoRow, readMemento } from "./read-memento.js";

/** Ties a person's review decisions to dataset rows. Editable fields, `memento_1` and so on, are block summaries. */
export const TRACE_REVIEW: ReviewKind = {
  name: "trace",
  identify(row) {
    const memento = tryReadMemento(row);
    return memento && traceIdentity(row, memento);
  },
  hashFields: (row) =>
    Object.fromEntries(
      readMemento(row).blocks.map(({ text }, at) => [`memento_${at + 1}`, toFingerprint(stripWhitespace(text))]),
    ),
  async *read(sources, { encoding, signal }) {
    let ordinal = 0;
    for await (const input of readRows(sources, { encoding, signal, expected: KNOWN_FIELDS }))
      yield { ...input, id: readRowId(input, ++ordinal) };
  },
};

/**
 * Fingerprints a row, so that review decisions can find it again. `key` covers its exact content, `source` its trace
 * with any blocks and mementos, and `similar` only parts of that trace.
 */
export function traceIdentity(row: Row, memento: MementoRow): RowIdentity {
  const [problem, answer] = [memento.problem, memento.answer].map(stripWhitespace);
  const thinking = toFingerprint("thinking", stripWhitespace(memento.blocks.map(({ text }) => text).join("")));
  const id = scalarText(firstField(row, FIELDS.id)?.value) ?? undefined;
  // An id such as `row-12` was made up by a build, and does not identify the trace.
  const ownId = id && /^row-\d/.test(id) ? undefined : id;
  const similar = [
    toFingerprint(problem, thinking),
    thinking,
    ...(ownId ? [toFingerprint("problem", problem, ownId)] : []),
  ];
  return {
    key: traceKey(memento),
    ownId,
    names: { content: [], source: [toFingerprint(problem, thinking, answer)], similar },
  };
}

/** A hash of the row's content, equal in every config and format of a dataset. Review decisions are stored under it. */
function traceKey({ problem, blocks, answer }: MementoRow): string {
  const hash = createHash("sha256").update(problem.trim()).update("\0").update(answer.trim());
  for (const { text, summary } of blocks) hash.update("\0").update(text.trim()).update("\0").update(summary);
  return hash.digest("hex").slice(0, 24);
}

export function findTraceReview(review: InputReview, row: Row): RowReview | undefined {
  const memento = review.isEmpty ? undefined : tryReadMemento(row);
  return memento && review.lookUp(traceKey(memento));
}

function tryReadMemento(row: Row): MementoRow | undefined {
  try {
    return readMemento(row);
  } catch {
    // A row that cannot be read was never reviewed, and its fault is reported where it is used.
    return undefined;
  }
}

/** Applies a reviewer's edits. An edited memento loses its judge score, which was for the old text. */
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
