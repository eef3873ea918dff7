import { z } from "zod";
import { loadPrompt } from "../../models/prompts.js";
import { RecapkitError } from "../../support/errors.js";
import { shortHashOf } from "../../support/hash.js";
import { flagOf, parseOptions } from "../../support/options/declare.js";
import { nonEmptyText, numberFrom, textList, wholeNumber } from "../../support/options/values.js";
import { type TrainOptions, trainOptions } from "../../training/options.js";
import { type StageChoice, stageOption } from "../export/stage-option.js";
import { TRAININGS, type Training } from "../export/targets/target.js";
import { ROLLOUT_TOKENS } from "../export/token-cost.js";
import { type RewardModelOptions, rewardModelOptions } from "../reward/serve-rewards.js";
import { SAMPLING } from "../task/task-prompt.js";

/** The flags of `recapkit drama train`, in camel case. `model` and `temperature` are the reward's, as in `serveRewards`. */
export interface DramaTrainOptions extends TrainOptions, RewardModelOptions {
  /** `sft` by default. */
  stage?: StageChoice;
  /** The folder of `VIDEO_ID.mp4` files. By default, `clips` in the input's folder. */
  clips?: string;
  /** For RL. By default, `gt_graphs.json` in the input's folder. */
  graphs?: string | string[];
  /** A file of instructions in place of ours. */
  systemPrompt?: string;
  /** Of one clip; 192 by default. */
  maxFrames?: number;
  /** The caption term's share of the RL loss; 0.75 by default. */
  captionLossWeight?: number;
  /** Where a rollout is cut off; 2048 by default. */
  maxReplyTokens?: number;
  /** The most rollouts of one prompt that a process generates together; 8 by default. */
  rolloutBatch?: number;
  /** A running `drama serve`; `RECAPKIT_URL` by default. With neither, the command starts its own. */
  rewardUrl?: string;
}

const rlOptions = {
  graphs: textList,
  captionLossWeight: numberFrom(0, 1).default(0.75),
  maxReplyTokens: wholeNumber(1).default(ROLLOUT_TOKENS),
  rolloutBatch: wholeNumber(1, 1024).default(8),
  rewardUrl: nonEmptyText.optional(),
};

const dramaTrainOptions = z.strictObject({
  ...trainOptions,
  ...rewardModelOptions,
  ...rlOptions,
  stage: stageOption.default("sft"),
  split: nonEmptyText.toLowerCase().default("train"),
  clips: nonEmptyText.optional(),
  systemPrompt: nonEmptyText.optional(),
  maxFrames: wholeNumber(2, 4 * SAMPLING.maxFrames).default(SAMPLING.maxFrames),
});

export type DramaTrainSettings = z.output<typeof dramaTrainOptions> & {
  trainings: Training[];
  /** Those that were given, for a server of our own. */
  reward: RewardModelOptions;
};

export function resolveOptions(options: DramaTrainOptions): DramaTrainSettings {
  const settings = parseOptions(dramaTrainOptions, options);
  const trainings = TRAININGS.filter((name) => settings.stage.split(",").includes(name));
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  const forReward = given.filter(([name]) => name in rewardModelOptions);
  const forRl = given.find(([name]) => name in rewardModelOptions || name in rlOptions || name === "rollouts");
  if (forRl && !trainings.includes("rl"))
    throw new RecapkitError(
      "bad_option",
      `${flagOf(forRl[0])} is only for --stage rl.${forRl[0] === "model" ? " The model to train is --base." : ""}`,
    );
  const rewardUrl = settings.rewardUrl ?? (process.env.RECAPKIT_URL?.trim() || undefined);
  if (rewardUrl && forReward.length > 0)
    throw new RecapkitError(
      "bad_option",
      `${flagOf(forReward[0][0])}: a running server keeps its own settings. Give that to recapkit drama serve, or leave out --reward-url and RECAPKIT_URL.`,
    );
  if (settings.maxCost !== undefined && settings.machines > 1)
    throw new RecapkitError(
      "bad_option",
      "--max-cost: several machines need one server to count for all. Start recapkit drama serve --max-cost, and give it as --reward-url.",
    );
  return { ...settings, trainings, rewardUrl, reward: Object.fromEntries(forReward) };
}

/** What decides an RL run's rewards and loss, so that it cannot resume under others. Addresses and keys may change. */
export function rlShaping(settings: DramaTrainSettings): Record<string, unknown> {
  const { captionLossWeight, maxReplyTokens } = settings;
  const { model, judgeModel, embedder, profile, thresholds, formatWeight } = settings.reward;
  const prompts = (["graphPrompt", "answerPrompt", "summaryPrompt"] as const).map((name) => {
    const file = settings.reward[name];
    return [name, file && shortHashOf(loadPrompt("", flagOf(name), file))];
  });
  return {
    captionLossWeight,
    maxReplyTokens,
    model,
    judgeModel,
    embedder,
    profile,
    thresholds,
    formatWeight,
    ...Object.fromEntries(prompts),
  };
}
