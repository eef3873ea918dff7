import fc from "fast-check";
import { expect, it } from "vitest";
import { defaultCacheTokens } from "../cache-size.js";
import { DEFAULT_SAMPLING } from "../sampling.js";
import { computeLogprobs, Sampler, topTokens } from "./sampler.js";

const LOGITS = Float32Array.from([0.1, 0.5, 0.15, 0.2, 0.05], Math.log);
const OPEN = { ...DEFAULT_SAMPLING, temperature: 1, topK: 0, topP: 1 };

function draws(sampling, count, { seed = 1, prompt = [] } = {}) {
  const sampler = new Sampler({ ...OPEN, ...sampling }, seed, prompt);
  return Array.from({ length: count }, () => sampler.next(LOGITS));
}

it.each([
  [{}, [0.1, 0.5, 0.15, 0.2, 0.05]],
  [{ temperature: 0 }, [0, 1, 0, 0, 0]],
  [{ topP: 0 }, [0, 1, 0, 0, 0]],
  [{ topK: 2 }, [0, 5 / 7, 0, 2 / 7, 0]],
  [{ topP: 0.8 }, [0, 10 / 17, 3 / 17, 4 / 17, 0]],
  [{ topK: 3, topP: 0.8 }, [0, 5 / 7, 0, 2 / 7, 0]],
  [{ minP: 0.35 }, [0, 5 / 7, 0, 2 / 7, 0]],
  // Top-p taken before the temperature would keep three tokens.
  [{ temperature: 0.5, topP: 0.8 }, [0, 25 / 29, 0, 4 / 29, 0]],
  [{ logitBias: new Map([[1, -100]]) }, [0.2, 0, 0.3, 0.4, 0.1]],
])("with %j draws each token as often as it should", (sampling, shares) => {
  const drawn = draws(sampling, 10_000);
  for (const [token, share] of shares.entries()) {
    const gap = Math.abs(drawn.filter((each) => each === token).length / drawn.length - share);
    expect(gap).toBeLessThanOrEqual(share % 1 === 0 ? 0 : 0.016);
  }
});

it("repeats with a seed, and penalises what has been said", () => {
  expect(draws({}, 50)).toEqual(draws({}, 50));
  expect(draws({}, 50)).not.toEqual(draws({}, 50, { seed: 2 }));
  expect(draws({ temperature: 0, presencePenalty: 1 }, 4)).toEqual([1, 3, 1, 1]);
  expect(draws({ temperature: 0, frequencyPenalty: 1 }, 5)).toEqual([1, 3, 1, 2, 0]);
  expect(draws({ temperature: 0, repetitionPenalty: 3 }, 1, { prompt: [1] })).toEqual([3]);
});

it("refuses logits that are not numbers", () => {
  expect(() => new Sampler(DEFAULT_SAMPLING, 1, []).next(new Float32Array(50).fill(Number.NaN))).toThrow("not numbers");
});

it("finds the likeliest tokens as a full sort does", () => {
  fc.assert(
    fc.property(
      fc.array(fc.integer({ min: -20, max: 20 }), { size: "large" }),
      fc.integer({ min: 1, max: 30 }),
      (values, count) => {
        const sorted = [...values.keys()].sort((a, b) => values[b] - values[a]);
        expect(topTokens(Float32Array.from(values), count)).toEqual(sorted.slice(0, count));
      },
    ),
  );
  const shifted = LOGITS.map((logit) => logit + 7);
  expect(computeLogprobs(shifted, 0, 1)).toEqual({
    token: 0,
    logprob: expect.closeTo(Math.log(0.1)),
    top: [{ token: 1, logprob: expect.closeTo(Math.log(0.5)) }],
  });
});

it("fits the cache to a GPU's free memory, and keeps a CPU's small", () => {
  const QWEN = 147_456;
  const onCard = defaultCacheTokens(64 * 40_960, QWEN, { free: 63e9, gpu: { total: 80e9, utilization: 0.9 } }) * QWEN;
  expect([onCard > 50e9, onCard < 55e9]).toEqual([true, true]);
  expect(defaultCacheTokens(40_960, QWEN, { free: 63e9, gpu: { total: 80e9, utilization: 0.9 } })).toBe(40_960);
  expect(defaultCacheTokens(64 * 40_960, QWEN, { free: 500e9 })).toBe(32_768);
  expect(defaultCacheTokens(40_960, QWEN, { free: 2e9 }) * QWEN).toBeLessThan(1e9);
});
