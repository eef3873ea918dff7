import type { Change } from "./frame-meter.js";
import { framesOf, secondsApart, type Timeline } from "./timeline.js";

/** Three frames at 12 a second. Where frames are sparser, a picture that stays longer is a shot. */
const LONGEST_FLASH = 0.26;

/** The frames of each flash, and the one that brings the old picture back. */
export function findFlashes(timeline: Timeline): Set<number> {
  const flashes = new Set<number>();
  timeline.measures.forEach((measure, first) => {
    if (!measure.later || flashes.has(first)) return;
    const last = first + 1 + measure.later.findIndex((change) => isUndone(measure, change));
    if (last === first || secondsApart(timeline, first, last) > LONGEST_FLASH) return;
    for (const frame of framesOf({ first, last })) flashes.add(frame);
  });
  return flashes;
}

/** Things move during a flash, so a layout that is half new will do if the colours are back. */
function isUndone(sudden: Change, later: Change): boolean {
  const areColoursBack = later.colour < 0.4 * sudden.colour;
  return areColoursBack ? later.layout < 0.85 : later.layout < 0.5 * sudden.layout && later.colour <= sudden.colour;
}
