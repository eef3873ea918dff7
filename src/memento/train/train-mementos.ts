import { findSources } from "../../datasets/find-sources.js";
import { shortHashOf } from "../../support/hash.js";
import { parseOptions, snakeCased } from "../../support/options/declare.js";
import { resumeRules } from "../../support/options/resume.js";
import { reviewForTraining } from "../../training/pinned-review.js";
import type { TrainReport } from "../../training/report.js";
import { runTraining } from "../../training/run-training.js";
import { pickEviction } from "../decode/eviction/eviction-options.js";
import { readChatTemplate } from "../decode/text/template-file.js";
import { loadProblemPrompts } from "../eval/problem-prompts.js";
import { TRACE_REVIEW } from "../rows/review.js";
import { mementoTrain } from "./definition.js";
import { findConverterBundle, type GgufResult, NO_CONVERTER, writeGguf } from "./gguf.js";
import { type MementoTrainOptions, mementoTrainOptions, PAPER, STAGE_DEFAULTS } from "./options.js";
import { serveAnswerRewards } from "./reward-server.js";
import { problemReader, readTrainingRows, traceReader } from "./rows.js";

export interface MementoTrainReport extends TrainReport {
  /** Absent in a dry run, and with `gguf: "none"`. */
  gguf?: GgufResult;
}

/**
 * Trains a memento model, and writes it as a Hugging Face folder and a GGUF.
 *
 * @example await trainMementos({ input: "out/mementos", base: "Qwen/Qwen3-8B", out: "out/trained", lora: true });
 */
export async function trainMementos(options: MementoTrainOptions): Promise<MementoTrainReport> {
  const settings = parseOptions(mementoTrainOptions, options);
  const { stage, gguf, onNotice, rolloutBatch = STAGE_DEFAULTS.rolloutBatch } = settings;
  const isRl = stage === "rl";
  if (gguf !== "none" && !findConverterBundle()) onNotice?.(`Warning: ${NO_CONVERTER}`);

  const maxBlockTokens = isRl ? (settings.maxBlockTokens ?? STAGE_DEFAULTS.maxBlockTokens) : undefined;
  const template = settings.chatTemplate && (await readChatTemplate(settings.chatTemplate));
  const sources = await findSources(settings.input, { ...settings, except: settings.out });
  const review = isRl ? undefined : await reviewForTraining(sources, TRACE_REVIEW, settings);
  const readRow = review
    ? traceReader(stage === "control", review, settings.acceptedOnly)
    : problemReader(settings, loadProblemPrompts(settings.prompt));
  return runTraining(
    {
      job: mementoTrain.name,
      task: "memento",
      stages: isRl
        ? [{ name: stage, ...PAPER.rl, hasReference: true, hidesBlocks: true, rolloutBatch, fillsMaxTokens: true }]
        : stage.split(",").map((name) => ({ name, ...PAPER.sft, hidesBlocks: name === "2" })),
      resume: resumeRules(mementoTrainOptions, settings, {
        maxBlockTokens,
        chatTemplate: template && shortHashOf(template),
      }),
      pythonOptions: {
        eviction: snakeCased(pickEviction({ ...settings, maxBlockTokens })),
        full_attention_share: settings.fullAttentionShare ?? STAGE_DEFAULTS.fullAttentionShare,
        chat_template: template ?? null,
        rollout_batch: rolloutBatch,
      },
      inputs: sources.map(({ name }) => name),
      review,
      rows: (ledger) => readTrainingRows(sources, readRow, ledger, settings),
      serveRewards: () => serveAnswerRewards(onNotice),
      finish: async (context) => (gguf === "none" ? {} : { gguf: await writeGguf(gguf, context) }),
    },
    settings,
  );
}
