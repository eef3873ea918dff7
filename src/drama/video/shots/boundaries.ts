import type { Span } from "../cut.js";
import { findCuts, SHORTEST_SHOT } from "./cuts.js";
import { findDissolves } from "./dissolves.js";
import { findFades } from "./fades.js";
import { findFlashes } from "./flashes.js";
import type { Measure } from "./frame-meter.js";
import { framesOf, secondsApart, type Timeline } from "./timeline.js";

/** `times` holds each frame's time in whole microseconds, and `duration` is in seconds. */
export function shotsOf(measures: readonly Measure[], times: readonly number[], duration: number): Span[] {
  const frames = findBoundaries({ measures, seconds: times.slice(0, measures.length).map((time) => time / 1e6) });
  // Rounded up, a time would fall after its frame, and a clip cut there would lose that frame.
  const milliseconds = (microseconds: number): number => Math.floor(microseconds / 1000);
  const end = Math.max(1, milliseconds(Math.round(duration * 1e6)));
  const inner = frames.map((frame) => milliseconds(times[frame])).filter((time) => time > 0 && time < end);
  const starts = [0, ...new Set(inner)].sort((a, b) => a - b);
  return starts.map((start, index) => ({ start: start / 1000, end: (starts[index + 1] ?? end) / 1000 }));
}

/** The first frame of each shot but the first, in no order. */
function findBoundaries(timeline: Timeline): number[] {
  const flashes = findFlashes(timeline);
  const fades = findFades(timeline).filter(({ first, blank }) => !(flashes.has(first + 1) && flashes.has(blank.last)));
  const faded = new Set(fades.flatMap(framesOf));
  const blankEdges = fades.flatMap(({ blank }) => [blank.first, blank.last]);
  // The last step to a blank picture loses all its layout, as a cut does.
  const endsFade = (cut: number): boolean =>
    faded.has(cut) && blankEdges.some((edge) => secondsApart(timeline, edge, cut) < SHORTEST_SHOT || cut === edge + 1);
  const cuts = findCuts(timeline, flashes).filter((cut) => !endsFade(cut));
  const dissolves = findDissolves(timeline, new Set([...flashes, ...faded, ...cuts]));
  return [...cuts, ...fades.flatMap(({ boundary }) => boundary ?? []), ...dissolves];
}
