import { isEdited, type RowReview } from "../../datasets/review/decisions.js";
import { matchReviewLogs } from "../../datasets/review/find-reviewed-rows.js";
import { toLapsedRow } from "../../datasets/review/lapsed-rows.js";
import { requireSettled } from "../../datasets/review/review-filter.js";
import type { Row } from "../../datasets/rows.js";
import type { Source } from "../../datasets/source.js";
import { QUESTION_REVIEW, questionKey } from "../annotations/review.js";
import type { DramaEvalSettings } from "./options.js";

/** The review decisions that apply to an evaluation's annotations. */
export interface EvalReview {
  of(row: Row): RowReview | undefined;
  /**
   * Throws if an edit or a rejection has lapsed in this split, or in any split if none is given. A lapsed acceptance
   * changes no score, and is ignored.
   */
  requireSettled(split: string | undefined): void;
}

export async function reviewForEval(sources: readonly Source[], settings: DramaEvalSettings): Promise<EvalReview> {
  const { byKey, lapses } = await matchReviewLogs(sources, QUESTION_REVIEW, settings);
  const relevant = lapses.filter(({ review }) => isEdited(review) || review.verdict === "rejected");
  return {
    of: (row) => (byKey.size > 0 ? byKey.get(questionKey(row)) : undefined),
    requireSettled(split) {
      const inSplit = relevant.filter(({ row }) => !row || row.split === (split ?? row.split));
      requireSettled(inSplit.map(toLapsedRow), settings.input);
    },
  };
}
