import type { Span } from "../cut.js";
import { findCuts, SHORTEST_SHOT } from "./cuts.js";
import { findDissolves } from "./dissolves.js";
import { findFades } from "./fades.js";
import { findFlashes } from "./flashes.js";
import type { FrameFeatures } from "./frame-analyzer.js";
import { framesIn, secondsApart, type Timeline } from "./timeline.js";

/** Turns frame features into shots. `times` has each frame's time in microseconds; `duration` is in seconds. */
export function toShots(features: readonly FrameFeatures[], times: readonly number[], duration: number): Span[] {
  const frames = findBoundaries({ features, seconds: times.slice(0, features.length).map((time) => time / 1e6) });
  // Times are rounded down. A time after its frame would make a clip that is cut there lose that frame.
  const milliseconds = (microseconds: number): number => Math.floor(microseconds / 1000);
  const end = Math.max(1, milliseconds(Math.round(duration * 1e6)));
  const inner = frames.map((frame) => milliseconds(times[frame])).filter((time) => time > 0 && time < end);
  const starts = [0, ...new Set(inner)].sort((a, b) => a - b);
  return starts.map((start, index) => ({ start: start / 1000, end: (starts[index + 1] ?? end) / 1000 }));
}

/** The first frame of every shot but the first, unsorted. */
function findBoundaries(timeline: Timeline): number[] {
  const flashes = findFlashes(timeline);
  const fades = findFades(timeline).filter(({ first, blank }) => !(flashes.has(first + 1) && flashes.has(blank.last)));
  const faded = new Set(fades.flatMap(framesIn));
  const blankEdges = fades.flatMap(({ blank }) => [blank.first, blank.last]);
  // The step into or out of a fade's blank (black or white) frames looks like a cut, and must not also count as one.
  const endsFade = (cut: number): boolean =>
    faded.has(cut) && blankEdges.some((edge) => secondsApart(timeline, edge, cut) < SHORTEST_SHOT || cut === edge + 1);
  const cuts = findCuts(timeline, flashes).filter((cut) => !endsFade(cut));
  const dissolves = findDissolves(timeline, new Set([...flashes, ...faded, ...cuts]));
  return [...cuts, ...fades.flatMap(({ boundary }) => boundary ?? []), ...dissolves];
}
