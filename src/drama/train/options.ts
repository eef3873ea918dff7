import { z } from "zod";
import { INPUT_HELP, inputOptions } from "../../datasets/input-options.js";
import { RecapkitError } from "../../support/errors.js";
import { amend, flagOf, group, infoOf, option, parseOptions } from "../../support/options/declare.js";
import { nonEmptyText, numberFrom, optionalText, wholeNumber } from "../../support/options/values.js";
import { COVERED_BY_ROW_HASH, RL_HEADING, trainOptions } from "../../training/options.js";
import type { Hyperparameters } from "../../training/recipe.js";
import { samplerOptions } from "../../training/sampler.js";
import { frameLimit } from "../eval/options.js";
import type { TrainingStage } from "../export/targets/target.js";
import { clipsOption, graphsOption, stageOption, systemPromptOption } from "../options.js";
import { type RewardModelOptions, rewardModelOptions } from "../reward/options.js";
import { ROLLOUT_TOKENS, SAMPLING } from "../task/limits.js";

/** The SAGA paper's hyperparameters for its video model. It gives no warm-up, and no weight decay for SFT. */
export const PAPER: Record<TrainingStage, Hyperparameters> = {
  sft: { epochs: 2, batch: 64, learningRate: 1e-5, schedule: "cosine", warmup: 0, weightDecay: 0, maxTokens: 16_384 },
  rl: {
    epochs: 1,
    batch: 64,
    rollouts: 8,
    learningRate: 1e-6,
    schedule: "constant",
    warmup: 0,
    weightDecay: 0.01,
    maxTokens: 20_000,
  },
};

/** `COVERED_BY_ROW_HASH` lets an option change on a resume, which checks the hash of the training rows instead. */
const exampleOptions = group("Input", {
  input: amend(inputOptions.input, { help: `annotations in M-Drama's layout: ${INPUT_HELP}` }),
  split: option(nonEmptyText.toLowerCase().default("train"), {
    help: "the split to train on",
    value: "name",
    ...COVERED_BY_ROW_HASH,
  }),
  clips: amend(clipsOption, COVERED_BY_ROW_HASH),
  maxFrames: option(frameLimit.default(SAMPLING.maxFrames), { help: "most frames of a clip; evaluate with the same" }),
  systemPrompt: amend(systemPromptOption, COVERED_BY_ROW_HASH),
});

const rlOptions = group(RL_HEADING, {
  graphs: amend(graphsOption, COVERED_BY_ROW_HASH),
  captionLossWeight: option(numberFrom(0, 1).default(0.75), { help: "the caption term's share of the loss" }),
  maxReplyTokens: option(wholeNumber(1).default(ROLLOUT_TOKENS), { help: "the length at which a rollout is cut off" }),
  rolloutBatch: option(wholeNumber(1, 1024).default(8), {
    help: "with Transformers, most rollouts that one process generates together",
    resume: "ignore",
  }),
  rewardUrl: option(optionalText, {
    help: "a running drama serve",
    value: "url",
    shownDefault: "$RECAPKIT_URL, else one is started with the RL reward options",
    resume: "ignore",
  }),
});

const ownRewardOptions = {
  ...rewardModelOptions,
  model: amend(rewardModelOptions.model, {
    help: "the hosted model that judges answers, and with --profile saga extracts graphs; the model to train is --base",
  }),
  temperature: amend(rewardModelOptions.temperature, {
    help: "the temperature of that hosted model, and not of the rollouts",
    stored: (temperature) => temperature,
  }),
  cache: amend(rewardModelOptions.cache, { shownDefault: "inside --out" }),
};

/** The options of the reward server that RL starts. Their headings say that they are not about the model in training. */
const rewardOptions = Object.fromEntries(
  Object.entries(ownRewardOptions).map(([name, schema]) => {
    const { heading = "Reward" } = infoOf(schema);
    return [name, amend(schema, { heading: heading === "Reward" ? "RL reward" : `RL reward. ${heading}` })];
  }),
) as typeof ownRewardOptions;

export const dramaTrainOptions = z.strictObject({
  ...trainOptions(PAPER),
  stage: option(stageOption.default("sft"), {
    help: "sft, rl, or sft,rl for both in turn",
    value: "name",
    parse: String,
  }),
  ...exampleOptions,
  ...rlOptions,
  ...rewardOptions,
});

export type DramaTrainOptions = z.input<typeof dramaTrainOptions>;

export type DramaTrainSettings = z.output<typeof dramaTrainOptions> & {
  trainings: TrainingStage[];
  /** The reward options that the caller gave, without their defaults. */
  reward: RewardModelOptions;
};

/** Validates the options, and refuses those that would have no effect. */
export function resolveOptions(options: DramaTrainOptions): DramaTrainSettings {
  const settings = parseOptions(dramaTrainOptions, options);
  const trainings = settings.stage.split(",") as TrainingStage[];
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  const forReward = given.filter(([name]) => name in rewardOptions);
  const forRl = given.find(
    ([name]) => name in rewardOptions || name in rlOptions || name in samplerOptions || name === "rollouts",
  );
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

/**
 * The settings that a resume is checked against. RL options are included only with RL, and reward options if given.
 * `unrecorded` names any that the folder is too old to have.
 */
export function recordedSettings(settings: DramaTrainSettings, unrecorded: string[]): Record<string, unknown> {
  const hasRl = settings.trainings.includes("rl");
  const isRecorded = (name: string): boolean =>
    name in rewardOptions ? name in settings.reward && !unrecorded.includes(name) : hasRl || !(name in rlOptions);
  return Object.fromEntries(Object.entries(settings).filter(([name]) => isRecorded(name)));
}
