import type { Command } from "commander";
import { INPUT_HELP } from "../../datasets/input-options.js";
import { addResultFlags, describeEvaluation } from "../../evaluation/eval-output.js";
import {
  addGeneralFlags,
  addInputFlags,
  addPaceFlags,
  addServerOfModelFlags,
  collect,
  toJson,
  toNumber,
} from "../../jobs/command/flags.js";
import { describeEstimate, withStopNotice } from "../../jobs/command/long-job.js";
import { runCommand } from "../../jobs/command/run-command.js";
import { addEvictionFlags } from "../decode/decode-flags.js";
import type { MementoEvalOptions } from "./options.js";
import { PRESET_NAMES } from "./presets.js";

type Flags = Omit<MementoEvalOptions, "input"> & { json?: boolean; estimate?: boolean };

export function mementoEvalCommand(parent: Command): void {
  const command = parent
    .command("eval")
    .summary("measure a model's accuracy and cache on a file of problems")
    .description(
      "Measure accuracy, with error bars, and the KV cache on a file of problems. With no --model, the file's own responses are scored. The same command again resumes, and retries failed samples.",
    )
    .argument("<INPUT...>", `problems with their gold answers: ${INPUT_HELP}`);
  addResultFlags(command, "problems", "1, 2, 4 and so on");
  addInputFlags(command, "test, else train")
    .option("--preset <name>", `samples as in the paper: ${PRESET_NAMES.join(", ")}`)
    .option("--problem-field <path>", "for rows whose shape is not recognised")
    .option("--gold-field <path>", "the same, for the right answer")
    .option("--response-field <path>", "the same, for saved responses")
    .option("--id-field <path>", "the same, for a problem's id")
    .option("--grades <file>", "the _eval_all.json that LiveCodeBench's grader made of this run's code", collect)
    .optionsGroup("Model (with none, saved responses are scored):")
    .option("--model <name>", "a GGUF file, or a model on any OpenAI-compatible server");
  addServerOfModelFlags(command)
    .option("--samples <n>", "for each problem (default: the preset's, else 1)", toNumber)
    .option("--max-tokens <n>", "most tokens in a response (default: 30000)", toNumber)
    .option("--temperature <t>", "(default: 0.6; a default that the server refuses is left out)", toNumber)
    .option("--top-p <p>", "(default: 0.95)", toNumber)
    .option("--top-k <n>", "(default: 20)", toNumber)
    .option("--seed <n>", "from which each sample's seed comes (default: 0)", toNumber)
    .option("--prompt <file>", "your own prompt, with {{problem}} in it")
    .option("--system <text>", "a system message (default: none)")
    .option("--extra-body <json>", 'more request fields; a null leaves one out, as in {"top_k":null}', toJson)
    .optionsGroup("For a GGUF file:")
    .option("--chat-template <file>", "a Jinja template, in place of the model's own")
    .option("--max-model-len <n>", "most tokens of prompt and response (default: the model's)", toNumber)
    .option("--cache-tokens <n>", "size of the KV cache (default: fitted to the free memory)", toNumber)
    .option("--gpu-layers <n>", "layers on the GPU, if there is one (default: all)", toNumber);
  addEvictionFlags(command, true).option(
    "--max-block-tokens <n>",
    "force <|block_end|> at this length (default: never)",
    toNumber,
  );
  addGeneralFlags(addPaceFlags(command, { timeout: 3600 })).action(
    (input: string[], { json, estimate, ...flags }: Flags) =>
      runCommand(json, async (hooks) => {
        const { estimateMementoEval, evaluateMementos } = await import("./evaluate-mementos.js");
        const { mementoPage } = await import("./page.js");
        const options = { ...flags, ...hooks, input };
        if (estimate) return describeEstimate(await estimateMementoEval(options), "prompts", "sample");
        const report = await withStopNotice(evaluateMementos(options), hooks, flags.out, "sample");
        return describeEvaluation(report, mementoPage(report), flags.out, report.files);
      }),
  );
}
