import { z } from "zod";

export const REVIEW_VERSION = 1;

const hashes = z.array(z.string());

/**
 * A row's fingerprints: hashes that find it again after a rebuild has changed its key. They are stored as `names`. In
 * each list the most specific hash comes first.
 */
const rowFingerprints = z.object({
  /** A matching row has the same content, perhaps under another id. Every decision still applies. */
  content: hashes,
  /** A matching row was built from the same input. Only a rejection still applies. */
  source: hashes,
  /** A matching row may be this one, changed. Only a person can tell. */
  similar: hashes,
});
export type RowFingerprints = z.infer<typeof rowFingerprints>;

/** For each editable field, a hash of the content that an edit of that field depends on. It is stored as `parts`. */
const fieldHashes = z.record(z.string(), z.string());
export type FieldHashes = z.infer<typeof fieldHashes>;

const idAndTime = { id: z.string(), at: z.string() };
const kindAndKey = {
  /** The kind of row. Other kinds are refused, since their decisions would be silently ignored. */
  kind: z.string().regex(/^(?:trace|question|repair)$/),
  /** A hash of the row as it was shown. */
  key: z.string(),
};
const rowFields = {
  ...idAndTime,
  ...kindAndKey,
  row_id: z.string(),
  names: rowFingerprints.optional(),
  /** The ids of earlier decisions that this one replaces, because they lapsed when their row changed. */
  settles: z.array(z.string()).optional(),
  /** An id shared by decisions that were made together, and so are undone together. */
  batch: z.string().optional(),
};

/** One line of the review log: what a person decided about a row in the viewer. */
export const decision = z.discriminatedUnion("action", [
  // `clear` removes a verdict. `discard` only drops the decisions that `settles` lists.
  z.object({ ...rowFields, action: z.enum(["accept", "reject", "clear", "discard"]) }),
  // A null text restores the field's original.
  z.object({
    ...rowFields,
    action: z.literal("edit"),
    edits: z.record(z.string(), z.string().nullable()),
    parts: fieldHashes.optional(),
  }),
  z.object({ ...idAndTime, action: z.literal("undo"), undoes: z.string() }),
  // `link` adds fingerprints to earlier decisions that have only a key.
  z.object({ ...idAndTime, ...kindAndKey, action: z.literal("link"), names: rowFingerprints, parts: fieldHashes }),
]);

export type Decision = z.infer<typeof decision>;
export type RowDecision = Exclude<Decision, { action: "undo" | "link" }>;

type Unstamped<Entry> = Entry extends Decision ? Omit<Entry, "id" | "at"> : never;
export type NewDecision = Unstamped<Decision>;

/** The net result of all decisions on one row. */
export interface RowReview {
  verdict: "accepted" | "rejected" | null;
  /** The edited texts, by field. */
  edits: Record<string, string>;
}

export const UNREVIEWED: RowReview = { verdict: null, edits: {} };

const VERDICTS = { accept: "accepted", reject: "rejected", clear: null } as const;

export function isEdited({ edits }: RowReview): boolean {
  return Object.keys(edits).length > 0;
}

export function isReviewed(review: RowReview): boolean {
  return review.verdict !== null || isEdited(review);
}

/** The decisions that have not been undone, oldest first, with any fingerprints that `link` lines add to them. */
export function activeDecisions(log: readonly Decision[]): RowDecision[] {
  const undone = new Set(log.flatMap((entry) => (entry.action === "undo" ? entry.undoes : [])));
  const links = new Map(log.flatMap((entry) => (entry.action === "link" ? [[entry.key, entry] as const] : [])));
  return log.flatMap((entry) => {
    if (entry.action === "undo" || entry.action === "link" || undone.has(entry.id)) return [];
    const link = entry.names ? undefined : links.get(entry.key);
    return link ? { ...entry, names: link.names, parts: link.parts } : entry;
  });
}

/** Folds decisions into one review for each row key. A row whose decisions cancel out is left out. */
export function reviewsByKey(decisions: readonly RowDecision[]): Map<string, RowReview> {
  const reviews = new Map<string, RowReview>();
  for (const entry of decisions) {
    const review = applyDecision(reviews.get(entry.key) ?? UNREVIEWED, entry);
    if (isReviewed(review)) reviews.set(entry.key, review);
    else reviews.delete(entry.key);
  }
  return reviews;
}

export function applyDecision(review: RowReview, entry: RowDecision): RowReview {
  if (entry.action === "discard") return review;
  if (entry.action !== "edit") return { ...review, verdict: VERDICTS[entry.action] };
  const edits = Object.entries({ ...review.edits, ...entry.edits });
  return { ...review, edits: Object.fromEntries(edits.filter((edit): edit is [string, string] => edit[1] !== null)) };
}
