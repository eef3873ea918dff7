import type { Change } from "./frame-meter.js";
import { framesOf, secondsApart, type Timeline, usualChange } from "./timeline.js";

/** Three frames at 12 a second. Where frames are sparser, a picture that stays longer is a shot. */
const LONGEST_FLASH = 0.26;
/** How much of the layout may be new after a flash: in a still shot, and however fast things were moving. */
const NEW_LAYOUT = { still: 0.55, most: 0.85 };
/** The share of a change that may be left once it is undone. */
const LEFT_OVER = { colour: 0.4, layout: 0.5 };

/** The frames of each flash, and the one that brings the old picture back. */
export function findFlashes(timeline: Timeline): Set<number> {
  const flashes = new Set<number>();
  timeline.measures.forEach((measure, first) => {
    if (!measure.later || flashes.has(first)) return;
    const motion = usualChange(timeline, flashes, first, "layout", -1);
    const last = first + 1 + measure.later.findIndex((change) => isUndone(measure, change, motion));
    if (last === first || secondsApart(timeline, first, last) > LONGEST_FLASH) return;
    for (const frame of framesOf({ first, last })) flashes.add(frame);
  });
  return flashes;
}

function isUndone(sudden: Change, later: Change, motion: number): boolean {
  if (later.colour < LEFT_OVER.colour * sudden.colour)
    return later.layout < Math.min(NEW_LAYOUT.most, NEW_LAYOUT.still + 2 * motion);
  return later.layout < LEFT_OVER.layout * sudden.layout && later.colour <= sudden.colour;
}
