import type { AskModel } from "../../jobs/calls/model-query.js";
import { isEmptyGeneration, type Sampler } from "../../jobs/calls/sampler.js";
import type { MapContext } from "../../jobs/job.js";
import { FRAMES_UNSEEN } from "../../models/frames.js";
import { type Fault, RowError, rowFaultOrThrow } from "../../support/errors.js";
import { findFatalGraphFault } from "../annotations/graph-fault.js";
import { parseRollout } from "../task/rollout.js";
import { answerQuestion, type ClipFrames, type GenerationConfig, openClipFrames } from "./answer-question.js";
import { type CaptionScore, type ScoringConfig, type ScoringServices, scoreEvaluatedCaption } from "./caption-score.js";
import { type GradedAnswer, gradeResponse, gradesStatedAnswer } from "./grade-response.js";
import { borrowScorer } from "./job-scorer.js";
import { BUILT_IN, builtinGrader, type JudgeModel, paperJudge, savedJudge } from "./judges.js";
import type { FrameForm } from "./options.js";
import type { ClipUnit } from "./plan-clips.js";
import type { Prediction, Question } from "./question.js";

export const CLIP_MAP = { module: import.meta.url, run: mapClip };

export interface ClipConfig extends ScoringConfig {
  /** Absent when saved predictions are scored. */
  generationConfig?: GenerationConfig;
  /** Absent for the built-in judge. */
  judge?: JudgeModel;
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
  graph?: CaptionScore | { fault: Fault };
}

/** The results for one clip, indexed by question and then by sample. */
export type MappedClip = SampleResult[][];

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

  return borrowScorer(config.scorer, context.billing, async (scorer) => {
    const services = { scorer, ask, signal: context.signal };
    const pending = mapSamples(async (question, sample): Promise<SampleResult> => {
      if (!generationConfig) {
        const saved = question.predictions?.[sample] ?? { fault: NO_PREDICTION };
        if ("fault" in saved) return saved;
        return missedFrames(saved) ? { fault: UNSEEN } : scorePrediction(saved, question, unit.graph, config, services);
      }
      const generating = answerQuestion(question, sample, clipFrames, generationConfig, context.sample as Sampler);
      const generated = await generating.catch(rowFaultOrThrow);
      if ("cause" in generated) return { fault: generated };
      return { ...(await scorePrediction(generated, question, unit.graph, config, services)), prediction: generated };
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
  config: ClipConfig,
  services: ScoringServices,
): Promise<SampleResult> {
  const [{ judge: model }, { ask, scorer }] = [config, services];
  const { generation, judged } = prediction;
  const [name, judge] =
    model && ask
      ? [model.model, paperJudge(model, question, ask)]
      : judged
        ? [judged.by, savedJudge(judged)]
        : [BUILT_IN, builtinGrader(scorer)];
  const graded = await gradeResponse(generation.response, question, judge, generation.isCutOff).then(
    (mark) => ({ mark }),
    (error) => ({ fault: rowFaultOrThrow(error) }),
  );
  const rewarded =
    graph === undefined ? undefined : await graphReward(generation.response, question, graph, config, services);
  return { ...graded, judge: question.type === "MC" ? undefined : name, graph: rewarded };
}

async function graphReward(
  response: string,
  { question, options, answer, caption }: Question,
  graph: unknown,
  config: ScoringConfig,
  services: ScoringServices,
): Promise<SampleResult["graph"]> {
  const fault = findFatalGraphFault(graph);
  const row = { reference: { graph }, rowTexts: [caption, question, ...options, answer] };
  return fault ? { fault } : scoreEvaluatedCaption(parseRollout(response).caption, row, config, services);
}
