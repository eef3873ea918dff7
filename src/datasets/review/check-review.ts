import type { Source } from "../source.js";
import { type LapsedRow, lapsedRowOf } from "./lapsed-rows.js";
import type { ReadOptions, ReviewKind } from "./review-kind.js";
import { followBeside } from "./survey.js";

/** Finds the rows of these files whose review decisions have lapsed. Such rows stop an export. */
export async function lapsedBeside(
  sources: readonly Source[],
  kind: ReviewKind,
  options: ReadOptions,
): Promise<LapsedRow[]> {
  return (await followBeside(sources, kind, options)).lapses.map(lapsedRowOf);
}
