import { join } from "node:path";
import type { Command } from "commander";
import { INPUT_HELP } from "../../datasets/input-options.js";
import { ACCEPTED_ONLY_HELP, addInputFlags, toNumber } from "../../jobs/command/flags.js";
import { shellWord } from "../../jobs/command/render.js";
import { runCommand } from "../../jobs/command/run-command.js";
import { addTrainFlags, addTrainOutputFlags } from "../../training/train-flags.js";
import { describeTraining } from "../../training/train-output.js";
import type { MementoTrainOptions, MementoTrainReport } from "./train-mementos.js";

const FIGURES = {
  Loss: "loss",
  Reward: "reward",
  "Well-formed": "well_formed",
  "Cut off": "completions/clipped_ratio",
};

export function mementoTrainCommand(parent: Command): void {
  const command = parent
    .command("train")
    .summary("train a memento model, and write it as a Hugging Face folder and a GGUF")
    .description(
      "Train a memento model with TRL, by the paper's settings, and write it as a Hugging Face folder and a GGUF. The same command again resumes.",
    )
    .argument("<INPUT...>", `a memento dataset, or for RL problems with gold answers: ${INPUT_HELP}`);
  addTrainOutputFlags(command)
    .option("--stage <name>", "1 (full attention), 2 (blocks hidden), control (no mementos) or rl (default: 1,2)")
    .option("--gguf <type>", "f16, bf16, f32, q8_0 or none (default: f16)")
    .option("--chat-template <file>", "a Jinja template, in place of the model's own");
  addInputFlags(command)
    .option("--accepted-only", ACCEPTED_ONLY_HELP)
    .optionsGroup("Eviction, which the model then remembers:")
    .option("--keep-last-n-blocks <n>", "finished blocks that stay in view (default: 0)", toNumber)
    .option("--mask-delimiters", "hide <|block_start|> and <|block_end|> too (default: only for Phi models)")
    .option("--no-mask-delimiters", "keep them")
    .option("--keep-last-block-for-answer", "hide a block only when the next one starts")
    .option("--full-attention-share <x>", "rows of stage 2 that hide nothing, from 0 to 1 (default: 0)", toNumber)
    .optionsGroup("For --stage rl:")
    .option("--max-block-tokens <n>", "force <|block_end|> at this length; 0 never (default: 7000)", toNumber)
    .option("--rollout-batch <n>", "rollouts that one process decodes together (default: 16)", toNumber)
    .option("--prompt <file>", "your own prompt, with {{problem}} in it; evaluate with the same")
    .option("--problem-field <path>", "for rows whose shape is not recognised")
    .option("--gold-field <path>", "the same, for the right answer");
  addTrainFlags(command, {
    epochs: "5, and 1 in RL",
    batch: "512, and 64 in RL",
    learningRate: "8e-5, and 1e-6 in RL",
    maxTokens: "32768, or the model's limit if lower",
  }).action((input: string[], { json, ...flags }: Omit<MementoTrainOptions, "input"> & { json?: boolean }) =>
    runCommand(
      json,
      async (hooks) => {
        const { trainMementos } = await import("./train-mementos.js");
        const report = await trainMementos({ ...flags, ...hooks, input });
        const { sections, hasFaults } = describeTraining(report, flags.out, FIGURES);
        return {
          document: report,
          hasFaults: hasFaults || (report.gguf !== undefined && "error" in report.gguf),
          sections: [...sections, report.status === "finished" && whatWasWritten(report, flags.out ?? "")],
        };
      },
      { awaitsReplies: false },
    ),
  );
}

function whatWasWritten({ gguf }: MementoTrainReport, out: string): string {
  const folder = `The model is in ${join(out, "model")}.`;
  if (!gguf) return folder;
  if ("error" in gguf)
    return `${folder} It has no GGUF; the same command tries again, and --gguf none does not.\n${gguf.error}`;
  return `${folder} To try it:\n  recapkit memento generate --model ${shellWord(join(out, gguf.file))} "What is 17 times 23?"`;
}
