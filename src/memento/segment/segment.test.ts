import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { segment } from "../../index.js";
import { segmentCapped } from "./segment.js";

const total = (values) => values.reduce((a, b) => a + b, 0);
const sizesOf = (tokens, blocks) => blocks.map(([first, last]) => total(tokens.slice(first, last + 1)));

function objectiveOf({ tokens, scores, lambda }, blocks) {
  const sizes = sizesOf(tokens, blocks);
  const mean = total(sizes) / sizes.length;
  const cv = mean === 0 ? 0 : Math.sqrt(total(sizes.map((size) => (size - mean) ** 2)) / sizes.length) / mean;
  return total(blocks.slice(0, -1).map(([, last]) => scores[last])) / blocks.length - lambda * cv;
}

function* partitions(n, first = 0) {
  if (first === n) yield [];
  for (let last = first; last < n; last++) for (const rest of partitions(n, last + 1)) yield [[first, last], ...rest];
}

const keepsLimits = ({ tokens, minTokens, maxSentences = Number.POSITIVE_INFINITY }, blocks) =>
  blocks.every(([first, last]) => last - first < maxSentences) &&
  (blocks.length === 1 || sizesOf(tokens, blocks).every((size) => size >= minTokens));

function expectOptimum(input, result, optimum) {
  expect(result.blocks.map(([first]) => first)).toEqual([0, ...result.blocks.slice(0, -1).map(([, last]) => last + 1)]);
  expect(result.blocks.at(-1)[1]).toBe(input.tokens.length - 1);
  expect(keepsLimits(input, result.blocks)).toBe(true);
  expect(Math.abs(objectiveOf(input, result.blocks) - optimum)).toBeLessThan(1e-9);
  expect(Math.abs(result.objective - optimum)).toBeLessThan(1e-9);
}

const smallInput = fc.integer({ min: 1, max: 10 }).chain((n) =>
  fc.record({
    tokens: fc.array(fc.oneof(fc.constantFrom(0, 100, 100, 200), fc.nat(400)), { minLength: n, maxLength: n }),
    scores: fc.array(fc.constantFrom(0, 1, 1, 2, 3, 1.37, -1), { minLength: n - 1, maxLength: n - 1 }),
    lambda: fc.constantFrom(0, 0.5, 0.5, 1, 10),
    minTokens: fc.constantFrom(0, 100, 200, 500),
  }),
);
const runs = { numRuns: Number(process.env.RECAPKIT_TEST_RUNS ?? 1500) };
const bestOf = (input, candidates) => Math.max(...candidates.map((blocks) => objectiveOf(input, blocks)));
const allowed = (input) => [...partitions(input.tokens.length)].filter((blocks) => keepsLimits(input, blocks));

describe("segment", () => {
  const vectors = readFileSync("test/vectors/segmentation.jsonl", "utf8").trim().split("\n").map(JSON.parse);
  it.each(vectors)("reaches the optimum of $id", ({ tokens, scores, lambda, min_tokens, optimum }) => {
    const input = { tokens, scores, lambda, minTokens: min_tokens };
    expectOptimum(input, segment(input), optimum);
  });

  it("equals full enumeration", () => {
    fc.assert(
      fc.property(smallInput, (input) => expectOptimum(input, segment(input), bestOf(input, allowed(input)))),
      runs,
    );
  });

  it("equals full enumeration within bounds on the mean", () => {
    fc.assert(
      fc.property(smallInput, fc.integer({ min: 1, max: 500 }), fc.nat(500), (input, low, width) => {
        const mean = (blocks) => total(input.tokens) / blocks.length;
        const inRange = allowed(input).filter((blocks) => mean(blocks) >= low && mean(blocks) <= low + width);
        fc.pre(inRange.length > 0);
        expectOptimum(input, segment({ ...input, meanTokens: [low, low + width] }), bestOf(input, inRange));
      }),
      runs,
    );
  });

  it("equals full enumeration under a cap on sentences, or says that there is no answer", () => {
    fc.assert(
      fc.property(smallInput, fc.integer({ min: 1, max: 6 }), (base, maxSentences) => {
        const input = { ...base, maxSentences };
        const candidates = allowed(input);
        if (candidates.length === 0) expect(segmentCapped(input)).toBeUndefined();
        else expectOptimum(input, segmentCapped(input), bestOf(input, candidates));
      }),
      runs,
    );
  });

  it("holds the mean even when every score is 0", () => {
    const input = { tokens: Array(200).fill(50), scores: Array(199).fill(0) };
    expect(segment(input).blocks).toHaveLength(1);
    expect(segment({ ...input, meanTokens: [400, 2000] }).blocks.length).toBeGreaterThanOrEqual(5);
  });

  it("takes the nearest block count when the mean is out of reach", () => {
    expect(segment({ tokens: [5000, 5000], scores: [0], meanTokens: [400, 2000] }).blocks).toHaveLength(2);
    expect(segment({ tokens: [100, 100], scores: [3], minTokens: 0, meanTokens: [400, 2000] }).blocks).toHaveLength(1);
  });

  it("gives no blocks for no sentences", () => {
    expect(segment({ tokens: [], scores: [] })).toEqual({ blocks: [], objective: 0 });
  });

  it.each([
    [{ tokens: [1, 2, 3], scores: [1] }, /one score for each gap/],
    [{ tokens: [1, -2], scores: [1] }, /tokens/],
    [{ tokens: [1, 2], scores: [Number.NaN] }, /finite/],
    [{ tokens: [1, 2], scores: [1], meanTokens: [9, 1] }, /meanTokens/],
  ])("refuses %j", (input, message) => {
    expect(() => segment(input)).toThrow(message);
  });
});
