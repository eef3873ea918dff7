import { existsSync } from "node:fs";
import { join } from "node:path";
import { defineCommand } from "../../jobs/command/command.js";
import { number } from "../../jobs/command/render.js";
import { DEFAULT_CLASSIFIERS } from "../../models/classifier/classify.js";
import { MODEL_FOLDER } from "../../models/trained-files.js";
import { plural } from "../../support/text.js";
import { describeTraining } from "../../training/describe-training.js";
import { type DramaTrainOptions, dramaTrainOptions } from "./options.js";
import type { DramaTrainReport } from "./train-drama.js";

const METRIC_BY_LABEL = {
  Loss: "loss",
  "Caption reward": "caption",
  "  precision": "precision",
  "  recall": "recall",
  "  contradicted share": "contradicted_share",
  "  invented share": "invented_share",
  "  words": "caption_words",
  Accuracy: "accuracy",
  "Well-formed": "format",
  "Cut off": "cut_off",
  "Gap to vLLM": "logprob_gap",
};

export const command = defineCommand({
  description:
    'Train a Qwen-VL model by SAGA\'s settings: SFT, then GRPO with a reward that checks the claims of its captions. The same command again resumes. --base is the model to train; --model, --temperature and the other options under "RL reward" only say how rollouts are scored.',
  options: dramaTrainOptions,
  common: ["base", "out", "stage", "dryRun", "lora", "clips", "graphs"],
  interrupt: { awaitsReplies: false },
  async run(options) {
    const { trainDrama } = await import("./train-drama.js");
    const report = await trainDrama(options);
    const { sections, hasFaults } = describeTraining(report, options.out, METRIC_BY_LABEL);
    const model = report.status === "finished" && `The model is in ${join(options.out ?? "", MODEL_FOLDER)}.`;
    const { ROLLOUTS_FILE } = await import("../../training/train-folder.js");
    const { describeScorerChange } = await import("./scorer-history.js");
    const sample =
      model &&
      existsSync(join(options.out ?? "", ROLLOUTS_FILE)) &&
      `To read a sample of the rollouts, with their checked claims: recapkit view ${options.out}`;
    const rewards = [describeRewards(report, options), describeScorerChange(report.scorers ?? []), sample];
    return { document: report, hasFaults, sections: [...sections, ...rewards, model] };
  },
});

function describeRewards(
  { unscored, usage }: DramaTrainReport,
  { profile, classifier, classifierUrl, model, judgeModel, rewardUrl }: DramaTrainOptions,
): string | undefined {
  if (!unscored) return undefined;
  const reader =
    profile === "saga"
      ? `Extractor: ${model ?? "built-in"}`
      : `Classifier: ${classifier ?? (classifierUrl ? "served" : DEFAULT_CLASSIFIERS)}`;
  const source =
    rewardUrl || process.env.RECAPKIT_URL
      ? "Rewards came from the running server."
      : `${reader}. Judge: ${judgeModel ?? model ?? "built-in"}.`;
  const cost = usage?.cost_usd ? ` They cost $${usage.cost_usd.toFixed(2)}.` : "";
  if (unscored.caption + unscored.outcome === 0) return `${source}${cost} Every rollout was scored.`;
  return `${source}${cost}\n${plural(unscored.caption, "caption")} and ${number(unscored.outcome)} of the answers could not be scored, and gave no advantage.`;
}
