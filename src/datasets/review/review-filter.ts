import { RecapkitError } from "../../support/errors.js";
import type { Source } from "../source.js";
import { isEdited, type RowReview } from "./decisions.js";
import { matchReviewLogs } from "./find-reviewed-rows.js";
import { formatLapsedRows, type LapsedRow, toLapsedRow } from "./lapsed-rows.js";
import type { ReadOptions, ReviewKind } from "./review-kind.js";
import type { ReviewOptions } from "./review-options.js";

interface ReviewSettings extends ReadOptions, ReviewOptions {
  input: string[];
  /** The split that the job reads, if rows have one. */
  split?: string;
  onNotice?: (message: string) => void;
}

/** How review decisions affected a job's rows. */
export interface ReviewCounts {
  accepted: number;
  rejected: number;
  /** Rows that the job used in their edited form. */
  edited: number;
  /** With `acceptedOnly`: edited rows that were left out because they were never accepted. */
  edited_not_accepted?: number;
  /** Reviewed rows that the input does not have. */
  unmatched: number;
}

/** The reason to skip a row because of its review, or undefined if the row is kept. */
export function reviewSkipReason(review: RowReview | undefined, acceptedOnly: boolean): string | undefined {
  if (review?.verdict === "rejected") return "rejected_in_review";
  return acceptedOnly && review?.verdict !== "accepted" ? "not_accepted" : undefined;
}

/** The review decisions on a job's input. It counts the rows that are looked up, for the job's report. */
export class InputReview {
  /** The keys of the reviewed rows that were looked up, and whether the job uses each. */
  private readonly seen = new Map<string, boolean>();

  constructor(
    readonly byKey: ReadonlyMap<string, RowReview>,
    private readonly acceptedOnly = false,
  ) {}

  /** Loads the reviews of these files. It throws if a decision has lapsed, which means that its row changed or went. */
  static async load(sources: readonly Source[], kind: ReviewKind, settings: ReviewSettings): Promise<InputReview> {
    const { input, split, acceptedOnly } = settings;
    const { byKey, lapses } = await matchReviewLogs(sources, kind, settings);
    const relevant = lapses.filter(({ row }) => row?.split === undefined || row.split === (split ?? row.split));
    requireSettled(relevant.map(toLapsedRow), input);
    if (acceptedOnly && ![...byKey.values()].some(({ verdict }) => verdict === "accepted"))
      throw new RecapkitError("bad_option", "--accepted-only: no row has been accepted. To review some: recapkit view");
    return new InputReview(byKey, acceptedOnly);
  }

  get isEmpty(): boolean {
    return this.byKey.size === 0;
  }

  /** Returns a row's review. A row that is not `isWanted`, such as one of another split, is not counted. */
  lookUp(key: string, isWanted = true): RowReview | undefined {
    const review = this.byKey.get(key);
    if (review) this.seen.set(key, isWanted || this.seen.get(key) === true);
    return review;
  }

  /** Returns null if nothing was reviewed. */
  counts(): ReviewCounts | null {
    if (this.isEmpty) return null;
    const seen = [...this.byKey].flatMap(([key, review]) => (this.seen.get(key) ? review : []));
    const edited = seen.filter(isEdited).map((review) => reviewSkipReason(review, this.acceptedOnly));
    return {
      accepted: seen.filter(({ verdict }) => verdict === "accepted").length,
      rejected: seen.filter(({ verdict }) => verdict === "rejected").length,
      edited: edited.filter((skip) => skip === undefined).length,
      ...(this.acceptedOnly && { edited_not_accepted: edited.filter((skip) => skip === "not_accepted").length }),
      unmatched: this.byKey.size - this.seen.size,
    };
  }
}

export function requireSettled(lapsed: readonly LapsedRow[], input: readonly string[]): void {
  if (lapsed.length > 0) throw new RecapkitError("review_lapsed", formatLapsedRows(lapsed, input));
}
