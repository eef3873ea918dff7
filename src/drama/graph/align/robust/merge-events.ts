import { dot, type Vector } from "../../../../models/embeddings/cosines.js";
import { sum } from "../../../../support/numbers.js";
import { findConflict } from "../../language/meaning-cues.js";
import type { Comparison } from "./comparison.js";
import type { GraphEvent } from "./prepare-graph.js";

/** A neighbour is merged only if it raises the cosine to the other graph's event by at least this much. */
const MIN_GAIN = 0.02;
/** The most events that may together match one. */
const MAX_MERGED = 3;

/**
 * Merges `first` with its timeline neighbours for as long as that brings their summed embedding closer to `whole`, the
 * other graph's event. This handles an event that the `side` graph splits into several. `gain` is the rise in cosine.
 */
export function mergeNeighbours(
  comparison: Comparison,
  side: "ref" | "cand",
  first: GraphEvent,
  whole: GraphEvent,
  mayMerge: (part: GraphEvent) => boolean,
): { parts: GraphEvent[]; gain: number } {
  const [own, other] =
    side === "ref" ? [comparison.reference, comparison.candidate] : [comparison.candidate, comparison.reference];
  const { events, timeline } = own.graph;
  const target = other.vectors[whole.sentenceAt];
  const vectorOf = (event: GraphEvent): Vector => own.vectors[event.sentenceAt];
  const cosineToTarget = (parts: GraphEvent[]): number =>
    sum(parts.map((part) => dot(vectorOf(part), target))) /
    Math.sqrt(sum(parts.flatMap((a) => parts.map((b) => dot(vectorOf(a), vectorOf(b))))));
  let parts = [first];
  let [fit, gain] = [Number.NaN, 0];
  while (parts.length < MAX_MERGED) {
    const [start, end] = [parts[0].index, parts[parts.length - 1].index];
    const options = [...timeline.next[end], ...timeline.previous[start]]
      .map((index) => events[index])
      .filter((event) => !parts.includes(event) && mayMerge(event) && !findConflict(event.cues, whole.cues))
      .map((event) => (timeline.next[end].includes(event.index) ? [...parts, event] : [event, ...parts]))
      .map((grown) => ({ grown, fit: cosineToTarget(grown) }))
      .sort((a, b) => b.fit - a.fit);
    if (options.length === 0) break;
    if (parts.length === 1) fit = cosineToTarget(parts);
    if (!(options[0].fit >= fit + MIN_GAIN)) break;
    gain += options[0].fit - fit;
    ({ grown: parts, fit } = options[0]);
  }
  return { parts, gain };
}
