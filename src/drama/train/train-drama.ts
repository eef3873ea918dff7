import { resolve } from "node:path";
import type { UsageReport } from "../../jobs/cost/usage.js";
import type { RowLedger } from "../../jobs/output/row-ledger.js";
import { STATE_FOLDER } from "../../jobs/state/state-folder.js";
import { loadPrompt } from "../../models/prompts.js";
import { RecapkitError } from "../../support/errors.js";
import { shortHashOf } from "../../support/hash.js";
import { flagOf } from "../../support/options/declare.js";
import { resumeRules } from "../../support/options/resume.js";
import { reviewForTraining } from "../../training/pinned-review.js";
import type { RewardService, TrainingRow } from "../../training/recipe.js";
import type { TrainReport } from "../../training/report.js";
import { runTraining } from "../../training/run-training.js";
import { readHistory } from "../../training/train-folder.js";
import { findAnnotations, findGraphFiles, refuseOnlyClips } from "../annotations/find-dataset.js";
import { QUESTION_REVIEW } from "../annotations/review.js";
import { createClipFinder } from "../export/clip-finder.js";
import { createExtractor, extractorMismatchWarning } from "../graph/extract/extract-graph.js";
import { GRAPHS_FILE, readGraphs } from "../graph/graph-files.js";
import { checkRewardModels } from "../reward/serve-rewards.js";
import { readUsage } from "../reward/spending.js";
import { readWithLeakCheck } from "../splits/leak-check.js";
import { systemPrompt } from "../task/task-prompt.js";
import { dramaTrain } from "./definition.js";
import { FrameStore } from "./frame-store.js";
import { type DramaTrainOptions, dramaTrainOptions, PAPER, recordedSettings, resolveOptions } from "./options.js";
import { connectToRewardServer, countUnscored, startRewardServer, type Unscored } from "./rewards.js";
import { readTrainingRows } from "./rows.js";

export interface DramaTrainReport extends TrainReport {
  /** Present only after RL. */
  unscored?: Unscored;
  /** Usage of the reward's hosted models over all runs. Present only where one machine ran its own reward server. */
  usage?: UsageReport;
}

const FRAMES_FOLDER = "frames-v2";
const REWARDS_FOLDER = "rewards-v1";
const PROMPT_OPTIONS = ["graphPrompt", "answerPrompt", "summaryPrompt"] as const;

/**
 * Trains a Qwen-VL model to caption a clip, reason and answer: by SFT, and by GRPO. The reward compares the scene
 * graph (entities and their relations) of its caption with a reference graph.
 *
 * @example await trainDrama({ input: "m-drama", base: "Qwen/Qwen3-VL-8B-Instruct", out: "out/saga", stage: "sft,rl" });
 */
export async function trainDrama(options: DramaTrainOptions): Promise<DramaTrainReport> {
  const settings = resolveOptions(options);
  const { input, out, split, trainings, maxFrames, rewardUrl, acceptedOnly, dryRun, signal, onNotice } = settings;
  const hasRl = trainings.includes("rl");
  const system = systemPrompt(settings.systemPrompt);
  const sources = await findAnnotations({ ...settings, except: out });
  refuseOnlyClips(input);
  const names = sources.map(({ name }) => name);
  const review = await reviewForTraining(sources, QUESTION_REVIEW, settings);
  const findClip = await createClipFinder(settings, names);
  const graphFiles = hasRl ? await findGraphFiles(settings) : undefined;
  if (hasRl && !graphFiles)
    throw new RecapkitError(
      "input_not_found",
      `RL needs graphs, and no ${GRAPHS_FILE} is in the input's folder. Name them with --graphs. To make them: recapkit drama graph`,
    );

  // SQLite's write-ahead log cannot be shared between machines, so each machine has its own reply cache.
  const { machineRank } = settings;
  const cache =
    settings.cache ?? resolve(out ?? "", STATE_FOLDER, REWARDS_FOLDER + (machineRank ? `-${machineRank}` : ""));
  const serveRewards = (): Promise<RewardService> =>
    rewardUrl ? connectToRewardServer(rewardUrl, signal) : startRewardServer({ ...settings.reward, cache }, settings);
  // The reward server is tried early, so that a wrong setting shows before days of SFT. Our own server writes in the
  // output folder, so it is tried in `rows`, once the folder is open.
  const checkRewardServer = async (): Promise<void> => (hasRl && !dryRun ? (await serveRewards()).close() : undefined);
  if (rewardUrl) await checkRewardServer();
  else if (hasRl) checkRewardModels(settings);

  const framesFolder = resolve(out ?? "", STATE_FOLDER, FRAMES_FOLDER);
  async function* rows(ledger: RowLedger): AsyncGenerator<TrainingRow> {
    if (!rewardUrl) await checkRewardServer();
    const graphs = graphFiles && (await readGraphs(graphFiles.files, { ...graphFiles, signal, onNotice }));
    const warning = graphs && !rewardUrl && extractorMismatchWarning(graphs.values(), createExtractor(settings.reward));
    if (warning) onNotice?.(warning);
    onNotice?.(dryRun ? "Probing the clips." : "Decoding the clips that have no frames yet.");
    const store = new FrameStore(dryRun ? undefined : framesFolder, maxFrames, signal ?? new AbortController().signal);
    const context = { trainings, split, system, graphs, findClip, review, acceptedOnly, frames: store };
    yield* readTrainingRows(readWithLeakCheck(sources, settings), context, ledger, settings);
  }

  const promptHashes = PROMPT_OPTIONS.map((name) => {
    const file = settings[name];
    return [name, file && shortHashOf(loadPrompt("", flagOf(name), file))];
  });
  return runTraining(
    {
      job: dramaTrain.name,
      task: "drama",
      stages: trainings.map((name) => ({ name, ...PAPER[name] })),
      resume: resumeRules(dramaTrainOptions, recordedSettings(settings), Object.fromEntries(promptHashes)),
      pythonOptions: {
        frames: framesFolder,
        caption_weight: settings.captionLossWeight,
        max_reply_tokens: settings.maxReplyTokens,
        rollout_batch: settings.rolloutBatch,
      },
      inputs: [...names, ...(graphFiles?.files ?? [])],
      review,
      rows,
      serveRewards,
      finish: async ({ workFolder }) => {
        if (!hasRl) return {};
        const usage = rewardUrl || settings.machines > 1 ? undefined : readUsage(cache);
        return { unscored: countUnscored(readHistory(workFolder, "rl")), ...(usage && { usage }) };
      },
    },
    settings,
  );
}
