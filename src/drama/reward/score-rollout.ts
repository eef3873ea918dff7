import { parseIfJson } from "../../datasets/rows.js";
import { RecapkitError, RowError, toRowFault } from "../../support/errors.js";
import { excerpt } from "../../support/text.js";
import { hasEvent } from "../annotations/graph-fault.js";
import type { Alignment } from "../graph/align/alignment.js";
import { MAX_CAPTION_CHARS } from "../graph/extract/extract-graph.js";
import type { SceneGraph } from "../graph/schema.js";
import { toAlignmentReport } from "../graph/score/alignment-report.js";
import { parseRollout } from "../task/rollout.js";
import type { Judge } from "./judge/model-judge.js";
import { scoreAnswer } from "./judge/score-answer.js";
import type { Reference } from "./reference.js";
import type { Reward, RewardPart, RolloutRequest } from "./schemas.js";
import { combineScores, type Weights } from "./weights.js";

/** What scoring a rollout depends on. The server builds these once, from its settings. */
export interface ScoringServices extends Weights {
  /** The reference graphs from `--graphs`, by video id. Undefined if none were given. */
  graphs: Map<string, unknown> | undefined;
  extract(caption: string, signal: AbortSignal): Promise<Required<SceneGraph>>;
  align(reference: unknown, candidate: SceneGraph): Promise<Alignment>;
  judge: Judge;
}

export interface ScoredRollout {
  result: Reward;
  /** The weights that were applied, which imputation needs again. */
  weights: Weights;
}

interface PartScore {
  value: number;
  note?: string;
  details?: { alignment: Alignment; graph: Required<SceneGraph> };
}

/** Scores a rollout's format, accuracy and caption. It never throws: a part that fails is null, with its cause. */
export async function scoreRollout(
  { response, prompt }: RolloutRequest,
  reference: Reference,
  services: ScoringServices,
  { explain, signal }: { explain: boolean; signal: AbortSignal },
): Promise<ScoredRollout> {
  const rollout = parseRollout(response, prompt ?? undefined);
  const failures: Reward["failures"] = [];
  const orRecordFailure = (part: RewardPart, work: Promise<PartScore>): Promise<PartScore | undefined> =>
    work.catch((error) => {
      const fault = error instanceof RecapkitError ? { cause: error.code, message: error.message } : toRowFault(error);
      failures.push({ part, ...fault });
      return undefined;
    });
  const [accuracy, caption] = await Promise.all([
    orRecordFailure("accuracy", scoreAnswer(rollout.answer, reference, services.judge, signal)),
    orRecordFailure("caption", scoreCaptionPart(rollout.caption, reference, services, signal)),
  ]);

  // With no graph reference of any kind, the row is plain question answering, and the caption has no weight.
  const isQuestionOnly =
    !services.graphs && [reference.graph, reference.videoId, reference.caption].every((given) => given === undefined);
  const weights = { formatWeight: services.formatWeight, captionWeight: isQuestionOnly ? 0 : services.captionWeight };
  const parts = {
    format: Number(rollout.isWellFormed),
    accuracy: accuracy?.value ?? null,
    caption: caption?.value ?? null,
  };
  const details = explain && caption?.details;
  const result = {
    ...combineScores(parts, weights),
    ...parts,
    task_type: reference.type,
    failures: failures.sort((a, b) => a.part.localeCompare(b.part)),
    notes: [accuracy?.note, caption?.note].flatMap((note) => note ?? []),
    ...(details && { alignment: { ...toAlignmentReport(details.alignment) }, graph: details.graph }),
  };
  return { result, weights };
}

async function scoreCaptionPart(
  caption: string | undefined,
  reference: Reference,
  services: ScoringServices,
  signal: AbortSignal,
): Promise<PartScore> {
  // Find the reference first. If there is none, all the prompt's rollouts get null alike, with no model call.
  const expected = await findReferenceGraph(reference, services, signal);
  if (!caption) return { value: 0, note: "no_caption" };
  // An overlong caption scores 0 and not null, since a policy could otherwise avoid a low score by writing too much.
  if (caption.length > MAX_CAPTION_CHARS) return { value: 0, note: "caption_too_long" };
  const graph = await services.extract(caption, signal);
  const alignment = await services.align(expected, graph);
  const note = graph.nodes.length === 0 ? "no_events" : undefined;
  return { value: alignment.reward, note, details: { alignment, graph } };
}

/** Tries the request's own graph, then the server's graph for its video id, then a graph of the reference caption. */
async function findReferenceGraph(
  { graph, videoId, caption }: Reference,
  { graphs, extract }: ScoringServices,
  signal: AbortSignal,
): Promise<SceneGraph> {
  const given = graph === undefined ? undefined : parseIfJson(graph);
  if (given !== undefined && hasEvent(given, "reference")) return given as SceneGraph;
  const loaded = videoId === undefined ? undefined : graphs?.get(videoId);
  if (loaded !== undefined && hasEvent(loaded, "reference")) return loaded as SceneGraph;
  if (given !== undefined || loaded !== undefined)
    throw new RowError("empty_reference", "The reference graph has no event. Make one with: recapkit drama graph");
  if (videoId !== undefined && (graphs || caption === undefined)) {
    const cause = graphs
      ? "is not among the server's graphs"
      : "names a graph, but the server has none. Start it with --graphs";
    throw new RowError("unknown_video", `The video_id "${excerpt(videoId)}" ${cause}.`);
  }
  if (caption === undefined) throw new RowError("no_reference", "The row has no graph, video_id or reference_caption.");
  const extracted = await extract(caption, signal);
  if (!hasEvent(extracted, "reference"))
    throw new RowError("empty_reference", "The extractor found no event in the reference caption.");
  return extracted;
}
