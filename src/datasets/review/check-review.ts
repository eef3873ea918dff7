import type { Source } from "../source.js";
import { matchReviewLogs } from "./find-reviewed-rows.js";
import { type LapsedRow, toLapsedRow } from "./lapsed-rows.js";
import type { ReadOptions, ReviewKind } from "./review-kind.js";

/** Finds the rows of these files whose review decisions have lapsed. Such rows stop an export. */
export async function findLapsedRows(
  sources: readonly Source[],
  kind: ReviewKind,
  options: ReadOptions,
): Promise<LapsedRow[]> {
  return (await matchReviewLogs(sources, kind, options)).lapses.map(toLapsedRow);
}
