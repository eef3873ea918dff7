import type { Ask } from "../../jobs/calls/question.js";
import type { Sampler } from "../../jobs/calls/sampler.js";
import type { MapContext } from "../../jobs/job.js";
import { FRAMES_UNSEEN } from "../../models/frames.js";
import { type Fault, faultOf, RowError } from "../../support/errors.js";
import { unusableGraph } from "../annotations/graph-fault.js";
import type { Embedder } from "../graph/align/embedder.js";
import { type Extractor, extractGraph, MAX_CAPTION_CHARS } from "../graph/extract/extract-graph.js";
import { parseRollout } from "../task/rollout.js";
import { borrowEmbedder, type Scorer } from "./embedders.js";
import { BUILT_IN, embeddingJudge, type JudgeModel, paperJudge, savedJudge } from "./judges.js";
import { type GradedAnswer, gradeResponse } from "./mark.js";
import type { ClipUnit } from "./plan-clips.js";
import type { Prediction, Question } from "./question.js";
import { answerQuestion, type ClipFrames, type GenerationConfig, openClipFrames } from "./viewing.js";

export const CLIP_MODULE: string = import.meta.url;

export interface ClipConfig {
  /** Absent for saved predictions. */
  asking?: GenerationConfig;
  /** Absent for the built-in judge. */
  judge?: JudgeModel;
  extractor: Extractor;
  scorer: Scorer;
}

/** One answer. With a fault it has no mark, though it may have a prediction. */
export interface SampleResult {
  /** Absent where the unit has it. */
  prediction?: Prediction;
  mark?: GradedAnswer;
  /** Who would judge it, for an open answer or a summary. */
  judge?: string;
  fault?: Fault;
  /** Where the clip has a graph. A fault here leaves the mark standing. */
  graph?: { reward: number } | { fault: Fault };
}

/** For each question, its samples. */
export type MappedClip = SampleResult[][];

interface Tools extends ClipConfig {
  ask: Ask | undefined;
  embedder: Embedder;
}

const NO_PREDICTION = { cause: "no_prediction", message: "The predictions have no answer to it." };
const UNSEEN = {
  cause: FRAMES_UNSEEN,
  message: "Its frames had not all reached the model. Run that evaluation again.",
};

export async function mapClip(
  unit: ClipUnit,
  config: ClipConfig,
  ask: Ask | undefined,
  context: MapContext,
): Promise<MappedClip> {
  const { asking } = config;
  const everySample = <T>(work: (question: Question, sample: number) => T): T[][] =>
    unit.questions.map((question) => Array.from({ length: question.samples }, (_, sample) => work(question, sample)));
  // A clip that is missing or broken says nothing of the server, so it must not add to a streak of failures.
  const footage = await footageOf(unit, asking, context.signal).catch(faultOf);
  if (footage && "cause" in footage) return everySample(() => ({ fault: footage }));

  return borrowEmbedder(config.scorer, context.paidThrough, async (embedder) => {
    const tools = { ...config, ask, embedder };
    const pending = everySample(async (question, sample): Promise<SampleResult> => {
      if (!asking) {
        const saved = question.predictions?.[sample] ?? { fault: NO_PREDICTION };
        if ("fault" in saved) return saved;
        return missedFrames(saved) ? { fault: UNSEEN } : score(saved, question, unit.graph, tools);
      }
      const drawn = await answerQuestion(question, sample, { footage, asking, draw: context.sample as Sampler }).catch(
        faultOf,
      );
      if ("cause" in drawn) return { fault: drawn };
      return { ...(await score(drawn, question, unit.graph, tools)), prediction: drawn };
    });
    // Replies on their way are paid for, so an error waits until they are stored.
    await Promise.allSettled(pending.flat());
    const mapped = await Promise.all(pending.map((samples) => Promise.all(samples)));
    const [{ fault }] = mapped[0];
    const isAllLost = asking && mapped.flat().every(({ prediction }) => !prediction);
    if (isAllLost && fault && fault.cause !== "bad_video") throw new RowError(fault.cause, fault.message);
    return mapped;
  });
}

/** The first fault of a clip on which the judge failed and marked nothing. */
export function judgeFailure(mapped: MappedClip): Fault | undefined {
  const judged = mapped.flat().filter(({ judge, mark }) => judge && mark?.verdict !== "unparsed" && !mark?.note);
  return judged.every(({ fault }) => fault) ? judged[0]?.fault : undefined;
}

async function footageOf(
  { file }: ClipUnit,
  asking: GenerationConfig | undefined,
  signal: AbortSignal,
): Promise<ClipFrames | undefined> {
  if (!file || !asking) return undefined;
  if ("fault" in file) throw new RowError(file.fault.cause, file.fault.message);
  return openClipFrames(file.path, asking.maxFrames, signal);
}

/** Version 1 stored such answers. */
export function missedFrames({ shown }: Prediction): boolean {
  return shown?.arrived === "no" || shown?.arrived === "partly";
}

async function score(prediction: Prediction, question: Question, graph: unknown, tools: Tools): Promise<SampleResult> {
  const { judge: model, ask, embedder } = tools;
  const { generation, judged } = prediction;
  const [name, judge] =
    model && ask
      ? [model.model, paperJudge(model, question, ask)]
      : judged
        ? [judged.by, savedJudge(judged)]
        : [BUILT_IN, embeddingJudge(embedder)];
  const marked = await gradeResponse(generation.response, question, judge, generation.isCutOff).then(
    (mark) => ({ mark }),
    (error) => ({ fault: faultOf(error) }),
  );
  const rewarded =
    graph === undefined
      ? undefined
      : await graphReward(generation.response, graph, tools).then(
          (reward) => ({ reward }),
          (error) => ({ fault: faultOf(error) }),
        );
  return { ...marked, judge: question.type === "MC" ? undefined : name, graph: rewarded };
}

/** As the reward server gives it: a response with no caption, or an endless one, earns 0. */
async function graphReward(
  response: string,
  reference: unknown,
  { extractor, ask, embedder, scorer }: Tools,
): Promise<number> {
  const fault = unusableGraph(reference);
  if (fault) throw new RowError(fault.cause, fault.message);
  const { caption } = parseRollout(response);
  if (!caption || caption.length > MAX_CAPTION_CHARS) return 0;
  return (await embedder.align(reference, await extractGraph(caption, extractor, ask), scorer)).reward;
}
