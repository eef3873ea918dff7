import { type Delimiters, EvictionRule, type EvictionSettings } from "../decode/eviction/eviction.js";

/** The cache size is a sawtooth. A tooth lies between two evictions, starts at `from` tokens and grows one a step. */
export interface Tooth {
  from: number;
  steps: number;
}

/** The size of the cache through one response, in tokens. */
export interface Curve {
  prompt: number;
  teeth: Tooth[];
}

/** Runs a response's tokens through the eviction rule, with no model, and returns the cache size over time. */
export function replay(
  promptTokens: number,
  response: Iterable<number>,
  delimiters: Delimiters,
  settings: EvictionSettings,
): Curve {
  const rule = new EvictionRule(delimiters, settings, [{ start: 0, end: Number.POSITIVE_INFINITY }]);
  let tooth = { from: promptTokens, steps: 0 };
  const teeth = [tooth];
  for (const token of response) {
    tooth.steps++;
    const eviction = rule.feed(token);
    if (!eviction) continue;
    tooth = { from: tooth.from + tooth.steps - (eviction.end - eviction.start), steps: 0 };
    teeth.push(tooth);
  }
  return { prompt: promptTokens, teeth };
}

export function countSteps({ teeth }: Curve): number {
  return teeth.reduce((total, { steps }) => total + steps, 0);
}

export function withoutEviction(curve: Curve): Curve {
  return risingCurve(curve.prompt, countSteps(curve));
}

/** The curve of a response from which nothing is evicted. */
export function risingCurve(prompt: number, steps: number): Curve {
  return { prompt, teeth: [{ from: prompt, steps }] };
}

/** The most tokens held at once. A layer with a sliding `window` holds no more than that. */
export function peakOf({ teeth }: Curve, window = Number.POSITIVE_INFINITY): number {
  const highest = teeth.reduce((most, { from, steps }) => Math.max(most, from + steps), 0);
  return Math.min(highest, window);
}

/** The area under the curve: the sum, over the response's tokens, of the cache size after each. */
export function areaOf({ teeth }: Curve, window = Number.POSITIVE_INFINITY): number {
  let area = 0;
  for (const { from, steps } of teeth) {
    const rising = Math.max(0, Math.min(steps, window - from));
    area += rising * from + (rising * (rising + 1)) / 2;
    if (rising < steps) area += (steps - rising) * window;
  }
  return area;
}
