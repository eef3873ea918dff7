import { describePlace } from "../../datasets/rows.js";
import type { Fault } from "../../support/errors.js";
import { excerpt } from "../../support/text.js";
import { splitFromWords } from "../annotations/read-annotations.js";
import { type Pair, pairBothWays, pairByKey } from "./pairs.js";
import { type CompareOptions, findSharedPictures } from "./shared-pictures.js";
import { findSharedTimes, type UploadSpan } from "./shared-times.js";
import type { SplitClip } from "./split-clips.js";

export const IN_TWO_SPLITS = "clip_in_two_splits";

/** Two clips "share footage" if they show some of the same video. These are the ways to tell, each with its message. */
const EVIDENCE = {
  id: "has the same video_id",
  times: "shows the same stretch of its video",
  picture: "shows the same footage",
};

export interface SharedFootage {
  clips: Pair<SplitClip>;
  evidence: keyof typeof EVIDENCE;
}

/** Ranks train below validation below test. Of two splits that share footage, the lower one is taken to have the leak. */
export function splitRank(split: string): number {
  const name = splitFromWords(split);
  return name === "train" ? 0 : name === "test" ? 2 : 1;
}

/** Finds pairs of clips that share footage. Each clip of `ours` that shares any is in at least one pair. */
export async function findSharedFootage(
  ours: readonly SplitClip[],
  theirs: readonly SplitClip[],
  options: CompareOptions,
): Promise<SharedFootage[]> {
  const pairs = {
    id: pairByKey(ours, theirs, idKeys),
    times: pairBothWays(ours, theirs, (from, to) => findSharedTimes(sourceVideoSpans(from), sourceVideoSpans(to))),
    picture: await findSharedPictures(ours, theirs, options),
  };
  return (["id", "times", "picture"] as const).flatMap((evidence) =>
    pairs[evidence].map((clips) => ({ clips, evidence })),
  );
}

export function sharedFootageFault(other: SplitClip, evidence: SharedFootage["evidence"]): Fault {
  const where = `${excerpt(other.videoId)}, in ${excerpt(other.split)}, at ${describePlace(other.place)}`;
  return { cause: IN_TWO_SPLITS, message: `It ${EVIDENCE[evidence]} as ${where}.` };
}

function sourceVideoSpans(clips: readonly SplitClip[]): UploadSpan<SplitClip>[] {
  return clips.flatMap((owner) => owner.uploadSpans.map((span) => ({ ...span, owner })));
}

/** Two datasets may use one id for two clips, so an id counts only within its clip folder. */
function idKeys({ videoId, folders }: SplitClip): string[] {
  return (folders.length > 0 ? folders : [""]).map((folder) => `${folder}\0${videoId}`);
}
