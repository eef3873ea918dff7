import { z } from "zod";

export const REVIEW_VERSION = 1;

const subject = {
  /** What is decided on. A decision on anything else would be passed over in silence. */
  kind: z.string().regex(/^(?:trace|question|repair)$/),
  /** A hash of the row as it was shown, so that a decision follows its row and lapses if the row changes. */
  key: z.string(),
  /** For people who read the file. */
  row_id: z.string(),
};
const stamp = { id: z.string(), at: z.string() };

export const decision = z.discriminatedUnion("action", [
  z.object({ ...stamp, ...subject, action: z.enum(["accept", "reject", "clear"]) }),
  // A null text puts the original back.
  z.object({ ...stamp, ...subject, action: z.literal("edit"), edits: z.record(z.string(), z.string().nullable()) }),
  z.object({ ...stamp, action: z.literal("undo"), undoes: z.string() }),
]);

export type Decision = z.infer<typeof decision>;
export type RowDecision = Exclude<Decision, { action: "undo" }>;

/** What the decisions on one row come to. */
export interface RowReview {
  verdict: "accepted" | "rejected" | null;
  /** New texts by field. */
  edits: Record<string, string>;
}

export const UNREVIEWED: RowReview = { verdict: null, edits: {} };

const VERDICTS = { accept: "accepted", reject: "rejected", clear: null } as const;

/** The decisions that have not been undone, oldest first. */
export function standing(log: readonly Decision[]): RowDecision[] {
  const undone = new Set(log.flatMap((entry) => (entry.action === "undo" ? entry.undoes : [])));
  return log.filter((entry): entry is RowDecision => entry.action !== "undo" && !undone.has(entry.id));
}

/** By key. A row whose decisions cancel out is absent. */
export function reviewsOf(log: readonly Decision[], kind: string): Map<string, RowReview> {
  const reviews = new Map<string, RowReview>();
  for (const entry of standing(log)) {
    if (entry.kind !== kind) continue;
    const review = after(reviews.get(entry.key) ?? UNREVIEWED, entry);
    if (review.verdict === null && Object.keys(review.edits).length === 0) reviews.delete(entry.key);
    else reviews.set(entry.key, review);
  }
  return reviews;
}

function after(review: RowReview, entry: RowDecision): RowReview {
  if (entry.action !== "edit") return { ...review, verdict: VERDICTS[entry.action] };
  const edits = Object.entries({ ...review.edits, ...entry.edits });
  return { ...review, edits: Object.fromEntries(edits.filter((edit): edit is [string, string] => edit[1] !== null)) };
}
