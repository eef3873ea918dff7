import { type FieldHashes, isEdited, type NewDecision, type RowFingerprints } from "./decisions.js";
import type { Lapse } from "./match-decisions.js";

/** How a person can settle (resolve) review decisions that have lapsed because their row changed. */
export const CHOICES = ["keep", "reject", "discard"] as const;
export type Choice = (typeof CHOICES)[number];

export const CHOICE_HELP: Record<Choice, string> = {
  keep: "carry the decisions over to the rows as they are now; an edit only where it still fits",
  reject: "leave the changed rows out",
  discard: "forget the decisions, and take the rows as unreviewed",
};

/** A row as a decision records it: `key` hashes it exactly, `names` loosely, and `parts` by each editable field. */
export interface IdentifiedRow {
  id: string;
  key: string;
  names: RowFingerprints;
  parts: FieldHashes;
}

/**
 * Returns the new decisions that settle a lapse as chosen, or none if that choice is not possible. A row that is gone
 * can only be discarded, and an edit can be kept only if the content that it depends on is unchanged.
 */
export function settleLapse({ row, decisions, review, parts }: Lapse<IdentifiedRow>, choice: Choice): NewDecision[] {
  const [last] = decisions.slice(-1);
  const { key, names } = row ?? last;
  const settles = decisions.map(({ id }) => id);
  const common = { kind: last.kind, row_id: row?.id ?? last.row_id, key, names, settles };
  if (choice === "discard") return [{ ...common, action: "discard" }];
  if (!row) return [];
  if (choice === "reject" || review.verdict === "rejected") return [{ ...common, action: "reject" }];

  const edits: Record<string, string> = {};
  for (const [field, text] of Object.entries(review.edits)) {
    const currentField = [field, ...Object.keys(row.parts)].find((name) => row.parts[name] === parts[field]);
    if (currentField === undefined) return [];
    edits[currentField] = text;
  }
  const lines: NewDecision[] = isEdited(review)
    ? [{ ...common, action: "edit", edits, parts: editedFieldHashes(edits, row.parts) }]
    : [];
  return review.verdict === "accepted" ? [...lines, { ...common, action: "accept" }] : lines;
}

/** Picks the hashes of the edited fields, which are the only ones stored. */
export function editedFieldHashes(edits: Record<string, unknown>, parts: FieldHashes): FieldHashes {
  return Object.fromEntries(Object.entries(parts).filter(([field]) => Object.hasOwn(edits, field)));
}
