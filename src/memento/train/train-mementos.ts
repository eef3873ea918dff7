import { z } from "zod";
import { findSources } from "../../datasets/find-sources.js";
import { RecapkitError } from "../../support/errors.js";
import { shortHashOf } from "../../support/hash.js";
import { flagOf, parseOptions, snakeCased } from "../../support/options/declare.js";
import { nonEmptyText, numberFrom, wholeNumber } from "../../support/options/values.js";
import { type TrainOptions, trainOptions } from "../../training/options.js";
import { reviewForTraining } from "../../training/pinned-review.js";
import type { StageRecipe } from "../../training/recipe.js";
import type { TrainReport } from "../../training/report.js";
import { runTraining } from "../../training/run-training.js";
import type { EvictionSettings } from "../decode/eviction/eviction.js";
import { readChatTemplate } from "../decode/text/template-file.js";
import { loadProblemPrompts } from "../eval/problem-prompts.js";
import { TRACE } from "../rows/review.js";
import { findConverterBundle, GGUF_TYPES, type GgufResult, type GgufType, NO_CONVERTER, writeGguf } from "./gguf.js";
import { serveAnswerRewards } from "./marking-server.js";
import { problemReader, readTrainingRows, traceReader } from "./rows.js";

/** The flags of `recapkit memento train`, in camel case. */
export interface MementoTrainOptions extends TrainOptions, Partial<Omit<EvictionSettings, "restartMode">> {
  /** `1,2` by default. `control` trains on the same rows with no mementos. For `rl`, the input is problems. */
  stage?: "1,2" | "1" | "2" | "control" | "rl";
  /** Of the rows of stage 2, which keep full attention, so that the model also works with nothing evicted. 0 by default. */
  fullAttentionShare?: number;
  /** A Jinja file, in place of the model's own. */
  chatTemplate?: string;
  /** `f16` by default. */
  gguf?: GgufType;
  /** For RL, as in `memento eval`. */
  prompt?: string;
  problemField?: string;
  goldField?: string;
  /** Rollouts that one process decodes together; 16 by default. */
  rolloutBatch?: number;
}

export interface MementoTrainReport extends TrainReport {
  /** Absent in a dry run, and with `gguf: "none"`. */
  gguf?: GgufResult;
}

const SFT = { epochs: 5, batch: 512, learningRate: 8e-5, schedule: "cosine", warmup: 0.05, weightDecay: 0 } as const;
const RL = {
  ...SFT,
  epochs: 1,
  batch: 64,
  rollouts: 8,
  hasReference: true,
  learningRate: 1e-6,
  schedule: "constant",
  warmup: 0,
} as const;
const RL_BLOCK_TOKENS = 7000;
const RL_ONLY = ["prompt", "problemField", "goldField", "rollouts", "rolloutBatch", "maxBlockTokens"] as const;

const mementoTrainOptions = z.strictObject({
  ...trainOptions,
  stage: z
    .preprocess(
      (given) => String(given).toLowerCase().replaceAll(" ", ""),
      z.enum(["1,2", "1", "2", "control", "rl"], "must be 1,2 or one of 1, 2, control and rl"),
    )
    .default("1,2"),
  fullAttentionShare: numberFrom(0, 1).optional(),
  chatTemplate: nonEmptyText.optional(),
  gguf: z
    .preprocess((given) => String(given).toLowerCase(), z.enum(GGUF_TYPES, `must be one of ${GGUF_TYPES.join(", ")}`))
    .default("f16"),
  prompt: nonEmptyText.optional(),
  problemField: nonEmptyText.optional(),
  goldField: nonEmptyText.optional(),
  rolloutBatch: wholeNumber(1).optional(),
  keepLastNBlocks: wholeNumber(-1).optional(),
  maskDelimiters: z.boolean().optional(),
  keepLastBlockForAnswer: z.boolean().optional(),
  maxBlockTokens: wholeNumber(0).optional(),
});

/**
 * Trains a memento model, and writes it as a Hugging Face folder and a GGUF.
 *
 * @example await trainMementos({ input: "out/mementos", base: "Qwen/Qwen3-8B", out: "out/trained", lora: true });
 */
export async function trainMementos(options: MementoTrainOptions): Promise<MementoTrainReport> {
  const settings = parseOptions(mementoTrainOptions, options);
  const { stage, gguf, fullAttentionShare, keepLastNBlocks, maskDelimiters, keepLastBlockForAnswer, onNotice } =
    settings;
  const isRl = stage === "rl";
  const misplaced = RL_ONLY.find((name) => !isRl && settings[name] !== undefined);
  if (misplaced) throw new RecapkitError("bad_option", `${flagOf(misplaced)} is only for --stage rl.`);
  if (isRl && settings.acceptedOnly)
    throw new RecapkitError("bad_option", "--accepted-only is not for --stage rl, whose problems have no review.");
  if (fullAttentionShare && !stage.includes("2"))
    throw new RecapkitError("bad_option", "--full-attention-share is only for stage 2.");
  if (gguf !== "none" && !findConverterBundle()) onNotice?.(`Warning: ${NO_CONVERTER}`);

  const maxBlockTokens = isRl ? (settings.maxBlockTokens ?? RL_BLOCK_TOKENS) : undefined;
  const eviction = { keepLastNBlocks, maskDelimiters, keepLastBlockForAnswer, maxBlockTokens };
  const template = settings.chatTemplate && (await readChatTemplate(settings.chatTemplate));
  const sources = await findSources(settings.input, { ...settings, except: settings.out });
  const review = isRl ? undefined : await reviewForTraining(sources, TRACE, settings);
  const read = review
    ? traceReader(stage === "control", review, settings.acceptedOnly)
    : problemReader(settings, loadProblemPrompts(settings.prompt));
  return runTraining(
    {
      task: "memento",
      stages: stage.split(",").map((name): StageRecipe => ({ name, ...(isRl ? RL : SFT) })),
      settings: { ...eviction, fullAttentionShare, chatTemplate: template && shortHashOf(template) },
      pythonOptions: {
        eviction: snakeCased(eviction),
        full_attention_share: fullAttentionShare ?? 0,
        chat_template: template ?? null,
        rollout_batch: settings.rolloutBatch ?? 16,
      },
      inputs: sources.map(({ name }) => name),
      review,
      rows: (ledger) => readTrainingRows(sources, read, ledger, settings),
      serveRewards: () => serveAnswerRewards(settings.onNotice),
      finish: async (context) => (gguf === "none" ? {} : { gguf: await writeGguf(gguf, context) }),
    },
    settings,
  );
}
