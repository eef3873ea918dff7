import { type Delimiters, EvictionRule, type EvictionSettings } from "../decode/eviction/eviction.js";

/** A stretch of a response with no eviction in it: the cache holds `from` tokens, and grows by one at each step. */
export interface Tooth {
  from: number;
  steps: number;
}

/** The size of the cache through one response, in tokens. */
export interface Curve {
  prompt: number;
  teeth: Tooth[];
}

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

export function stepsOf({ teeth }: Curve): number {
  return teeth.reduce((total, { steps }) => total + steps, 0);
}

export function withoutEviction(curve: Curve): Curve {
  return risingCurve(curve.prompt, stepsOf(curve));
}

/** Of a response from which nothing is evicted. */
export function risingCurve(prompt: number, steps: number): Curve {
  return { prompt, teeth: [{ from: prompt, steps }] };
}

/** The most tokens held at once. A layer with a sliding `window` holds no more than that. */
export function peakOf({ teeth }: Curve, window = Number.POSITIVE_INFINITY): number {
  const highest = teeth.reduce((most, { from, steps }) => Math.max(most, from + steps), 0);
  return Math.min(highest, window);
}

/** The sum, over the response's tokens, of the tokens held once each has been fed. */
export function areaOf({ teeth }: Curve, window = Number.POSITIVE_INFINITY): number {
  let area = 0;
  for (const { from, steps } of teeth) {
    const rising = Math.max(0, Math.min(steps, window - from));
    area += rising * from + (rising * (rising + 1)) / 2;
    if (rising < steps) area += (steps - rising) * window;
  }
  return area;
}
