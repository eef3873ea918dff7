import { emptyVerdictCounts, type Item } from "../../evaluation/items.js";
import { MetricMeans } from "../../evaluation/metrics.js";
import { isShortOfLimit } from "../../models/chat.js";
import { count, type Tally } from "../../support/numbers.js";
import { excerpt } from "../../support/text.js";
import { Q_TYPES } from "../annotations/task.js";
import { isPaperPrompt, type RunFacts } from "../saga/eval/departures.js";
import { parseRollout } from "../task/rollout.js";
import { BUILT_IN } from "./judges.js";
import type { SampleResult } from "./map-clip.js";
import type { Prediction, Question } from "./question.js";

/** Faults that lie with a clip's file, and not with a model. */
const CLIP_CAUSES = ["no_clip", "bad_video", "too_large"];

/** Accumulates the report of a video evaluation: one item for each question, and counts. It keeps no responses. */
export class ClipTally {
  /** These have no pass@k yet, since the values of k depend on the typical number of samples. */
  readonly items: Item[] = [];
  /**
   * Counts the samples whose model got separate images, no video, or a frame count unlike the SAGA paper's. `any` is all.
   */
  readonly shown: RunFacts["shown"] = { images: 0, nothing: 0, otherFrames: 0, any: 0 };
  readonly judges = new Set<string>();
  readonly missingClips = new Set<string>();
  readonly graphFailures: Tally = {};
  readonly captionNotes: Tally = {};
  readonly graphExamples = new Map<string, string>();
  /**
   * These count samples: `failed`, `unchecked` (the frames may not have reached the model), `overLimit` (of `maxTokens`) and
   * `shortOfLimit` (cut off well before it). These count questions: `uncaptioned` (the judge saw no caption), `otherRequests`
   * (a summary not requested in the paper's words) and `choices` (multiple choice). `chance` sums 1 / options over `choices`.
   */
  readonly counts = {
    failed: 0,
    uncaptioned: 0,
    unchecked: 0,
    overLimit: 0,
    shortOfLimit: 0,
    otherRequests: 0,
    chance: 0,
    choices: 0,
  };

  constructor(private readonly maxTokens?: number) {}

  add(videoId: string, question: Question, samples: readonly SampleResult[]): void {
    const { id, key, type, category, language, options, caption } = question;
    const { counts } = this;
    const verdicts = emptyVerdictCounts();
    const means = new MetricMeans();
    for (const { prediction, mark, fault, judge, graph } of samples) {
      verdicts[mark?.verdict ?? "failed"]++;
      if (fault && CLIP_CAUSES.includes(fault.cause)) this.missingClips.add(videoId);
      else if (fault) counts.failed++;
      if (judge && mark) this.judges.add(judge);
      if (graph && "fault" in graph) {
        count(this.graphFailures, graph.fault.cause);
        if (!this.graphExamples.has(graph.fault.cause))
          this.graphExamples.set(graph.fault.cause, `${id}: ${graph.fault.message}`);
      }
      means.add({ summary_grade: mark?.grade ?? null });
      if (graph && "reward" in graph) {
        means.add({ graph_reward: graph.reward, ...graph.parts });
        if (graph.note) count(this.captionNotes, graph.note);
      }
      if (prediction) means.add(this.measure(prediction));
    }
    const isJudgedByModel = samples.some(({ judge, prediction }) => judge && judge !== BUILT_IN && !prediction?.judged);
    counts.uncaptioned += Number(type === "OE" && isJudgedByModel && caption === undefined);
    counts.otherRequests += Number(type === "SUMMARY" && !isPaperPrompt(question.question));
    if (options.length > 0 && verdicts.failed < samples.length) {
      counts.choices++;
      counts.chance += 1 / options.length;
    }
    this.items.push({
      id,
      key,
      cluster: videoId,
      type: Q_TYPES[type],
      question: excerpt(question.question, 200),
      gold: type === "SUMMARY" ? null : excerpt(question.answer, 200),
      verdicts,
      scores: means.values,
      task_type: category,
      language,
    });
  }

  private measure({ generation, shown: videoInput }: Prediction): Parameters<MetricMeans["add"]>[0] {
    const { response, isCutOff, tokens } = generation;
    const { shown, counts } = this;
    shown.any++;
    counts.overLimit += Number((tokens?.completion ?? 0) > (this.maxTokens ?? Number.POSITIVE_INFINITY));
    counts.shortOfLimit += Number(isCutOff && isShortOfLimit(tokens?.completion, this.maxTokens ?? 0));
    if (videoInput) {
      if (videoInput.as !== "video") shown[videoInput.as]++;
      shown.otherFrames += Number(videoInput.frames !== videoInput.paper_frames);
      counts.unchecked += Number(videoInput.arrived === "unknown" && videoInput.frames > 0);
    }
    return {
      well_formed: parseRollout(response).isWellFormed,
      // SAGA's prediction files do not say how a response ended.
      cut_off: videoInput || isCutOff ? isCutOff : null,
      tokens: tokens?.completion ?? null,
    };
  }
}
