import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { matchReviewLogs } from "../datasets/review/find-reviewed-rows.js";
import { InputReview } from "../datasets/review/review-filter.js";
import type { ReviewKind } from "../datasets/review/review-kind.js";
import type { Source } from "../datasets/source.js";
import type { TrainSettings } from "./options.js";
import { hasTrained, workFolderOf } from "./train-folder.js";

const pinnedReviewFile = (out: string): string => join(workFolderOf(out), "review.json");

/**
 * Returns a reviewer's verdicts and edits on the rows. A resumed run uses those that it began with (saved by `pinReview`),
 * because newer ones would change its rows and stop it from resuming.
 */
export async function reviewForTraining(
  sources: readonly Source[],
  kind: ReviewKind,
  settings: TrainSettings,
): Promise<InputReview> {
  const { out, overwrite, dryRun, acceptedOnly, onNotice } = settings;
  if (out === undefined || overwrite || dryRun || !hasTrained(out) || !existsSync(pinnedReviewFile(out)))
    return InputReview.load(sources, kind, settings);
  const latest = await matchReviewLogs(sources, kind, settings);
  const pinned = new InputReview(new Map(JSON.parse(readFileSync(pinnedReviewFile(out), "utf8"))), acceptedOnly);
  if (!isDeepStrictEqual(pinned.byKey, latest.byKey))
    onNotice?.(
      "Warning: review decisions made since this training began are not applied. --overwrite starts again with them.",
    );
  return pinned;
}

export function pinReview(out: string, review: InputReview): void {
  writeFileSync(pinnedReviewFile(out), JSON.stringify([...review.byKey]));
}
