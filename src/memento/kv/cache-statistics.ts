import { round } from "../../support/numbers.js";
import { cacheBytes, type ModelShape } from "./model-shape.js";
import { areaOf, type Curve, countSteps, peakOf, withoutEviction } from "./replay.js";

/** A KV cache figure, with finished reasoning blocks evicted (`evicted`) and with nothing evicted (`full`). */
export interface Comparison {
  evicted: number;
  full: number;
}

export type CacheFigures = ReturnType<CacheStatistics["result"]>;

/** The share of a GPU's memory that servers fill by default. */
const UTILIZATION = 0.9;

const zero = (): Comparison => ({ evicted: 0, full: 0 });
const mapBoth = ({ evicted, full }: Comparison, change: (value: number) => number): Comparison => ({
  evicted: change(evicted),
  full: change(full),
});

/** Accumulates the peak and the area (the sum over decoding steps) of each response's KV cache size. */
export class CacheStatistics {
  count = 0;
  private readonly sums = { peakRatio: 0, areaRatio: 0, prompt: 0, response: 0, evictions: 0 };
  private readonly tokens = { peak: zero(), area: zero() };
  private readonly highest = zero();
  private readonly models: { name: string; shape: ModelShape; peak: Comparison; area: Comparison }[];

  constructor(shapes: [name: string, shape: ModelShape][]) {
    this.models = shapes.map(([name, shape]) => ({ name, shape, peak: zero(), area: zero() }));
  }

  add(curve: Curve): void {
    const { sums, tokens, highest } = this;
    const curves = { evicted: curve, full: withoutEviction(curve) };
    this.count++;
    // An empty response gives 0 / 0, which counts as a ratio of 1.
    sums.peakRatio += peakOf(curves.full) / peakOf(curve) || 1;
    sums.areaRatio += areaOf(curves.full) / areaOf(curve) || 1;
    sums.prompt += curve.prompt;
    sums.response += countSteps(curve);
    // The curve is a sawtooth, and each eviction starts a new tooth.
    sums.evictions += curve.teeth.length - 1;
    for (const mode of ["evicted", "full"] as const) {
      tokens.peak[mode] += peakOf(curves[mode]);
      tokens.area[mode] += areaOf(curves[mode]);
      highest[mode] = Math.max(highest[mode], peakOf(curves[mode]));
      for (const { shape, peak, area } of this.models) {
        const bytes = cacheBytes(curves[mode], shape);
        peak[mode] += bytes.peak;
        area[mode] += bytes.area;
      }
    }
  }

  /** All figures but `max_peak_tokens` are means over the responses. */
  result(gpuBytes: number) {
    const { sums, tokens, count } = this;
    const mean = (total: number, digits = 1): number => round(total / count, digits);
    return {
      /** The figure without eviction divided by the figure with it. */
      peak_ratio: mean(sums.peakRatio, 4),
      area_ratio: mean(sums.areaRatio, 4),
      prompt_tokens: mean(sums.prompt),
      response_tokens: mean(sums.response),
      evicted_blocks: mean(sums.evictions),
      peak_tokens: mapBoth(tokens.peak, mean),
      area_tokens: mapBoth(tokens.area, mean),
      /** The highest peak of any response, which is the smallest cache that can finish them all. */
      max_peak_tokens: this.highest,
      models: this.models.map(({ name, shape, peak, area }) => ({
        model: name,
        /** Cache bytes for one token, over all layers. */
        bytes_per_token: shape.layerBytes * (shape.fullLayers + shape.slidingLayers),
        weights_gb: round(shape.weightBytes / 1e9, 2),
        peak_gb: mapBoth(peak, (bytes) => mean(bytes / 1e9, 6)),
        /** In GB times thousands of tokens. */
        area_gb_ktok: mapBoth(area, (bytes) => mean(bytes / 1e12, 6)),
        /** How many responses, each at the mean peak, fit on the GPU beside the weights. */
        requests_per_card: mapBoth(peak, (bytes) =>
          Math.max(0, Math.floor(((UTILIZATION * gpuBytes - shape.weightBytes) * count) / bytes)),
        ),
      })),
    };
  }
}
