import { round } from "../../../support/numbers.js";
import type { Clip } from "../../annotations/clip.js";
import type { Finding } from "./finding.js";

/** Another clip of the same original video. It was found `offset` seconds later in the candidate, a possible re-upload. */
export interface Sibling {
  clip: Clip;
  offset: number;
}

const OFFSET_TOLERANCE = 0.5;
const LENGTH_TOLERANCE = 1;
/** Siblings that all agree raise the confidence of a clip that is within this many seconds of them. */
const NEAR_SECONDS = 60;

/**
 * Places a clip that has no fingerprint at the same offset as its nearest sibling. An edit between the two, such as an
 * advertisement, would break that. So the finding is sure only if the offsets on both sides of the clip agree.
 */
export function placeBySiblings(
  clip: Clip,
  siblings: readonly Sibling[],
  seconds: { original: number | null; candidate: number },
): Finding | undefined {
  const gapTo = ({ clip: other }: Sibling): number => Math.max(0, other.start - clip.end, clip.start - other.end);
  const nearestFirst = siblings.toSorted((a, b) => gapTo(a) - gapTo(b));
  const [nearest] = nearestFirst;
  if (!nearest) return undefined;
  const start = clip.start + nearest.offset;
  if (start < -OFFSET_TOLERANCE || clip.end + nearest.offset > seconds.candidate + LENGTH_TOLERANCE) return undefined;

  // On a side with no sibling, the start or end of the video gives the offset.
  const before = nearestFirst.find((sibling) => sibling.clip.start <= clip.start);
  const after = nearestFirst.find((sibling) => sibling.clip.end >= clip.end);
  const agrees = (offset: number, within = OFFSET_TOLERANCE): boolean => Math.abs(offset - nearest.offset) <= within;
  const agreesWithEnd = seconds.original !== null && agrees(seconds.candidate - seconds.original, LENGTH_TOLERANCE);
  const agreesOnBothSides = agrees(before?.offset ?? 0) && (after ? agrees(after.offset) : agreesWithEnd);
  // If every sibling and the video's end have the same offset, the re-upload probably just adds an intro.
  const isLikelyIntro =
    agreesWithEnd &&
    siblings.length > 1 &&
    siblings.every(({ offset }) => agrees(offset)) &&
    gapTo(nearest) <= NEAR_SECONDS;
  const doubt =
    before && after
      ? "The siblings on its two sides have different offsets, so the video was edited near it."
      : "It has siblings on one side only, and the video may have been edited between.";
  const offsets = [before, after].flatMap((sibling) => (sibling ? [[sibling.clip.id, round(sibling.offset, 3)]] : []));
  return {
    start: round(Math.max(0, start), 3),
    method: "siblings",
    confidence: agreesOnBothSides ? 0.9 : isLikelyIntro ? 0.8 : 0.5,
    doubt: agreesOnBothSides ? undefined : doubt,
    evidence: { offsets: Object.fromEntries(offsets), siblings: siblings.length, gap: round(gapTo(nearest), 3) },
  };
}
