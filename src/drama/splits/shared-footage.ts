import { describePlace } from "../../datasets/rows.js";
import type { Fault } from "../../support/errors.js";
import { excerpt } from "../../support/text.js";
import { splitNamed } from "../annotations/read-annotations.js";
import { type Pair, pairBothWays, pairByKey } from "./pairs.js";
import { type Comparing, sharedPictures } from "./shared-pictures.js";
import { type Stretch, sharedTimes } from "./shared-times.js";
import type { SplitClip } from "./split-clips.js";

export const IN_TWO_SPLITS = "clip_in_two_splits";

const SIGNS = {
  id: "has the same video_id",
  times: "shows the same stretch of its video",
  picture: "shows the same footage",
};

export interface Shared {
  clips: Pair<SplitClip>;
  sign: keyof typeof SIGNS;
}

/** Footage belongs to the split of the highest rank that has it. */
export function rankOf(split: string): number {
  const name = splitNamed(split);
  return name === "train" ? 0 : name === "test" ? 2 : 1;
}

/** Pairs of one of `these` and one of `others` that share footage. Each of `these` that shares any is in a pair. */
export async function sharedFootage(
  these: readonly SplitClip[],
  others: readonly SplitClip[],
  options: Comparing,
): Promise<Shared[]> {
  const pairs = {
    id: pairByKey(these, others, idKeys),
    times: pairBothWays(these, others, (from, to) => sharedTimes(stretchesOf(from), stretchesOf(to))),
    picture: await sharedPictures(these, others, options),
  };
  return (["id", "times", "picture"] as const).flatMap((sign) => pairs[sign].map((clips) => ({ clips, sign })));
}

export function sharedFault(other: SplitClip, sign: Shared["sign"]): Fault {
  const where = `${excerpt(other.videoId)}, in ${excerpt(other.split)}, at ${describePlace(other.place)}`;
  return { cause: IN_TWO_SPLITS, message: `It ${SIGNS[sign]} as ${where}.` };
}

function stretchesOf(clips: readonly SplitClip[]): Stretch<SplitClip>[] {
  return clips.flatMap((owner) => owner.stretches.map((stretch) => ({ ...stretch, owner })));
}

/** Two datasets may use one id for two clips, so an id counts only within its clip folder. */
function idKeys({ videoId, folders }: SplitClip): string[] {
  return (folders.length > 0 ? folders : [""]).map((folder) => `${folder}\0${videoId}`);
}
