import type { Source } from "../source.js";
import { matchReviewLogs } from "./find-reviewed-rows.js";
import { type LapsedRow, toLapsedRow } from "./lapsed-rows.js";
import type { ReadOptions, ReviewKind } from "./review-kind.js";

/** Finds the rows whose review has lapsed: they changed or went after a person decided on them. They stop an export. */
export async function findLapsedRows(
  sources: readonly Source[],
  kind: ReviewKind,
  options: ReadOptions,
): Promise<LapsedRow[]> {
  return (await matchReviewLogs(sources, kind, options)).lapses.map(toLapsedRow);
}
