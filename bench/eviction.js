// Tokens a second with eviction and without, on real rows fed one token at a time through the same cache.
// Usage: node bench/eviction.js MODEL.gguf [ROWS] [CACHE_TOKENS]. Needs RECAPKIT_TEST_DATA.

import { DEFAULT_EVICTION } from "../dist/memento/decode/eviction/eviction-options.js";
import { Sampler } from "../dist/memento/decode/llama/sampler.js";
import { DEFAULT_SAMPLING } from "../dist/memento/decode/sampling.js";
import { areaOf, peakOf, replay } from "../dist/memento/kv/replay.js";
import { REPLAY_DELIMITERS, toReplayTokens } from "../dist/memento/kv/token-counter.js";
import { sum } from "../dist/support/numbers.js";
import { forceFeed, openDecoder } from "../test/support/force-feed.js";
import { mementoRows } from "./memento-rows.js";

const [model, count = 8, cacheTokens = 16_384] = process.argv.slice(2);
const decoder = await openDecoder({ model, cacheTokens: Number(cacheTokens) }, { slots: 64, swapBytes: 4e9 });
const { positions, vocabulary, device } = decoder.model;
const most = Math.min(positions, Number(cacheTokens));
const rows = await mementoRows(decoder, { count: Number(count), least: most * 0.75, most });
const tokens = sum(rows.map(({ response }) => response.length));
const delimiterIds = ["block_start", "block_end", "summary_start", "summary_end"].map((name) =>
  vocabulary.controlTokens.get(`<|${name}|>`),
);
console.log(`${tokens} tokens to generate on ${device}, with a cache of ${cacheTokens}.`);

async function measure(name, keepLastNBlocks) {
  const eviction = { ...DEFAULT_EVICTION, keepLastNBlocks };
  const sampler = new Sampler(DEFAULT_SAMPLING, 0, []);
  const before = { ...decoder.engine.scheduler.totals };
  const started = performance.now();
  // A token is still drawn at every step, so that sampling is paid for.
  const ends = await Promise.all(
    rows.map((row) => forceFeed(decoder, { ...row, eviction, onLogits: (logits) => sampler.next(logits) })),
  );
  const rate = (1000 * tokens) / (performance.now() - started);
  const agreeing = rows.filter(({ prompt, response }, index) => {
    const curve = replay(
      prompt.tokens.length,
      toReplayTokens([...response], { delimiterIds }),
      REPLAY_DELIMITERS,
      eviction,
    );
    return peakOf(curve) === ends[index].peak && areaOf(curve) === ends[index].area;
  });
  const [peak, area] = ["peak", "area"].map((key) => sum(ends.map((end) => end[key])) / rows.length);
  const [swapped, recomputed] = ["swapped", "recomputed"].map(
    (key) => decoder.engine.scheduler.totals[key] - before[key],
  );
  console.log(
    `${name}: ${rate.toFixed(1)} tokens/s, mean peak ${Math.round(peak)}, ${swapped} swapped out, ${recomputed} recomputed. The replay agrees on ${agreeing.length} of ${rows.length}.`,
  );
  return { rate, peak, area };
}

const on = await measure("With eviction", 0);
const off = await measure("Without", -1);
console.log(
  `Eviction has ${(on.rate / off.rate).toFixed(2)} times the tokens a second; the peak is ${(off.peak / on.peak).toFixed(2)} times lower and the area ${(off.area / on.area).toFixed(2)}.`,
);
await decoder.close();
