import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { areaOf, peakOf, replay } from "../../kv/replay.js";
import { EvictionRule } from "./eviction.js";
import { DEFAULT_EVICTION } from "./eviction-options.js";

// A token is a character: [ ] around a block, and ( ) around a memento.
const idsOf = (text) => [...text].map((character) => character.charCodeAt(0));
const [blockStart, blockEnd, summaryStart, summaryEnd] = idsOf("[]()");
const DELIMITERS = { blockStart, blockEnd, summaryStart, summaryEnd };
const ruleOf = (settings, turns = [{ start: 0, end: Infinity }]) =>
  new EvictionRule(DELIMITERS, { ...DEFAULT_EVICTION, ...settings }, turns);

function evictionsOf(text, settings?, turns?) {
  const rule = ruleOf(settings, turns);
  return idsOf(text).flatMap((token) => rule.feed(token) ?? []);
}

/** The text with a dot in place of each evicted token. */
function afterEviction(text, settings?, turns?) {
  const characters = [...text];
  for (const { start, end } of evictionsOf(text, settings, turns)) characters.fill(".", start, end);
  return characters.join("");
}

describe("the eviction rule", () => {
  it.each([
    [{}, "[..] (1)[..](2)[..](3)z"],
    [{ maskDelimiters: true }, ".... (1)....(2)....(3)z"],
    [{ restartMode: true }, ".... (1)....(2)....(3)z"],
    [{ keepLastNBlocks: 1 }, "[..] (1)[..](2)[ef](3)z"],
    [{ keepLastNBlocks: 2 }, "[..] (1)[cd](2)[ef](3)z"],
    [{ keepLastNBlocks: -1 }, "[ab] (1)[cd](2)[ef](3)z"],
    [{ keepLastBlockForAnswer: true }, "[..] (1)[..](2)[ef](3)z"],
    [{ keepLastBlockForAnswer: true, keepLastNBlocks: 1 }, "[..] (1)[cd](2)[ef](3)z"],
  ])("with %j leaves %s", (settings, expected) => {
    expect(afterEviction("[ab] (1)[cd](2)[ef](3)z", settings)).toBe(expected);
  });

  it("evicts after the memento's end, or after the next block's start when put off", () => {
    const when = (settings) => evictionsOf("[a](1) [b](2)", settings).map(({ after }) => after);
    expect(when({})).toEqual([5, 12]);
    expect(when({ keepLastBlockForAnswer: true })).toEqual([7]);
    expect(when({ keepLastNBlocks: 1 })).toEqual([12]);
  });

  it.each([
    ["a block with no memento", "[a][b](1)", "[a][.](1)"],
    ["a nested block", "[a[b](1)c](2)", "[a[.](1)c](2)"],
    ["a missing block end", "[ab(1)", "[..(1)"],
    ["a missing block start", "ab](1)", "ab](1)"],
    ["a missing memento start", "[ab]1)", "[ab]1)"],
    ["a memento that never ends", "[a](1[b](2)", "[a](1[.](2)"],
    ["a cut-off end", "[a](1", "[a](1"],
    ["repeated delimiters", "[[a]b]((1))(2)", "[[.]b]((1))(2)"],
    ["an empty block", "[](1)[a](2)", "[](1)[.](2)"],
  ])("copes with %s", (_, text, expected) => {
    expect(afterEviction(text)).toBe(expected);
  });

  it("counts delimiters only in the assistant's turns, and carries no open block past one", () => {
    const turns = [
      { start: 6, end: 14 },
      { start: 18, end: Infinity },
    ];
    expect(afterEviction("[u](u)[a](1)[b](u)u(2)[c](3)", {}, turns)).toBe("[u](u)[.](1)[b](u)u(2)[.](3)");
  });

  it.each([false, true])(
    "forces a block's end after its limit, whether delimiters are masked (%s) or not",
    (maskDelimiters) => {
      const rule = ruleOf({ maxBlockTokens: 3, maskDelimiters });
      const forced = idsOf("zzzz[abc](12345)[ab").map((token) => {
        rule.feed(token);
        return rule.forced === blockEnd ? "!" : "-";
      });
      expect(forced.join("")).toBe("-------!-----------");
    },
  );

  it("gives the vectors to which the trainer's mask is held", () => {
    const vectors = readFileSync("test/vectors/eviction.jsonl", "utf8").trim().split("\n");
    for (const { prompt, response, settings, hidden, forced_after } of vectors.map((line) => JSON.parse(line))) {
      const rule = ruleOf(
        {
          keepLastNBlocks: settings.keep_last_n_blocks,
          maskDelimiters: settings.mask_delimiters,
          keepLastBlockForAnswer: settings.keep_last_block_for_answer,
          maxBlockTokens: settings.max_block_tokens,
        },
        [{ start: prompt.length, end: Infinity }],
      );
      const steps = idsOf(prompt + response).map((token, at) => ({ at, span: rule.feed(token), forced: rule.forced }));
      expect(steps.flatMap(({ span }) => (span ? [[span.start, span.end, span.after]] : []))).toEqual(hidden);
      expect(steps.flatMap(({ at, forced }) => (forced ? [at] : []))).toEqual(forced_after);
    }
  });

  const anyText = fc.string({ unit: fc.constantFrom(..."[]()aaa", "[a](a)"), maxLength: 60 });
  const anySettings = fc.record({
    keepLastNBlocks: fc.integer({ min: -1, max: 2 }),
    maskDelimiters: fc.boolean(),
    keepLastBlockForAnswer: fc.boolean(),
  });

  it("evicts a token once, never the newest, and only from a block whose memento has ended", () => {
    fc.assert(
      fc.property(anyText, anySettings, (text, settings) => {
        let reached = 0;
        for (const { start, end, after } of evictionsOf(text, settings)) {
          expect([reached <= start, start < end, end < after]).toEqual([true, true, true]);
          expect(text.slice(start, end)).not.toMatch(/.\[|\(/);
          expect(text.slice(end, after + 1)).toMatch(/^[^[]*\([^[]*\)/);
          reached = end;
        }
      }),
      { numRuns: 1000 },
    );
  });

  it("is replayed to the peak and area that counting step by step gives, with or without a window", () => {
    fc.assert(
      fc.property(
        anyText,
        anySettings,
        fc.nat(20),
        fc.option(fc.nat(40), { nil: Infinity }),
        (text, settings, prompt, window) => {
          const evictions = evictionsOf(text, settings);
          const held = [...text].map((_, at) => {
            const gone = evictions
              .filter(({ after }) => after < at)
              .reduce((total, { start, end }) => total + end - start, 0);
            return Math.min(window, prompt + at + 1 - gone);
          });
          const curve = replay(prompt, idsOf(text), DELIMITERS, { ...DEFAULT_EVICTION, ...settings });
          expect(peakOf(curve, window)).toBe(Math.max(Math.min(prompt, window), ...held));
          expect(areaOf(curve, window)).toBe(held.reduce((total, cells) => total + cells, 0));
        },
      ),
      { numRuns: 500 },
    );
  });
});
