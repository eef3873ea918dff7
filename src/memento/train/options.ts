import { z } from "zod";
import { INPUT_HELP, inputOptions } from "../../datasets/input-options.js";
import { amend, flagOf, group, option } from "../../support/options/declare.js";
import { numberFrom, wholeNumber } from "../../support/options/values.js";
import { COVERED_BY_ROW_HASH, RL_HEADING, TRAINING_HEADING, trainOptions } from "../../training/options.js";
import type { Hyperparameters } from "../../training/recipe.js";
import { samplerOptions } from "../../training/sampler.js";
import { DEFAULT_EVICTION, evictionOptions } from "../decode/eviction/eviction-options.js";
import { engineOptions } from "../decode/options.js";
import { problemOptions } from "../eval/options.js";

/** Stages 1 and 2 are SFT on reasoning blocks with summaries (mementos). In 2, a summarised block is hidden, or evicted. */
const STAGES = ["1,2", "1", "2", "control", "rl"] as const;
const GGUF_TYPES = ["f16", "bf16", "f32", "q8_0", "none"] as const;
export type GgufType = (typeof GGUF_TYPES)[number];

const MAX_TOKENS = 32_768;

/** The Memento paper's hyperparameters. */
export const PAPER: Record<"sft" | "rl", Hyperparameters> = {
  sft: {
    epochs: 5,
    batch: 512,
    learningRate: 8e-5,
    schedule: "cosine",
    warmup: 0.05,
    weightDecay: 0,
    maxTokens: MAX_TOKENS,
  },
  rl: {
    epochs: 1,
    batch: 64,
    rollouts: 8,
    learningRate: 1e-6,
    schedule: "constant",
    warmup: 0,
    weightDecay: 0,
    maxTokens: MAX_TOKENS,
  },
};

/** These are not schema defaults, because giving one for the wrong stage is an error. */
export const STAGE_DEFAULTS = { maxBlockTokens: 7000, rolloutBatch: 16, fullAttentionShare: 0 };

/** An enum that also takes capitals and spaces. Its flag needs `parse: String` to let those through. */
function looseChoice<Choice extends string>(
  choices: readonly Choice[],
  error = `must be one of ${choices.join(", ")}`,
): z.ZodType<Choice, Choice> {
  return z.preprocess((given: Choice) => String(given).toLowerCase().replaceAll(" ", ""), z.enum(choices, error));
}

const trainedEviction = group("Eviction, which is saved with the model", {
  keepLastNBlocks: amend(evictionOptions.keepLastNBlocks, { shownDefault: `${DEFAULT_EVICTION.keepLastNBlocks}` }),
  maskDelimiters: amend(evictionOptions.maskDelimiters, { shownDefault: "only for Phi models" }),
  keepLastBlockForAnswer: amend(evictionOptions.keepLastBlockForAnswer, {
    shownDefault: undefined,
    negatedHelp: undefined,
  }),
  fullAttentionShare: option(numberFrom(0, 1).optional(), {
    help: "share of stage 2's rows that evict nothing, so that the model also works without eviction",
    shownDefault: `${STAGE_DEFAULTS.fullAttentionShare}`,
  }),
});

const rlOptions = group(RL_HEADING, {
  maxBlockTokens: amend(evictionOptions.maxBlockTokens, {
    help: "force <|block_end|> at this length; 0 never does",
    shownDefault: `${STAGE_DEFAULTS.maxBlockTokens}`,
  }),
  rolloutBatch: option(wholeNumber(1).optional(), {
    help: "with Transformers, rollouts that one process decodes together",
    shownDefault: `${STAGE_DEFAULTS.rolloutBatch}`,
    resume: "ignore",
  }),
  // These only shape the training rows, so a resumed run checks the rows' hash instead of these options.
  ...group(RL_HEADING, problemOptions, COVERED_BY_ROW_HASH),
});

export const mementoTrainOptions = z
  .strictObject({
    ...trainOptions(PAPER, ", or the model's limit if lower"),
    input: amend(inputOptions.input, {
      help: `a memento dataset, or with --stage rl, problems and their gold answers: ${INPUT_HELP}`,
    }),
    stage: option(looseChoice(STAGES, "must be 1,2 (both stages), 1, 2, control or rl").default("1,2"), {
      help: "1 (full attention), 2 (blocks hidden), control (no mementos) or rl",
      value: "name",
      parse: String,
    }),
    gguf: option(looseChoice(GGUF_TYPES).default("f16"), {
      help: `the GGUF's number type: ${GGUF_TYPES.join(", ")}`,
      value: "type",
      parse: String,
      resume: "ignore",
    }),
    chatTemplate: amend(engineOptions.chatTemplate, { heading: TRAINING_HEADING }),
    ...rlOptions,
    ...trainedEviction,
  })
  .superRefine((settings, context) => {
    const isRl = settings.stage === "rl";
    const rlOnly = ["rollouts", ...Object.keys({ ...rlOptions, ...samplerOptions })] as (keyof typeof settings)[];
    const misplaced = rlOnly.find((name) => !isRl && settings[name] !== undefined);
    if (misplaced) context.addIssue(`${flagOf(misplaced)} is only for --stage rl.`);
    if (isRl && settings.acceptedOnly)
      context.addIssue("--accepted-only is not for --stage rl, whose problems have no review.");
    if (settings.fullAttentionShare && !settings.stage.includes("2"))
      context.addIssue("--full-attention-share is only for stage 2.");
  });

export type MementoTrainOptions = z.input<typeof mementoTrainOptions>;
