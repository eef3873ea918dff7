import { RecapkitError } from "../../support/errors.js";
import type { Source } from "../source.js";
import { isEdited, type RowReview } from "./decisions.js";
import { type LapsedRow, lapsedLines, lapsedRowOf } from "./lapsed-rows.js";
import type { ReadOptions, ReviewKind } from "./review-kind.js";
import type { ReviewOptions } from "./review-options.js";
import { followBeside } from "./survey.js";

export interface ReviewSettings extends ReadOptions, ReviewOptions {
  input: string[];
  /** Where rows have a split, the one that the job takes. */
  split?: string;
  onNotice?: (message: string) => void;
}

/** What a review did to a job's rows. */
export interface ReviewCounts {
  accepted: number;
  rejected: number;
  /** Rows that the job took as edited. */
  edited: number;
  /** With `acceptedOnly`: the edited rows that it left out. */
  edited_not_accepted?: number;
  /** Reviewed rows that the input does not have. */
  unmatched: number;
}

/** The filter that leaves a row out, if one does. */
export function reviewSkip(review: RowReview | undefined, acceptedOnly: boolean): string | undefined {
  if (review?.verdict === "rejected") return "rejected_in_review";
  return acceptedOnly && review?.verdict !== "accepted" ? "not_accepted" : undefined;
}

/** The review of a job's input, which counts the rows that it is asked about. */
export class InputReview {
  /** By key, whether the job has a use for the row. */
  private readonly met = new Map<string, boolean>();

  constructor(
    readonly byKey: ReadonlyMap<string, RowReview>,
    private readonly acceptedOnly = false,
  ) {}

  /** Throws while a decision on the job's rows has lapsed. */
  static async beside(sources: readonly Source[], kind: ReviewKind, settings: ReviewSettings): Promise<InputReview> {
    const { byKey, lapses } = await followBeside(sources, kind, settings);
    const own = lapses.filter(({ row }) => row?.split === undefined || row.split === (settings.split ?? row.split));
    requireSettled(own.map(lapsedRowOf), settings.input);
    if (settings.acceptedOnly && ![...byKey.values()].some(({ verdict }) => verdict === "accepted"))
      throw new RecapkitError("bad_option", "--accepted-only: no row has been accepted. To review some: recapkit view");
    return new InputReview(byKey, settings.acceptedOnly);
  }

  get isEmpty(): boolean {
    return this.byKey.size === 0;
  }

  /** A row that is not `isWanted`, as one of another split, is not counted. */
  of(key: string, isWanted = true): RowReview | undefined {
    const review = this.byKey.get(key);
    if (review) this.met.set(key, isWanted || this.met.get(key) === true);
    return review;
  }

  /** Null where nothing was reviewed. */
  counts(): ReviewCounts | null {
    if (this.isEmpty) return null;
    const met = [...this.byKey].flatMap(([key, review]) => (this.met.get(key) ? review : []));
    const edited = met.filter(isEdited).map((review) => reviewSkip(review, this.acceptedOnly));
    return {
      accepted: met.filter(({ verdict }) => verdict === "accepted").length,
      rejected: met.filter(({ verdict }) => verdict === "rejected").length,
      edited: edited.filter((skip) => skip === undefined).length,
      ...(this.acceptedOnly && { edited_not_accepted: edited.filter((skip) => skip === "not_accepted").length }),
      unmatched: this.byKey.size - this.met.size,
    };
  }
}

export function requireSettled(lapsed: readonly LapsedRow[], input: readonly string[]): void {
  if (lapsed.length > 0) throw new RecapkitError("review_lapsed", lapsedLines(lapsed, input));
}
