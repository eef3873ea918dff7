import type { Change } from "./frame-analyzer.js";
import { baselineChange, framesIn, secondsApart, type Timeline } from "./timeline.js";

/** In seconds: three frames at 12 fps. An image that stays longer is a shot, even at a low frame rate. */
const LONGEST_FLASH = 0.26;
/** The largest share of the picture that may differ after a flash: `still` with no motion, up to `most` with fast motion. */
const MAX_STRUCTURE_CHANGE = { still: 0.55, most: 0.85 };
/** A sudden change counts as reverted if less than this share of it remains. */
const REMAINING = { colour: 0.4, structure: 0.5 };

/** Finds the frames of each flash, including the frame that returns to the earlier image. */
export function findFlashes(timeline: Timeline): Set<number> {
  const flashes = new Set<number>();
  timeline.features.forEach((feature, first) => {
    if (!feature.later || flashes.has(first)) return;
    const motion = baselineChange(timeline, flashes, first, "structure", -1);
    // `later` compares each of the next few frames with the one before the sudden change.
    const last = first + 1 + feature.later.findIndex((change) => isReverted(feature, change, motion));
    if (last === first || secondsApart(timeline, first, last) > LONGEST_FLASH) return;
    for (const frame of framesIn({ first, last })) flashes.add(frame);
  });
  return flashes;
}

function isReverted(sudden: Change, later: Change, motion: number): boolean {
  if (later.colour < REMAINING.colour * sudden.colour)
    return later.structure < Math.min(MAX_STRUCTURE_CHANGE.most, MAX_STRUCTURE_CHANGE.still + 2 * motion);
  return later.structure < REMAINING.structure * sudden.structure && later.colour <= sudden.colour;
}
