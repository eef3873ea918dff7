import { dot, type Vector } from "../../../../models/embeddings/cosines.js";
import { sum } from "../../../../support/numbers.js";
import { conflictOf } from "../../language/meaning-cues.js";
import type { Comparison } from "./comparison.js";
import type { Happening } from "./prepare-graph.js";

/** How much better several events together must fit one beat than the best of them alone. */
const JOINING_GAIN = 0.02;
const MOST_JOINED = 3;

/** Grows one event along its timeline, while a neighbour helps to say what `whole` says. */
export function joinNeighbours(
  comparison: Comparison,
  side: "ours" | "theirs",
  first: Happening,
  whole: Happening,
  fits: (part: Happening) => boolean,
): { parts: Happening[]; gain: number } {
  const [own, other] =
    side === "ours" ? [comparison.reference, comparison.candidate] : [comparison.candidate, comparison.reference];
  const { events, timeline } = own.graph;
  const target = other.vectors[whole.sentenceAt];
  const vectorOf = (event: Happening): Vector => own.vectors[event.sentenceAt];
  const fitOf = (parts: Happening[]): number =>
    sum(parts.map((part) => dot(vectorOf(part), target))) /
    Math.sqrt(sum(parts.flatMap((a) => parts.map((b) => dot(vectorOf(a), vectorOf(b))))));
  let parts = [first];
  let [fit, gain] = [Number.NaN, 0];
  while (parts.length < MOST_JOINED) {
    const [start, end] = [parts[0].index, parts[parts.length - 1].index];
    const options = [...timeline.next[end], ...timeline.previous[start]]
      .map((index) => events[index])
      .filter((event) => !parts.includes(event) && fits(event) && !conflictOf(event.stance, whole.stance))
      .map((event) => (timeline.next[end].includes(event.index) ? [...parts, event] : [event, ...parts]))
      .map((grown) => ({ grown, fit: fitOf(grown) }))
      .sort((a, b) => b.fit - a.fit);
    if (options.length === 0) break;
    if (parts.length === 1) fit = fitOf(parts);
    if (!(options[0].fit >= fit + JOINING_GAIN)) break;
    gain += options[0].fit - fit;
    ({ grown: parts, fit } = options[0]);
  }
  return { parts, gain };
}
