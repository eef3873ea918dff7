import type { Fault } from "../../support/errors.js";
import { findSharedFootage, sharedFootageFault, splitRank } from "../splits/shared-footage.js";
import type { CompareOptions } from "../splits/shared-pictures.js";
import type { SplitClip } from "../splits/split-clips.js";

/** Finds video content that is in two splits. The fault goes to the held-out clip if `isChecked`, else to the other. */
export async function checkSplits(
  clips: readonly SplitClip[],
  isChecked: (clip: SplitClip) => boolean,
  options: CompareOptions,
): Promise<Map<SplitClip, Fault>> {
  const splits = [...new Set(clips.map(({ split }) => split))].sort((a, b) => splitRank(a) - splitRank(b));
  const numbers = new Map(splits.map((split, number) => [split, number]));
  const numberOf = ({ split }: SplitClip): number => numbers.get(split) as number;
  const faults = new Map<SplitClip, Fault>();
  // Any two split numbers differ in some bit, so one round for each bit compares every pair of splits.
  for (let bit = 1; bit < splits.length; bit *= 2) {
    const [ours, theirs] = [0, bit].map((side) => clips.filter((clip) => (numberOf(clip) & bit) === side));
    for (const { clips: pair, evidence } of await findSharedFootage(ours, theirs, options)) {
      const [higher, lower] = pair.sort((a, b) => numberOf(b) - numberOf(a));
      const [clip, other] = isChecked(higher) ? [higher, lower] : [lower, higher];
      if (isChecked(clip) && !faults.has(clip)) faults.set(clip, sharedFootageFault(other, evidence));
    }
  }
  return faults;
}

/** How many uploads (source videos) have clips in more than one split. */
export function countSharedUploads(clips: readonly SplitClip[]): number {
  const splitsByUpload = new Map<string, Set<string>>();
  for (const { split, uploadSpans } of clips) {
    const upload = uploadSpans.at(0)?.upload;
    if (upload !== undefined) splitsByUpload.set(upload, (splitsByUpload.get(upload) ?? new Set()).add(split));
  }
  return [...splitsByUpload.values()].filter((splits) => splits.size > 1).length;
}
