import { buffer } from "node:stream/consumers";
import { defineCommand, EXIT } from "../../../jobs/command/command.js";
import { number } from "../../../jobs/command/render.js";
import { RecapkitError } from "../../../support/errors.js";
import { plural } from "../../../support/text.js";
import type { GenerateReport } from "./generate-memento.js";
import { generateOptions } from "./options.js";

export const command = defineCommand({
  options: generateOptions,
  common: ["model", "engine", "system", "maxTokens", "temperature", "seed"],
  interrupt: { resumes: false },
  async run(options, { json }, { onNotice }) {
    const { generateMemento } = await import("./generate-memento.js");
    const { createDisplay } = await import("./generation-display.js");
    const prompt = options.prompt === "-" ? await readStdin() : options.prompt;
    if (prompt === "") throw new RecapkitError("bad_option", "PROMPT is empty.");
    // Stop generating when the reader of stdout, such as `head`, closes the pipe.
    process.stdout.once("error", () => process.exit(EXIT.done));
    const display = createDisplay(!json);
    const report = await generateMemento({ ...options, prompt, onProgress: display.show }).finally(display.close);
    if (!json) onNotice(`\n${describeGeneration(report)}`);
    return { document: report, sections: [] };
  },
});

async function readStdin(): Promise<string> {
  const { legacyHookDecode } = await import("@exodus/bytes/encoding.js");
  return legacyHookDecode(await buffer(process.stdin))
    .replaceAll("\r\n", "\n")
    .replace(/\n$/, "");
}

function describeGeneration({ usage, seconds, seed, ended_by, model }: GenerateReport): string {
  const { peak_tokens: peak, full_peak_tokens: full, evicted_blocks: blocks } = usage.kv_cache;
  const cutOff = {
    stop: false,
    max_tokens: "Cut off by --max-tokens.",
    position_limit: `Cut off at ${number(model.max_model_len)} tokens with the prompt, the most that the model takes (--max-model-len).`,
    cache_limit: `Cut off: the cache of ${number(model.cache_tokens)} tokens is full. Raise --cache-tokens, or set --max-block-tokens.`,
  }[ended_by];
  const saving = `, against ${number(full)} with no eviction (${(full / peak).toFixed(1)}×)`;
  return [
    cutOff,
    `${plural(usage.completion_tokens, "token")} in ${seconds.toFixed(1)} s on ${model.device}, with seed ${seed}.`,
    `${plural(blocks, "block")} evicted. Peak cache: ${plural(peak, "token")}${blocks > 0 ? saving : ""}.`,
  ]
    .filter(Boolean)
    .join("\n");
}
