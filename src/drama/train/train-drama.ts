import { resolve } from "node:path";
import type { UsageReport } from "../../jobs/cost/usage.js";
import type { RowLedger } from "../../jobs/output/row-ledger.js";
import { STATE_FOLDER } from "../../jobs/state/state-folder.js";
import { reviewForTraining } from "../../training/pinned-review.js";
import type { RewardService, TrainingRow } from "../../training/recipe.js";
import type { TrainReport } from "../../training/report.js";
import { runTraining } from "../../training/run-training.js";
import { readHistory } from "../../training/train-folder.js";
import { findAnnotations, findGraphFiles, refuseOnlyClips } from "../annotations/find-dataset.js";
import { QUESTION_REVIEW } from "../annotations/review.js";
import { createClipFinder } from "../export/clip-finder.js";
import { needsGraphs } from "../graph/align/scorer.js";
import { createExtractor, extractorMismatchWarning } from "../graph/extract/extract-graph.js";
import { readGraphs } from "../graph/graph-files.js";
import { checkRewardModels } from "../reward/serve-rewards.js";
import { readUsage } from "../reward/spending.js";
import { readWithLeakCheck } from "../splits/leak-check.js";
import { systemPrompt } from "../task/task-prompt.js";
import { dramaTrain } from "./definition.js";
import { FrameStore } from "./frame-store.js";
import { type DramaTrainOptions, PAPER, resolveOptions } from "./options.js";
import { planResume } from "./resume.js";
import {
  classifiesOnCpu,
  connectToRewardServer,
  countUnscored,
  slowRewardWarning,
  startRewardServer,
  type Unscored,
} from "./rewards.js";
import { readTrainingRows } from "./rows.js";
import { readScorers, recordScorer, type ScorerSpan } from "./scorer-history.js";

export interface DramaTrainReport extends TrainReport {
  /** Present only after RL. */
  unscored?: Unscored;
  /** Present only after RL by the default profile. There are several if recapkit was upgraded between its steps. */
  scorers?: ScorerSpan[];
  /** Usage of the reward's hosted models over all runs. Present only where one machine ran its own reward server. */
  usage?: UsageReport;
}

const FRAMES_FOLDER = "frames-v2";
const REWARDS_FOLDER = "rewards-v1";
const PROGRESS_METRICS = {
  precision: "precision",
  recall: "recall",
  contradicted: "contradicted_share",
  invented: "invented_share",
  words: "caption_words",
};

/**
 * Trains a Qwen-VL model to caption a clip, reason and answer: by SFT, and by GRPO. The reward checks the claims of
 * its caption against a reference graph or caption.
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
  const { resume, ...rowRules } = planResume(settings);
  const extractsGraphs = needsGraphs(settings.profile);

  // SQLite's write-ahead log cannot be shared between machines, so each machine has its own reply cache.
  const { machineRank } = settings;
  const cache =
    settings.cache ?? resolve(out ?? "", STATE_FOLDER, REWARDS_FOLDER + (machineRank ? `-${machineRank}` : ""));
  const serveRewards = (): Promise<RewardService> =>
    rewardUrl ? connectToRewardServer(rewardUrl, signal) : startRewardServer({ ...settings.reward, cache }, settings);
  let isRewardOnCpu = false;
  // The reward server is tried early, so that a wrong setting shows before days of SFT. Our own server writes in the
  // output folder, so it is tried in `rows`, once the folder is open.
  const checkRewardServer = async (): Promise<void> => {
    if (!hasRl || dryRun) return;
    const server = await serveRewards();
    isRewardOnCpu = await classifiesOnCpu(server).finally(() => server.close());
  };
  if (rewardUrl) await checkRewardServer();
  else if (hasRl) checkRewardModels(settings);

  const framesFolder = resolve(out ?? "", STATE_FOLDER, FRAMES_FOLDER);
  async function* rows(ledger: RowLedger): AsyncGenerator<TrainingRow> {
    if (!rewardUrl) await checkRewardServer();
    const graphs = graphFiles && (await readGraphs(graphFiles.files, { ...graphFiles, signal, onNotice }));
    const warning =
      graphs && extractsGraphs && extractorMismatchWarning(graphs.values(), createExtractor(settings.reward));
    if (warning) onNotice?.(warning);
    onNotice?.(dryRun ? "Probing the clips." : "Decoding the clips that have no frames yet.");
    const store = new FrameStore(dryRun ? undefined : framesFolder, maxFrames, signal ?? new AbortController().signal);
    const context = { trainings, split, system, graphs, ...rowRules, findClip, review, acceptedOnly, frames: store };
    yield* readTrainingRows(readWithLeakCheck(sources, settings), context, ledger, settings);
  }

  return runTraining(
    {
      job: dramaTrain.name,
      task: "drama",
      stages: trainings.map((name) => ({
        name,
        ...PAPER[name],
        ...(name === "rl" && { rolloutBatch: settings.rolloutBatch }),
      })),
      resume,
      pythonOptions: {
        frames: framesFolder,
        caption_weight: settings.captionLossWeight,
        max_reply_tokens: settings.maxReplyTokens,
        rollout_batch: settings.rolloutBatch,
      },
      inputs: [...names, ...(graphFiles?.files ?? [])],
      review,
      rows,
      planWarning: ({ name, batch, rollouts }) =>
        name === "rl" && isRewardOnCpu ? slowRewardWarning(batch * rollouts) : undefined,
      progressMetrics: PROGRESS_METRICS,
      serveRewards() {
        const warning = !extractsGraphs && machineRank === 0 && recordScorer(out as string);
        if (warning) onNotice?.(warning);
        return serveRewards();
      },
      finish: async ({ out, workFolder }) => {
        if (!hasRl) return {};
        const usage = rewardUrl || settings.machines > 1 ? undefined : readUsage(cache);
        return {
          unscored: countUnscored(readHistory(workFolder, "rl")),
          ...(!extractsGraphs && { scorers: readScorers(out) }),
          ...(usage && { usage }),
        };
      },
    },
    settings,
  );
}
