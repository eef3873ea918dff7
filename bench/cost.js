// Calls and prompt tokens for traces of about 12,000 tokens, against a scripted model with the published pass rates.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { buildMementos, estimateMementos } from "../dist/index.js";
import { countTokens } from "../dist/models/tokenizer.js";
import { startModel } from "../test/support/scripted-model.js";
import { extractThinking, realTraces } from "../test/support/shared-data.js";
import { inScratchFolder } from "./scratch.js";

const TRACE_TOKENS = 12_000;
// Verdicts are as long as those with which the original was measured: about 250 tokens.
const feedback = "State the method that the block settled on, and say which check confirmed the result. ".repeat(13);

/** Every real trace that is long enough, cut back to the paragraph nearest the wanted length. */
const traces = realTraces().flatMap((trace) => {
  let [thinking, tokens] = ["", 0];
  for (const paragraph of extractThinking(trace).split(/(?<=\n\n)/)) {
    thinking += paragraph;
    tokens += countTokens(paragraph);
    if (tokens >= TRACE_TOKENS) return [{ problem: trace.problem, thinking, final_response: "Done." }];
  }
  return [];
});
const traceTokens = traces.reduce((total, { thinking }) => total + countTokens(thinking), 0);

/** Prompt tokens that repeat the start of an earlier prompt, by OpenAI's rule of 1,024 tokens or more. */
function cacheableTokens(requests) {
  const prompts = requests.map(({ body }) => body.messages.map(({ content }) => content).join("\n")).sort();
  return prompts.slice(1).reduce((total, prompt, index) => {
    let length = 0;
    while (length < prompt.length && prompt[length] === prompts[index][length]) length++;
    const tokens = countTokens(prompt.slice(0, length));
    return total + (tokens >= 1024 ? tokens : 0);
  }, 0);
}

const MODES = [
  ["default", {}, 0.25],
  ...[0, 0.25, 0.5, 0.72].map((dropRate) => [
    `thrifty, ${dropRate * 100}% of drafts ignore their facts`,
    { judge: "flagged" },
    dropRate,
  ]),
];
const results = { "the original (published measurement)": { calls: 37, "prompt/trace": 11.2 } };
await inScratchFolder(async (folder) => {
  const input = join(folder, "traces.json");
  writeFileSync(input, JSON.stringify(traces));
  for (const [index, [name, mode, dropRate]] of MODES.entries()) {
    const server = await startModel({ dropRate, feedback });
    const options = { input, model: "scripted", baseUrl: server.url, ...mode };
    const { usage, rows, statistics, refinement } = await buildMementos({
      ...options,
      out: join(folder, `out-${index}`),
    });
    await server.close();
    if (rows.failed > 0) throw new Error(`${rows.failed} rows failed in the ${name} mode.`);
    const share = (tokens) => Number((tokens / traceTokens).toFixed(2));
    results[name] = {
      calls: Number((usage.calls / rows.written).toFixed(1)),
      "prompt/trace": share(usage.prompt_tokens),
      cacheable: share(cacheableTokens(server.requests)),
      estimated: share((await estimateMementos(options)).usage.prompt_tokens),
      rewritten: Number((refinement.rewritten_mementos / statistics.blocks).toFixed(2)),
    };
    if (index === 0)
      console.table(
        usage.by_stage.map(({ stage, calls, prompt_tokens, completion_tokens }) => ({
          stage,
          calls,
          prompt: share(prompt_tokens),
          reply: share(completion_tokens),
        })),
      );
  }
});
console.log(`${traces.length} traces of ${Math.round(traceTokens / traces.length)} tokens on average`);
console.table(results);
