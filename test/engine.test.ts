import { describe, expect, it, onTestFinished } from "vitest";
import { formatResponse } from "../dist/index.js";
import { forceFeed, largestGapOverRows, openDecoder, SETTINGS } from "./support/force-feed.js";
import { toyModel } from "./support/memento-server.js";
import { compareWithTorch, convertedModel } from "./support/torch-comparison.js";
import { workspace } from "./support/workspace.js";

async function opened(options, capacity) {
  const decoder = await openDecoder({ threads: 1, ...options }, capacity);
  onTestFinished(() => decoder.close());
  return decoder;
}

/** A row of `blocks` blocks for the toy model, with the logits after every response token wanted. */
async function toyRow(decoder, seed, blocks) {
  const letters = (block) =>
    Array.from({ length: 50 + 9 * ((seed + block) % 5) }, (_, at) => "abcdefg"[(at * seed + block) % 7]);
  const pairs = Array.from({ length: blocks }, (_, block) => ({
    text: letters(block).join(""),
    summary: String(block % 3),
  }));
  const prompt = await decoder.prompts.encode({
    messages: [{ role: "user", content: `The same first words, then ${seed}` }],
  });
  const response = await decoder.model.vocabulary.tokenize(formatResponse({ blocks: pairs, answer: "X" }), true);
  return { prompt, response, probes: Array.from(response, (_, at) => prompt.tokens.length + at) };
}

describe("on llama.cpp", () => {
  it("completes a sequence four times the size of the cache, with the logits of a large cache", async () => {
    const model = toyModel();
    const [small, large] = [await opened({ model, cacheTokens: 256 }), await opened({ model, cacheTokens: 4096 })];
    const row = await toyRow(small, 1, 16);
    const [tight, roomy] = [await forceFeed(small, row), await forceFeed(large, row)];
    expect(row.response.length).toBeGreaterThan(4 * 256);
    expect(tight).toMatchObject({ reason: "stop", evictedBlocks: 16, logits: { length: row.response.length } });
    expect(largestGapOverRows(tight.logits, roomy.logits)).toBeLessThan(0.1);
    expect(await forceFeed(small, { ...row, eviction: { keepLastNBlocks: -1 } })).toMatchObject({
      reason: "cache_limit",
      peak: 256,
    });
  });

  it.each([
    ["swapped", 1e9],
    ["recomputed", 0],
  ])("gives sequences decoded together the logits that they give alone, though some are %s", async (how, swapBytes) => {
    const decoder = await opened({ model: toyModel(), cacheTokens: 512 }, { slots: 16, swapBytes });
    const rows = await Promise.all(
      Object.values(SETTINGS).map(async (eviction, seed) => ({ ...(await toyRow(decoder, seed + 1, 5)), eviction })),
    );
    const together = await Promise.all(rows.map((row) => forceFeed(decoder, row)));
    expect(decoder.engine.scheduler.totals[how]).toBeGreaterThan(2);
    expect(decoder.engine.scheduler.totals.sharedTokens).toBeGreaterThan(0);
    for (const [index, row] of rows.entries()) {
      const { logits, ...alone } = await forceFeed(decoder, row);
      expect(together[index]).toMatchObject({ ...alone, reason: "stop" });
      expect(largestGapOverRows(together[index].logits, logits)).toBeLessThan(0.1);
    }
    const unevicted = await forceFeed(decoder, { ...rows[0], eviction: { keepLastNBlocks: -1 } });
    expect(largestGapOverRows(together[0].logits, unevicted.logits)).toBeGreaterThan(0.5);
  });
});

const ROW = {
  problem: "A farmer has 17 sheep and buys 26. How many legs?",
  response: formatResponse({
    blocks: [
      {
        text: "The farmer starts with 17 sheep and buys 26 more at the market, so there are 43.",
        summary: "43 sheep.",
      },
      { text: "Each sheep has four legs. Four times 40 is 160, and 12 more makes 172.", summary: "172 legs." },
      { text: "Does the farmer count? The question asks only about the flock.", summary: "Farmer left out." },
      { text: "Check by dividing: 172 over 4 is 43, and 43 less 26 is 17, as given.", summary: "Checked." },
    ],
    answer: "The flock has",
  }),
};

describe("beside PyTorch", { tags: "train" }, () => {
  const [withRestart, withoutRestart] = [true, undefined].map((wanted) =>
    Object.fromEntries(Object.entries(SETTINGS).filter(([, { restartMode }]) => restartMode === wanted)),
  );
  it.each([
    ["HuggingFaceTB/SmolLM2-135M-Instruct", { default: {}, ...withRestart }],
    // Its sliding window is shorter than the row.
    ["olmo3", withoutRestart],
  ])(
    "%s, converted as documented, gives the logits of the block mask",
    { timeout: 600_000 },
    async (base, settings) => {
      const { checkpoint, gguf } = await convertedModel(base, workspace().root, "f16");
      const decoder = await opened({ model: gguf, cacheTokens: 4096 }, { slots: 16 });
      expect(decoder.model.canRestart).toBe(settings !== withoutRestart);
      for (const { name, masked, noEviction, reencoded } of await compareWithTorch(
        decoder,
        checkpoint,
        ROW,
        settings,
      )) {
        expect(masked, name).toBeLessThan(0.15);
        if (name !== "keep all") expect(Math.min(noEviction, reencoded), name).toBeGreaterThan(1);
      }
    },
  );
});
