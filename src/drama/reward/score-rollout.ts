import { type Fault, RowError } from "../../support/errors.js";
import { round } from "../../support/numbers.js";
import { hasEvent } from "../annotations/graph-fault.js";
import type { Alignment, GraphOrCaption } from "../graph/align/alignment.js";
import type { Extractor } from "../graph/extract/extract-graph.js";
import type { SceneGraph } from "../graph/schema.js";
import { toAlignmentReport } from "../graph/score/alignment-report.js";
import { parseRollout } from "../task/rollout.js";
import { describeMixedExtractors, findCaptionReference, type ReferenceGraphs } from "./caption/caption-reference.js";
import { type CaptionScore, countCaptionWords, scoreCaptionPart } from "./caption/score-caption-part.js";
import type { Judge } from "./judge/model-judge.js";
import { scoreAnswer } from "./judge/score-answer.js";
import { faultOf, unlessOwnFault } from "./own-fault.js";
import type { Reference } from "./reference.js";
import type { CaptionFigure, Reward, RewardPart, RolloutRequest } from "./schemas.js";
import { combineScores, type Weights } from "./weights.js";

/** What scoring a rollout depends on. The server builds these once, from its settings. */
export interface ScoringServices extends Weights {
  graphs: ReferenceGraphs;
  /** What turns captions into graphs for the `saga` profile. Undefined where their text is read as it is. */
  extractor: Extractor | undefined;
  /** Runs that extractor, or else the built-in one, whose graph only explains a score. */
  extract(caption: string, signal: AbortSignal): Promise<Required<SceneGraph>>;
  align(reference: GraphOrCaption, candidate: GraphOrCaption, signal: AbortSignal): Promise<Alignment>;
  judge: Judge;
}

export interface ScoredRollout {
  result: Reward;
  /** The weights that were applied, which imputation needs again. */
  weights: Weights;
  /** For the server's log: what lies behind some of the result's notes. */
  warnings: { topic: string; message: string }[];
}

interface PartScore {
  value: number;
  notes: string[];
  ownFault?: Fault;
}

interface CaptionPart extends PartScore, Pick<CaptionScore, "alignment"> {
  graph?: Required<SceneGraph>;
  mixWarning?: string;
}

const MIXED_EXTRACTORS = "mixed_extractors";

/** Scores a rollout's format, accuracy and caption. It never throws: a part that fails is null, with its cause. */
export async function scoreRollout(
  { response, explain }: RolloutRequest,
  reference: Reference,
  services: ScoringServices,
  signal: AbortSignal,
): Promise<ScoredRollout> {
  const rollout = parseRollout(response, reference.prompt);
  const failures: Reward["failures"] = [];
  const orRecordFailure = <Score>(part: RewardPart, work: Promise<Score>): Promise<Score | undefined> =>
    work.catch((error) => void failures.push({ part, ...faultOf(error) }));
  const [accuracy, caption] = await Promise.all([
    orRecordFailure("accuracy", scoreAccuracy(rollout.answer, reference, services.judge, signal)),
    orRecordFailure("caption", scoreCaption(rollout.caption, reference, services, signal)),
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
  const result: Reward = {
    ...combineScores(parts, weights),
    ...parts,
    ...captionFigures(services.extractor ? undefined : caption),
    caption_words: countCaptionWords(rollout.caption),
    task_type: reference.type,
    failures: failures.sort((a, b) => a.part.localeCompare(b.part)),
    notes: [...(accuracy?.notes ?? []), ...(caption?.notes ?? [])],
  };
  if (explain && caption?.alignment) {
    result.alignment = { ...toAlignmentReport(caption.alignment) };
    // The score does not depend on the built-in extractor's graph, so it stands even if that cannot be made.
    result.graph = caption.graph ?? (await services.extract(rollout.caption ?? "", signal).catch(() => undefined));
  }
  const warnings = [accuracy, caption].flatMap((part) => {
    if (!part?.ownFault) return [];
    const topic = `${part.notes[0]} (${part.ownFault.cause})`;
    return { topic, message: `A rollout scores 0 for ${topic}: ${part.ownFault.message}` };
  });
  if (caption?.mixWarning) warnings.push({ topic: MIXED_EXTRACTORS, message: caption.mixWarning });
  return { result, weights, warnings };
}

async function scoreAccuracy(
  answer: string | undefined,
  reference: Reference,
  judge: Judge,
  signal: AbortSignal,
): Promise<PartScore> {
  let ownFault: Fault | undefined;
  const judgeOrZero: Judge = async (input) => {
    const judgeText = (text: string): Promise<number> => judge({ ...input, answer: text }, signal);
    const outcome = await unlessOwnFault(input.answer, [input.question ?? "", input.reference], judgeText, signal);
    if ("result" in outcome) return outcome.result;
    ownFault = outcome.ownFault;
    return 0;
  };
  const { value, note } = await scoreAnswer(answer, reference, judgeOrZero);
  return { value, notes: ownFault ? ["answer_unreadable"] : note ? [note] : [], ownFault };
}

async function scoreCaption(
  caption: string | undefined,
  row: Reference,
  { graphs, extractor, extract, align }: ScoringServices,
  signal: AbortSignal,
): Promise<CaptionPart> {
  // Find the reference first. If there is none, all the prompt's rollouts get null alike, with no model call.
  const reference = findCaptionReference(row, graphs);
  const context = { reference, signal, rowTexts: [row.caption, row.question, ...row.options, row.answer, row.prompt] };
  if (!extractor)
    return scoreCaptionPart(caption, { ...context, align: (text) => align(reference, { caption: text }, signal) });

  const expected = "graph" in reference ? reference.graph : await extract(reference.caption, signal);
  if (!hasEvent(expected, "reference"))
    throw new RowError("empty_reference", "The extractor found no event in the reference caption.");
  let graph: Required<SceneGraph> | undefined;
  const score = await scoreCaptionPart(caption, {
    ...context,
    async align(text) {
      graph = await extract(text, signal);
      return align({ graph: expected }, { graph }, signal);
    },
  });
  const notes = new Set<string>(score.notes);
  if (score.alignment && graph?.nodes.length === 0) notes.add("no_events");
  const mixWarning = "graph" in reference ? describeMixedExtractors([expected], extractor) : undefined;
  if (mixWarning) notes.add(MIXED_EXTRACTORS);
  return { ...score, notes: [...notes], graph, mixWarning };
}

/** A caption that scored 0 without being compared makes no claim and entails none, so its figures are all 0. */
function captionFigures(caption: CaptionPart | undefined): Record<CaptionFigure, number | null> {
  const figure = (value: number | null | undefined): number | null => (caption ? round(value ?? 0, 4) : null);
  const { precision, recall, contradictedShare, inventedShare } = caption?.alignment ?? {};
  return {
    precision: figure(precision),
    recall: figure(recall),
    contradicted_share: figure(contradictedShare),
    invented_share: figure(inventedShare),
  };
}
