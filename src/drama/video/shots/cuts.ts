import type { Change } from "./frame-analyzer.js";
import { baselineChange, secondsApart, type Timeline } from "./timeline.js";

/** Structure change is the share of a frame with no match in the frame before. Less than this is motion or a subtitle. */
const MIN_STRUCTURE_CHANGE = 0.45;
/** Damps the relative rise in colour change, so that tiny changes do not count. */
const COLOUR_FLOOR = 0.1;
const COLOUR_WEIGHT = 0.6;
/** A cut's score is its rise in structure change, plus `COLOUR_WEIGHT` times its rise in colour change. */
const MIN_SCORE = 0.7;
/** In seconds. Two cuts that are closer are one cut with a blended or white frame in it. */
export const SHORTEST_SHOT = 0.15;

/** Finds the first frame after each hard cut, where the change is far above that of the nearby frames. */
export function findCuts(timeline: Timeline, flashes: ReadonlySet<number>): number[] {
  const cuts: number[] = [];
  timeline.features.forEach(({ structure, colour }, frame) => {
    if (structure < MIN_STRUCTURE_CHANGE || flashes.has(frame)) return;
    const baseline = (kind: keyof Change): number =>
      Math.max(baselineChange(timeline, flashes, frame, kind, -1), baselineChange(timeline, flashes, frame, kind, 1));
    const [baseStructure, baseColour] = [baseline("structure"), baseline("colour")];
    const structureRise = (structure - baseStructure) / Math.max(0.3, 1 - baseStructure);
    const colourRise = (colour - baseColour) / (colour + baseColour + COLOUR_FLOOR);
    if (structureRise + COLOUR_WEIGHT * Math.max(0, colourRise) < MIN_SCORE) return;
    if (secondsApart(timeline, cuts.at(-1) ?? 0, frame) >= SHORTEST_SHOT) cuts.push(frame);
  });
  return cuts;
}
