import { isEdited, type RowReview } from "../../datasets/review/decisions.js";
import { lapsedRowOf } from "../../datasets/review/lapsed-rows.js";
import { requireSettled } from "../../datasets/review/review-filter.js";
import { followBeside } from "../../datasets/review/survey.js";
import type { Row } from "../../datasets/rows.js";
import type { Source } from "../../datasets/source.js";
import { QUESTION, questionKey } from "../annotations/review.js";
import type { DramaEvalSettings } from "./options.js";

export interface EvalReview {
  of(row: Row): RowReview | undefined;
  /** Throws while an edit or a rejection has lapsed in this split, or with none, in any. An acceptance changes no score. */
  requireSettled(split: string | undefined): void;
}

export async function reviewForEval(sources: readonly Source[], settings: DramaEvalSettings): Promise<EvalReview> {
  const { byKey, lapses } = await followBeside(sources, QUESTION, settings);
  const bearing = lapses.filter(({ review }) => isEdited(review) || review.verdict === "rejected");
  return {
    of: (row) => (byKey.size > 0 ? byKey.get(questionKey(row)) : undefined),
    requireSettled(split) {
      const own = bearing.filter(({ row }) => !row || row.split === (split ?? row.split));
      requireSettled(own.map(lapsedRowOf), settings.input);
    },
  };
}
