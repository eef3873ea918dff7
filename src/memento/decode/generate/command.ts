import { buffer } from "node:stream/consumers";
import type { Command } from "commander";
import { EXIT } from "../../../jobs/command/command.js";
import { collect } from "../../../jobs/command/flags.js";
import { number } from "../../../jobs/command/render.js";
import { runCommand } from "../../../jobs/command/run-command.js";
import { RecapkitError } from "../../../support/errors.js";
import { plural } from "../../../support/text.js";
import { addDecodeFlags } from "../decode-flags.js";
import type { GenerateOptions, GenerateReport } from "./generate-memento.js";

export function mementoGenerateCommand(parent: Command): void {
  const command = parent
    .command("generate")
    .description("answer one prompt with a GGUF model, showing its blocks being evicted")
    .argument("<PROMPT>", "the user's message, in quotes, or - to read it from stdin");
  addDecodeFlags(command)
    .option("--stop <text>", "end before this text; may be repeated", collect)
    .optionsGroup("Options:")
    .option("--system <text>", "a system message")
    .option("--raw", "feed PROMPT as it is, with no chat template")
    .option("--json", "print one JSON document, with the response and its cache use")
    .action((given: string, { json, ...flags }: Omit<GenerateOptions, "prompt"> & { json?: boolean }) =>
      runCommand(
        json,
        async ({ signal, onNotice }) => {
          const [{ generateMemento }, { generationDisplay }] = await Promise.all([
            import("./generate-memento.js"),
            import("./generation-display.js"),
          ]);
          const prompt = given === "-" ? await readStdin() : given;
          if (prompt === "") throw new RecapkitError("bad_option", "PROMPT is empty.");
          // Once a reader such as `head` has gone, there is nobody to generate for.
          process.stdout.once("error", () => process.exit(EXIT.done));
          const display = generationDisplay(!json);
          const report = await generateMemento({
            ...flags,
            prompt,
            signal,
            onNotice,
            onProgress: display.show,
          }).finally(display.close);
          if (!json) onNotice(`\n${summaryOf(report)}`);
          return { document: report, sections: [] };
        },
        { resumes: false },
      ),
    );
}

async function readStdin(): Promise<string> {
  const { legacyHookDecode } = await import("@exodus/bytes/encoding.js");
  return legacyHookDecode(await buffer(process.stdin))
    .replaceAll("\r\n", "\n")
    .replace(/\n$/, "");
}

function summaryOf({ usage, seconds, seed, ended_by, model }: GenerateReport): string {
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
