import { join } from "node:path";
import type { Command } from "commander";
import { INPUT_HELP } from "../../datasets/input-options.js";
import {
  ACCEPTED_ONLY_HELP,
  addInputFlags,
  CLIPS_HELP,
  collect,
  GRAPHS_HELP,
  toNumber,
} from "../../jobs/command/flags.js";
import { number } from "../../jobs/command/render.js";
import { runCommand } from "../../jobs/command/run-command.js";
import { plural } from "../../support/text.js";
import { addTrainFlags, addTrainOutputFlags } from "../../training/train-flags.js";
import { describeTraining } from "../../training/train-output.js";
import { addRewardFlags } from "../reward/command.js";
import type { DramaTrainOptions } from "./options.js";
import type { DramaTrainReport } from "./train-drama.js";

const FIGURES = {
  Loss: "loss",
  "Caption reward": "caption",
  Accuracy: "accuracy",
  "Well-formed": "format",
  "Cut off": "cut_off",
};

type Flags = Omit<DramaTrainOptions, "input">;

export function dramaTrainCommand(parent: Command): void {
  const command = parent
    .command("train")
    .summary("train a Qwen-VL model to caption, reason and answer")
    .description(
      "Train a Qwen-VL model by SAGA's settings: SFT, then GRPO with the graph reward on its captions. The same command again resumes.",
    )
    .argument("<INPUT...>", `annotations in M-Drama's layout: ${INPUT_HELP}`);
  addTrainOutputFlags(command).option("--stage <name>", "sft, rl, or sft,rl for both in turn (default: sft)");
  addInputFlags(command)
    .option("--accepted-only", ACCEPTED_ONLY_HELP)
    .option("--clips <dir>", CLIPS_HELP)
    .option("--max-frames <n>", "of one clip; evaluate with the same (default: 192)", toNumber)
    .option("--system-prompt <file>", "your own instructions; evaluate with the same file");
  addTrainFlags(command, {
    epochs: "2, and 1 in RL",
    batch: "64",
    learningRate: "1e-5, and 1e-6 in RL",
    maxTokens: "16384, and 20000 in RL",
  })
    .optionsGroup("For --stage rl:")
    .option("--graphs <file>", GRAPHS_HELP, collect)
    .option("--caption-loss-weight <x>", "the caption term's share of the loss (default: 0.75)", toNumber)
    .option("--max-reply-tokens <n>", "where a rollout is cut off (default: 2048)", toNumber)
    .option("--rollout-batch <n>", "most rollouts that one process generates together (default: 8)", toNumber)
    .option("--reward-url <url>", "a running drama serve (default: $RECAPKIT_URL, else one is started, as below)");
  const ownFlags = command.options.length;
  command.optionsGroup("Scoring:").option("--threads <n>", "for a local embedder (default: all, up to 8)", toNumber);
  addRewardFlags(command, "inside --out");
  // Otherwise --model and --temperature would seem to be about the model in training.
  for (const option of command.options.slice(ownFlags)) option.helpGroup(`RL reward. ${option.helpGroupHeading}`);

  command.action((input: string[], { json, ...flags }: Flags & { json?: boolean }) =>
    runCommand(
      json,
      async (hooks) => {
        const { trainDrama } = await import("./train-drama.js");
        const report = await trainDrama({ ...flags, ...hooks, input });
        const { sections, hasFaults } = describeTraining(report, flags.out, FIGURES);
        const model = report.status === "finished" && `The model is in ${join(flags.out ?? "", "model")}.`;
        return { document: report, hasFaults, sections: [...sections, aboutRewards(report, flags), model] };
      },
      { awaitsReplies: false },
    ),
  );
}

function aboutRewards(
  { unscored, usage }: DramaTrainReport,
  { model, judgeModel, rewardUrl }: Flags,
): string | undefined {
  if (!unscored) return undefined;
  const source =
    rewardUrl || process.env.RECAPKIT_URL
      ? "Rewards came from the running server."
      : `Extractor: ${model ?? "built-in (English only)"}. Judge: ${judgeModel ?? model ?? "built-in"}.`;
  const cost = usage?.cost_usd ? ` They cost $${usage.cost_usd.toFixed(2)}.` : "";
  if (unscored.caption + unscored.outcome === 0) return `${source}${cost} Every rollout was scored.`;
  return `${source}${cost}\n${plural(unscored.caption, "caption")} and ${number(unscored.outcome)} of the answers could not be scored, and gave no advantage.`;
}
