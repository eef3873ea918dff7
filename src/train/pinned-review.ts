import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { InputReview } from "../datasets/review/review-filter.js";
import type { Source } from "../datasets/source.js";
import type { TrainSettings } from "./options.js";
import { hasTrained, workFolderOf } from "./train-folder.js";

const pinOf = (out: string): string => join(workFolderOf(out), "review.json");

/** A run keeps the review that it began with, since other rows would keep it from resuming. */
export async function reviewForTraining(
  sources: readonly Source[],
  kind: string,
  { out, overwrite, dryRun, acceptedOnly, onNotice }: TrainSettings,
): Promise<InputReview> {
  if (out === undefined || overwrite || dryRun || !hasTrained(out) || !existsSync(pinOf(out)))
    return InputReview.beside(sources, kind, acceptedOnly);
  const latest = await InputReview.beside(sources, kind);
  const pinned = new InputReview(new Map(JSON.parse(readFileSync(pinOf(out), "utf8"))));
  if (!isDeepStrictEqual(pinned.byKey, latest.byKey))
    onNotice?.(
      "Warning: review decisions made since this training began are not applied. --overwrite starts again with them.",
    );
  return pinned;
}

export function pinReview(out: string, review: InputReview): void {
  writeFileSync(pinOf(out), JSON.stringify([...review.byKey]));
}
