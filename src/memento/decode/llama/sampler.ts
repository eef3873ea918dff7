import { hashOf } from "../../../support/hash.js";
import type { Logprobs, TokenLogprob } from "../completion.js";
import type { Sampling } from "../sampling.js";

/**
 * Draws one sequence's tokens. Temperature comes before top-k and top-p, as in vLLM and Transformers, where the paper's
 * settings were chosen. A draw depends only on the seed and the step, never on other sequences.
 */
export class Sampler {
  private step = 0;
  private readonly counts = new Map<number, number>();
  private readonly isPenalised: boolean;

  constructor(
    private readonly sampling: Sampling,
    private readonly seed: unknown,
    prompt: Iterable<number>,
  ) {
    const { presencePenalty, frequencyPenalty, repetitionPenalty } = sampling;
    this.isPenalised = presencePenalty !== 0 || frequencyPenalty !== 0 || repetitionPenalty !== 1;
    if (repetitionPenalty !== 1) for (const token of prompt) this.counts.set(token, 0);
  }

  next(logits: Float32Array, forced?: number): number {
    const uniform = Number.parseInt(hashOf([this.seed, this.step++]).slice(0, 13), 16) / 16 ** 13;
    const token = forced ?? draw(this.applyPenalties(logits), this.sampling, uniform);
    if (this.isPenalised) this.counts.set(token, (this.counts.get(token) ?? 0) + 1);
    return token;
  }

  private applyPenalties(logits: Float32Array): Float32Array {
    const { presencePenalty, frequencyPenalty, repetitionPenalty, logitBias } = this.sampling;
    if (this.counts.size + logitBias.size === 0) return logits;
    const scores = logits.slice();
    for (const [token, bias] of logitBias) scores[token] += bias;
    for (const [token, count] of this.counts) {
      scores[token] *= scores[token] > 0 ? 1 / repetitionPenalty : repetitionPenalty;
      scores[token] -= count * frequencyPenalty + Math.sign(count) * presencePenalty;
    }
    return scores;
  }
}

/** Each token's weight relative to the likeliest. One buffer serves all draws, since they are synchronous. */
let weights = new Float64Array();

function draw(logits: Float32Array, { temperature, topK, topP, minP }: Sampling, uniform: number): number {
  const hasTopK = topK > 0 && topK < logits.length;
  const best = topTokens(logits, hasTopK && temperature > 0 ? topK : 1);
  const highest = logits[best[0]];
  if (!Number.isFinite(highest)) throw new Error("The model's logits are not numbers. Its weights may be damaged.");
  if (temperature === 0) return best[0];

  // With no top-k, `tokens` stays undefined (meaning all), to avoid listing the whole vocabulary at every step.
  let tokens = hasTopK ? best : undefined;
  let count = tokens?.length ?? logits.length;
  if (weights.length < logits.length) weights = new Float64Array(logits.length);
  let total = 0;
  for (let at = 0; at < count; at++) {
    const token = tokens ? tokens[at] : at;
    weights[token] = Math.exp((logits[token] - highest) / temperature) || 0;
    total += weights[token];
  }
  if (!tokens && topP < 1) {
    // Tokens below this weight cannot be in the top-p set, even all together, so they need not be sorted.
    const least = ((1 - topP) * total) / count;
    tokens = [];
    for (let token = 0; token < count; token++) if (weights[token] >= Math.min(least, 1)) tokens.push(token);
    count = tokens.sort((a, b) => logits[b] - logits[a]).length;
  }

  /** Adds up the weights in order until they pass `goal`. Returns their sum and the last token added. */
  const accumulateUntil = (goal: number): { mass: number; last: number } => {
    let [mass, last] = [0, best[0]];
    for (let at = 0; at < count && mass <= goal; at++) {
      const token = tokens ? tokens[at] : at;
      if (weights[token] === 0 || weights[token] < minP) continue;
      mass += weights[token];
      last = token;
    }
    return { mass, last };
  };
  return accumulateUntil(uniform * accumulateUntil(topP * total).mass).last;
}

/** The `count` tokens with the highest logits, in order, found in one pass. */
export function topTokens(logits: Float32Array, count: number): number[] {
  const found: number[] = [];
  const keepBest = (): void => void found.sort((a, b) => logits[b] - logits[a]).splice(count);
  let floor = Number.NEGATIVE_INFINITY;
  for (let token = 0; token < logits.length; token++) {
    if (logits[token] > floor && found.push(token) > 2 * count) {
      keepBest();
      floor = logits[found[count - 1]] ?? Number.POSITIVE_INFINITY;
    }
  }
  keepBest();
  return found;
}

/** Computes log probabilities from the raw logits, before temperature or any penalty. */
export function computeLogprobs(logits: Float32Array, token: number, alternatives: number): Logprobs {
  const best = topTokens(logits, Math.max(1, alternatives));
  const highest = logits[best[0]];
  let total = 0;
  for (let other = 0; other < logits.length; other++) total += Math.exp(logits[other] - highest);
  const describe = (token: number): TokenLogprob => ({ token, logprob: logits[token] - highest - Math.log(total) });
  return { ...describe(token), top: best.slice(0, alternatives).map(describe) };
}
