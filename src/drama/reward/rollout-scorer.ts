import { structured } from "../../datasets/rows.js";
import { anyFaultOf, RecapkitError, RowError } from "../../support/errors.js";
import { excerpt } from "../../support/text.js";
import type { Alignment } from "../graph/align/alignment.js";
import { MAX_CAPTION_CHARS } from "../graph/extract/extract-graph.js";
import { checkGraph, type SceneGraph } from "../graph/schema.js";
import { reportOf } from "../graph/score/score-caption.js";
import { tidyNode } from "../graph/tidy.js";
import { parseRollout } from "../task/rollout.js";
import { markAnswer } from "./judge/mark-answer.js";
import type { Judge } from "./judge/model-judge.js";
import type { Reference } from "./reference.js";
import type { Part, Reward, RolloutRequest } from "./schemas.js";
import { combine, type Weights } from "./weights.js";

export interface Services extends Weights {
  /** Undefined where the server has loaded none. */
  graphs: Map<string, unknown> | undefined;
  extract(caption: string, signal: AbortSignal): Promise<Required<SceneGraph>>;
  align(reference: unknown, candidate: SceneGraph): Promise<Alignment>;
  judge: Judge;
}

export interface Scored {
  result: Reward;
  /** As they apply to this rollout. */
  weights: Weights;
}

interface Marked {
  value: number;
  note?: string;
  details?: { alignment: Alignment; graph: Required<SceneGraph> };
}

/** The whole reward of one rollout. It never throws: a part that cannot be known is null, with its cause. */
export async function scoreRollout(
  { response, prompt }: RolloutRequest,
  reference: Reference,
  services: Services,
  { explain, signal }: { explain: boolean; signal: AbortSignal },
): Promise<Scored> {
  const rollout = parseRollout(response, prompt ?? undefined);
  const failures: Reward["failures"] = [];
  const attempt = (part: Part, work: Promise<Marked>): Promise<Marked | undefined> =>
    work.catch((error) => {
      failures.push({
        part,
        ...(error instanceof RecapkitError ? { cause: error.code, message: error.message } : anyFaultOf(error)),
      });
      return undefined;
    });
  const [accuracy, caption] = await Promise.all([
    attempt("accuracy", markAnswer(rollout.answer, reference, services.judge, signal)),
    attempt("caption", markCaption(rollout.caption, reference, services, signal)),
  ]);

  // A row with no reference of any kind is a plain question, for every rollout of its group alike.
  const isPlain =
    !services.graphs && [reference.graph, reference.videoId, reference.caption].every((given) => given === undefined);
  const weights = { formatWeight: services.formatWeight, captionWeight: isPlain ? 0 : services.captionWeight };
  const parts = {
    format: Number(rollout.isWellFormed),
    accuracy: accuracy?.value ?? null,
    caption: caption?.value ?? null,
  };
  const result = {
    ...combine(parts, weights),
    ...parts,
    task_type: reference.type,
    failures: failures.sort((a, b) => a.part.localeCompare(b.part)),
    notes: [accuracy?.note, caption?.note].flatMap((note) => note ?? []),
    ...(explain &&
      caption?.details && { alignment: { ...reportOf(caption.details.alignment) }, graph: caption.details.graph }),
  };
  return { result, weights };
}

async function markCaption(
  caption: string | undefined,
  reference: Reference,
  services: Services,
  signal: AbortSignal,
): Promise<Marked> {
  // The reference comes first, so that a row without one is null for its whole group, and costs nothing.
  const ours = await referenceGraph(reference, services, signal);
  if (!caption) return { value: 0, note: "no_caption" };
  // As a failure, this would be a way for a policy to avoid a low score.
  if (caption.length > MAX_CAPTION_CHARS) return { value: 0, note: "caption_too_long" };
  const graph = await services.extract(caption, signal);
  const alignment = await services.align(ours, graph);
  return {
    value: alignment.reward,
    note: graph.nodes.length === 0 ? "no_events" : undefined,
    details: { alignment, graph },
  };
}

async function referenceGraph(
  { graph, videoId, caption }: Reference,
  { graphs, extract }: Services,
  signal: AbortSignal,
): Promise<SceneGraph> {
  const hasEvents = (value: unknown): boolean =>
    checkGraph(value, "reference").nodes.some((node) => tidyNode(node).kind === "event");
  const given = graph === undefined ? undefined : structured(graph);
  if (given !== undefined && hasEvents(given)) return given as SceneGraph;
  const loaded = videoId === undefined ? undefined : graphs?.get(videoId);
  if (loaded !== undefined && hasEvents(loaded)) return loaded as SceneGraph;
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
  if (!hasEvents(extracted))
    throw new RowError("empty_reference", "The extractor found no event in the reference caption.");
  return extracted;
}
