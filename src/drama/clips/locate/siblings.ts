import { round } from "../../../support/numbers.js";
import type { Clip } from "../../annotations/clip.js";
import type { Finding } from "./finding.js";

/** A clip of the same upload that its fingerprint has placed, `offset` seconds later than in the original. */
export interface Sibling {
  clip: Clip;
  offset: number;
}

const SAME_OFFSET = 0.5;
const SAME_LENGTH = 1;
/** How far before the first of several agreeing siblings their offset is trusted. */
const REACH = 60;

/**
 * Places a clip by its siblings' offset. That holds unless something was cut out or put in between them, such as an
 * advertisement, so it is sure only where the other side of the clip is pinned down too.
 */
export function findingOfSiblings(
  clip: Clip,
  siblings: readonly Sibling[],
  seconds: { original: number | null; candidate: number },
): Finding | undefined {
  const gapTo = ({ clip: other }: Sibling): number => Math.max(0, other.start - clip.end, clip.start - other.end);
  const nearestFirst = [...siblings].sort((a, b) => gapTo(a) - gapTo(b));
  const [nearest] = nearestFirst;
  if (!nearest) return undefined;
  const start = clip.start + nearest.offset;
  if (start < -SAME_OFFSET || clip.end + nearest.offset > seconds.candidate + SAME_LENGTH) return undefined;

  // The two ends of the videos serve as siblings where there are none.
  const before = nearestFirst.find((one) => one.clip.start <= clip.start);
  const after = nearestFirst.find((one) => one.clip.end >= clip.end);
  const agrees = (offset: number, within = SAME_OFFSET): boolean => Math.abs(offset - nearest.offset) <= within;
  const isEndPinned = seconds.original !== null && agrees(seconds.candidate - seconds.original, SAME_LENGTH);
  const isPinned = agrees(before?.offset ?? 0) && (after ? agrees(after.offset) : isEndPinned);
  // The offset is then most likely a new opening. But an insert just after the clip would look the same.
  const isNear =
    isEndPinned && siblings.length > 1 && siblings.every(({ offset }) => agrees(offset)) && gapTo(nearest) <= REACH;
  const doubt =
    before && after
      ? "The siblings on its two sides have different offsets, so the video was edited near it."
      : "It has siblings on one side only, and the video may have been edited between.";
  return {
    start: round(Math.max(0, start), 3),
    method: "siblings",
    confidence: isPinned ? 0.9 : isNear ? 0.8 : 0.5,
    doubt: isPinned ? undefined : doubt,
    evidence: {
      offsets: Object.fromEntries([before, after].flatMap((one) => (one ? [[one.clip.id, round(one.offset, 3)]] : []))),
      siblings: siblings.length,
      gap: round(gapTo(nearest), 3),
    },
  };
}
