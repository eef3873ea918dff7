import type { Change } from "./frame-meter.js";
import { secondsApart, type Timeline, usualChange } from "./timeline.js";

/** Below this, most of the picture stayed: a subtitle came, or someone moved. */
const LEAST_LAYOUT_CHANGE = 0.45;
/** A colour change that is this small is never remarkable. */
const COLOUR_FLOOR = 0.1;
const COLOUR_WEIGHT = 0.6;
const LEAST_SCORE = 0.7;
/** Two cuts that are closer are one, with a blended or white frame in it. */
export const SHORTEST_SHOT = 0.15;

/** The first frame after each hard cut. */
export function findCuts(timeline: Timeline, flashes: ReadonlySet<number>): number[] {
  const cuts: number[] = [];
  timeline.measures.forEach(({ layout, colour }, frame) => {
    if (layout < LEAST_LAYOUT_CHANGE || flashes.has(frame)) return;
    const usual = (kind: keyof Change): number =>
      Math.max(usualChange(timeline, flashes, frame, kind, -1), usualChange(timeline, flashes, frame, kind, 1));
    const [usualLayout, usualColour] = [usual("layout"), usual("colour")];
    const layoutRise = (layout - usualLayout) / Math.max(0.3, 1 - usualLayout);
    const colourRise = (colour - usualColour) / (colour + usualColour + COLOUR_FLOOR);
    if (layoutRise + COLOUR_WEIGHT * Math.max(0, colourRise) < LEAST_SCORE) return;
    if (secondsApart(timeline, cuts.at(-1) ?? 0, frame) >= SHORTEST_SHOT) cuts.push(frame);
  });
  return cuts;
}
