import { z } from "zod";
import { RecapkitError } from "../../support/errors.js";
import type { Source } from "../source.js";
import { type RowReview, reviewsOf } from "./decisions.js";
import { decisionsBeside } from "./review-file.js";

export interface ReviewOptions {
  /** Keep only the rows that were accepted in `recapkit view`. Rejected ones are always left out, and edits applied. */
  acceptedOnly?: boolean;
}

export const reviewOptions = { acceptedOnly: z.boolean().default(false) };

/** What a review did to a job's rows. `unmatched` are reviewed rows that its input does not have. */
export interface ReviewCounts {
  accepted: number;
  rejected: number;
  edited: number;
  unmatched: number;
}

/** The filter that leaves a row out, if one does. */
export function reviewSkip(review: RowReview | undefined, acceptedOnly: boolean): string | undefined {
  if (review?.verdict === "rejected") return "rejected_in_review";
  return acceptedOnly && review?.verdict !== "accepted" ? "not_accepted" : undefined;
}

/** The review of a job's input, which counts the rows that it is asked about. */
export class InputReview {
  private readonly met = new Set<string>();

  constructor(readonly byKey: ReadonlyMap<string, RowReview>) {}

  static async beside(sources: readonly Source[], kind: string, acceptedOnly = false): Promise<InputReview> {
    const byKey = reviewsOf(await decisionsBeside(sources), kind);
    if (acceptedOnly && ![...byKey.values()].some(({ verdict }) => verdict === "accepted"))
      throw new RecapkitError("bad_option", "--accepted-only: no row has been accepted. To review some: recapkit view");
    return new InputReview(byKey);
  }

  get isEmpty(): boolean {
    return this.byKey.size === 0;
  }

  of(key: string): RowReview | undefined {
    const review = this.byKey.get(key);
    if (review) this.met.add(key);
    return review;
  }

  /** Null where nothing was reviewed. */
  counts(): ReviewCounts | null {
    if (this.isEmpty) return null;
    const met = [...this.byKey].flatMap(([key, review]) => (this.met.has(key) ? review : []));
    return {
      accepted: met.filter(({ verdict }) => verdict === "accepted").length,
      rejected: met.filter(({ verdict }) => verdict === "rejected").length,
      edited: met.filter(({ edits }) => Object.keys(edits).length > 0).length,
      unmatched: this.byKey.size - met.length,
    };
  }
}
