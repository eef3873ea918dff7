import type { AskModel } from "../../jobs/calls/model-query.js";
import { isEmptyGeneration, type Sampler } from "../../jobs/calls/sampler.js";
import type { MapContext } from "../../jobs/job.js";
import { FRAMES_UNSEEN } from "../../models/frames.js";
import { type Fault, RowError, rowFaultOrThrow } from "../../support/errors.js";
import { findFatalGraphFault } from "../annotations/graph-fault.js";
import type { Scorer as CaptionScorer } from "../graph/align/scorer.js";
import { type Extractor, extractGraph, MAX_CAPTION_CHARS } from "../graph/extract/extract-graph.js";
import { parseRollout } from "../task/rollout.js";
import { answerQuestion, type ClipFrames, type GenerationConfig, openClipFrames } from "./answer-question.js";
import { borrowEmbedder, type Scorer } from "./embedders.js";
import { type GradedAnswer, gradeResponse, gradesStatedAnswer } from "./grade-response.js";
import { BUILT_IN, embeddingJudge, type JudgeModel, paperJudge, savedJudge } from "./judges.js";
import type { FrameForm } from "./options.js";
import type { ClipUnit } from "./plan-clips.js";
import type { Prediction, Question } from "./question.js";

export const CLIP_MAP = { module: import.meta.url, run: mapClip };

export interface ClipConfig {
  /** Absent when saved predictions are scored. */
  generationConfig?: GenerationConfig;
  /** Absent for the built-in judge. */
  judge?: JudgeModel;
  extractor: Extractor;
  scorer: Scorer;
}

/** The result of one sampled response. One with a fault has no `mark` (its grade), though it may have a prediction. */
export interface SampleResult {
  /** The generated response. Absent for a saved prediction, which stays in `Question.predictions`. */
  prediction?: Prediction;
  mark?: GradedAnswer;
  /** The judge's name, for an open-ended answer or a summary. */
  judge?: string;
  fault?: Fault;
  /** How well the response's caption matches the clip's scene graph, if it has one. A fault here leaves the grade valid. */
  graph?: { reward: number } | { fault: Fault };
}

/** The results for one clip, indexed by question and then by sample. */
export type MappedClip = SampleResult[][];

interface ScoringContext extends ClipConfig {
  ask: AskModel | undefined;
  embedder: CaptionScorer;
}

const NO_PREDICTION = { cause: "no_prediction", message: "The predictions have no answer to it." };
const UNSEEN = {
  cause: FRAMES_UNSEEN,
  message: "Its frames had not all reached the model. Run that evaluation again.",
};

/** Scores every response to every question on one video clip. It generates them first, unless they are saved ones. */
export async function mapClip(
  unit: ClipUnit,
  config: ClipConfig,
  ask: AskModel | undefined,
  context: MapContext,
): Promise<MappedClip> {
  const { generationConfig } = config;
  const mapSamples = <T>(work: (question: Question, sample: number) => T): T[][] =>
    unit.questions.map((question) => Array.from({ length: question.samples }, (_, sample) => work(question, sample)));
  // A bad clip is not the server's fault. Throwing would count it towards --max-consecutive-failures.
  const clipFrames = await openUnitFrames(unit, generationConfig, context.signal).catch(rowFaultOrThrow);
  if (clipFrames && "cause" in clipFrames) return mapSamples(() => ({ fault: clipFrames }));

  return borrowEmbedder(config.scorer, context.billing, async (embedder) => {
    const scoring = { ...config, ask, embedder };
    const pending = mapSamples(async (question, sample): Promise<SampleResult> => {
      if (!generationConfig) {
        const saved = question.predictions?.[sample] ?? { fault: NO_PREDICTION };
        if ("fault" in saved) return saved;
        return missedFrames(saved) ? { fault: UNSEEN } : scorePrediction(saved, question, unit.graph, scoring);
      }
      const generating = answerQuestion(question, sample, clipFrames, generationConfig, context.sample as Sampler);
      const generated = await generating.catch(rowFaultOrThrow);
      if ("cause" in generated) return { fault: generated };
      return { ...(await scorePrediction(generated, question, unit.graph, scoring)), prediction: generated };
    });
    // Requests in flight are already paid for, so an error waits until their replies are stored.
    await Promise.allSettled(pending.flat());
    const results = await Promise.all(pending.map((samples) => Promise.all(samples)));
    const [{ fault }] = results[0];
    const allFailed = generationConfig && results.flat().every(({ prediction }) => !prediction);
    if (allFailed && fault && fault.cause !== "bad_video") throw new RowError(fault.cause, fault.message);
    return results;
  });
}

/** Returns the first fault if the judge failed on every answer of a clip that it was asked about. */
export function judgeFailure(results: MappedClip): Fault | undefined {
  const judged = results.flat().filter(({ judge, mark }) => judge && mark?.verdict !== "unparsed" && !mark?.note);
  return judged.every(({ fault }) => fault) ? judged[0]?.fault : undefined;
}

async function openUnitFrames(
  { file }: ClipUnit,
  generationConfig: GenerationConfig | undefined,
  signal: AbortSignal,
): Promise<ClipFrames | undefined> {
  if (!file || !generationConfig) return undefined;
  if ("fault" in file) throw new RowError(file.fault.cause, file.fault.message);
  return openClipFrames(file.path, generationConfig.maxFrames, signal);
}

/** Whether a stored sample can be reused: no fault, frames sent the same way (`form`), and graded by the current rules. */
export function isReusable(
  { fault, graph, prediction, mark }: SampleResult,
  question: Question,
  sample: number,
  form: FrameForm | undefined,
): boolean {
  const given = prediction ?? question.predictions?.[sample];
  if (fault || (graph && "fault" in graph) || !given || "fault" in given || missedFrames(given)) return false;
  if (prediction && (prediction.shown?.as !== (form ?? "nothing") || isEmptyGeneration(prediction.generation)))
    return false;
  return !mark || gradesStatedAnswer(mark, given.generation, question);
}

/** Whether some of the frames never reached the model. Only older folders hold such predictions. */
function missedFrames({ shown }: Prediction): boolean {
  return shown?.arrived === "no" || shown?.arrived === "partly";
}

async function scorePrediction(
  prediction: Prediction,
  question: Question,
  graph: unknown,
  scoring: ScoringContext,
): Promise<SampleResult> {
  const { judge: model, ask, embedder } = scoring;
  const { generation, judged } = prediction;
  const [name, judge] =
    model && ask
      ? [model.model, paperJudge(model, question, ask)]
      : judged
        ? [judged.by, savedJudge(judged)]
        : [BUILT_IN, embeddingJudge(embedder)];
  const graded = await gradeResponse(generation.response, question, judge, generation.isCutOff).then(
    (mark) => ({ mark }),
    (error) => ({ fault: rowFaultOrThrow(error) }),
  );
  const rewarded =
    graph === undefined
      ? undefined
      : await graphReward(generation.response, graph, scoring).then(
          (reward) => ({ reward }),
          (error) => ({ fault: rowFaultOrThrow(error) }),
        );
  return { ...graded, judge: question.type === "MC" ? undefined : name, graph: rewarded };
}

/** Computes the graph reward as the reward server does. A response with no caption, or an overlong one, earns 0. */
async function graphReward(
  response: string,
  reference: unknown,
  { extractor, ask, embedder, scorer }: ScoringContext,
): Promise<number> {
  const fault = findFatalGraphFault(reference);
  if (fault) throw new RowError(fault.cause, fault.message);
  const { caption } = parseRollout(response);
  if (!caption || caption.length > MAX_CAPTION_CHARS) return 0;
  return (
    await embedder.score(
      { graph: reference },
      { caption },
      { ...scorer, extract: (text) => extractGraph(text, extractor, ask) },
    )
  ).reward;
}
