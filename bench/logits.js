// The engine's logits beside PyTorch's, on real weights and a real row, for every eviction setting.
// Usage: node bench/logits.js [HUB_MODEL | the --out of memento train]. Needs RECAPKIT_TEST_DATA and RECAPKIT_TEST_PYTHON.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { formatResponse, parseResponse } from "../dist/index.js";
import { openDecoder, SETTINGS } from "../test/support/force-feed.js";
import { compareWithTorch, convertedModel } from "../test/support/torch-comparison.js";
import { mementoRows } from "./memento-rows.js";
import { inScratchFolder } from "./scratch.js";

const base = process.argv[2] ?? "HuggingFaceTB/SmolLM2-135M-Instruct";
await inScratchFolder(async (folder) => {
  const trained = { checkpoint: join(base, "model"), gguf: join(base, "model.gguf") };
  const { checkpoint, gguf } = existsSync(trained.gguf) ? trained : await convertedModel(base, folder, "f16");
  const decoder = await openDecoder(
    { model: gguf, cacheTokens: 16_384, maxModelLen: 2 ** 20 },
    { slots: 16, swapBytes: 4e9 },
  );
  const [{ row }] = await mementoRows(decoder, { count: 1, least: 2000, most: 4000, meanBlockTokens: [200, 300] });
  const { blocks, answer } = parseResponse(row.response);
  row.response = formatResponse({ blocks: blocks.slice(0, 4), answer: answer.slice(0, 80) });
  console.log(
    "The largest gap in any logit, from PyTorch with the block mask / with no eviction / on the kept text alone:",
  );
  for (const { name, tokens, evictedBlocks, ...gaps } of await compareWithTorch(decoder, checkpoint, row, SETTINGS)) {
    const figures = Object.values(gaps).map((gap) => gap.toFixed(3));
    console.log(`${name} (${tokens} tokens, ${evictedBlocks} evictions): ${figures.join(" / ")}`);
  }
  await decoder.close();
});
