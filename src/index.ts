export { checkDrama, type DramaCheckReport } from "./drama/check/check-drama.js";
export type { DramaCheckOptions } from "./drama/check/options.js";
export type { FetchEstimate } from "./drama/clips/fetch/disk-estimate.js";
export { estimateFetch, fetchClips } from "./drama/clips/fetch/fetch-clips.js";
export type { FetchReport } from "./drama/clips/fetch/fetch-fold.js";
export type { FetchOptions } from "./drama/clips/fetch/options.js";
export { locateClips } from "./drama/clips/locate/locate-clips.js";
export type { LocateOptions } from "./drama/clips/locate/options.js";
export type { LocateReport } from "./drama/clips/locate/repairs-fold.js";
export { buildDrama, estimateDrama } from "./drama/dataset/build-drama.js";
export type { DramaBuildOptions } from "./drama/dataset/options.js";
export type { DramaBuildReport } from "./drama/dataset/report.js";
export { estimateDramaEval, evaluateDrama } from "./drama/eval/evaluate-drama.js";
export type { DramaEvalOptions } from "./drama/eval/options.js";
export type { DramaEvalReport } from "./drama/eval/report.js";
export { type DramaExportReport, exportDrama } from "./drama/export/export-drama.js";
export type { DramaExportOptions } from "./drama/export/options.js";
export { type AlignOptions, alignGraphs } from "./drama/graph/align/align-graphs.js";
export type { Alignment } from "./drama/graph/align/alignment.js";
export type { Thresholds } from "./drama/graph/align/thresholds.js";
export { estimateGraphs, extractGraphs } from "./drama/graph/job/extract-graphs.js";
export type { GraphsReport } from "./drama/graph/job/graphs-fold.js";
export type { GraphsOptions } from "./drama/graph/job/options.js";
export type { SceneGraph } from "./drama/graph/schema.js";
export type { ScoreOptions } from "./drama/graph/score/options.js";
export { type ScoreReport, scoreCaption } from "./drama/graph/score/score-caption.js";
export type { RewardServerOptions } from "./drama/reward/options.js";
export { serveRewards } from "./drama/reward/serve-rewards.js";
export type { DramaTrainOptions } from "./drama/train/options.js";
export { type DramaTrainReport, trainDrama } from "./drama/train/train-drama.js";
export { detectShots, type ShotsReport } from "./drama/video/shots/detect-shots.js";
export type { ShotsOptions } from "./drama/video/shots/options.js";
export { answersMatch } from "./evaluation/answers/match.js";
export { compareRuns } from "./evaluation/compare/compare-runs.js";
export type { CompareOptions } from "./evaluation/compare/options.js";
export type { Comparison } from "./evaluation/compare/report.js";
export type { RunningServer } from "./http/server.js";
export type { Estimate } from "./jobs/cost/estimate-job.js";
export type { Progress } from "./jobs/output/progress.js";
export { type FolderStatus, readStatus } from "./jobs/state/status.js";
export { checkMementos, type MementoCheckOptions, type MementoCheckReport } from "./memento/check/check-mementos.js";
export { buildMementos, estimateMementos } from "./memento/dataset/build-mementos.js";
export type { MementoBuildOptions } from "./memento/dataset/options.js";
export type { MementoBuildReport } from "./memento/dataset/report.js";
export {
  type GenerateOptions,
  type GenerateReport,
  generateMemento,
} from "./memento/decode/generate/generate-memento.js";
export { type MementoServerOptions, serveMementos } from "./memento/decode/server/serve-mementos.js";
export { estimateMementoEval, evaluateMementos } from "./memento/eval/evaluate-mementos.js";
export type { MementoEvalOptions } from "./memento/eval/options.js";
export type { MementoEvalReport } from "./memento/eval/report.js";
export {
  exportMementos,
  type MementoExportOptions,
  type MementoExportReport,
} from "./memento/export/export-mementos.js";
export { formatResponse, parseResponse } from "./memento/format.js";
export { type ReplayOptions, type ReplayReport, replayCache } from "./memento/kv/replay-cache.js";
export { segment } from "./memento/segment/segment.js";
export { splitSentences } from "./memento/text/split-sentences.js";
export { type MementoTrainOptions, type MementoTrainReport, trainMementos } from "./memento/train/train-mementos.js";
export type { ErrorCode } from "./support/error-codes.js";
export { RecapkitError } from "./support/errors.js";
export type { ViewerOptions } from "./viewer/options.js";
export { serveViewer } from "./viewer/serve-viewer.js";
export type { SettleReviewOptions } from "./viewer/settle-options.js";
export { type SettleReviewReport, settleReview } from "./viewer/settle-review.js";
export type { WorkerOptions } from "./worker/options.js";
export { runWorker, type WorkerReport } from "./worker/run-worker.js";
