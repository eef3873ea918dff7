import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { JsonlWriter } from "../../datasets/jsonl-writer.js";
import {
  countScored,
  type Item,
  RESULTS_FILE,
  SAMPLES_FILE,
  totalVerdicts,
  typicalSampleCount,
  writeItems,
} from "../../evaluation/items.js";
import { computeScores, isQualityMetric, metricNames, type Score } from "../../evaluation/metrics.js";
import { fewSamplesNote, fullContextNote, keepPresent, type Note, overLimitNote } from "../../evaluation/notes.js";
import { renderMarkdown } from "../../evaluation/page.js";
import { withoutRefusedDefaults } from "../../evaluation/sampling.js";
import { passAtK } from "../../evaluation/statistics/pass-at-k.js";
import type { Fold, RunReport } from "../../jobs/job.js";
import type { Fault } from "../../support/errors.js";
import { ratio } from "../../support/numbers.js";
import { shareableJson } from "../../support/shareable.js";
import { plural } from "../../support/text.js";
import { Q_TYPES } from "../annotations/task.js";
import { affectsMetric, listDepartures, type RunFacts } from "../saga/eval/departures.js";
import { PAPER, PUBLISHED } from "../saga/eval/published.js";
import { captionNotes } from "./caption-score.js";
import { ClipTally } from "./clip-tally.js";
import { summariseGroups } from "./groups.js";
import type { MappedClip, SampleResult } from "./map-clip.js";
import { dramaPage } from "./page.js";
import type { ClipUnit } from "./plan-clips.js";
import type { Question } from "./question.js";
import type { DramaEvalReport } from "./report.js";
import { type ScorerNames, scorersByMetric } from "./scorer-names.js";

/** The run's settings. `ks` are the k of pass@k, and the `other…` fields say what differs from the SAGA paper. */
interface RunSetup extends Pick<RunFacts, "otherSampling" | "earlier"> {
  model: string | undefined;
  settings: Record<string, unknown>;
  ks: number[] | undefined;
  maxTokens: number | undefined;
  otherPrompts: Omit<RunFacts["otherPrompts"], "request">;
  names: ScorerNames;
  notes: Note[];
}

/** Writes each sample as it arrives, and the per-question scores and the report at the end. */
export class ResultsFold implements Fold<ClipUnit, MappedClip, DramaEvalReport> {
  private readonly samples: JsonlWriter;
  private readonly tally: ClipTally;

  constructor(
    private readonly folder: string,
    private readonly setup: RunSetup,
  ) {
    this.samples = new JsonlWriter(join(folder, SAMPLES_FILE));
    this.tally = new ClipTally(setup.maxTokens);
  }

  add(_id: string, { videoId, questions }: ClipUnit, clipResults: MappedClip): void {
    for (const [at, question] of questions.entries()) {
      const samples = clipResults[at].map((result, sample) => {
        const saved = question.predictions?.[sample];
        return saved && "generation" in saved ? { prediction: saved, ...result } : result;
      });
      this.tally.add(videoId, question, samples);
      for (const [sample, result] of samples.entries())
        this.samples.write(toSampleRow(videoId, question, sample, result));
    }
  }

  addFailed(unit: ClipUnit, fault: Fault): void {
    const results = unit.questions.map(({ samples }) => new Array(samples).fill({ fault }));
    this.add(unit.videoId, unit, results);
  }

  end(runReport: RunReport): DramaEvalReport {
    const { tally, folder } = this;
    const setup = withoutRefusedDefaults(this.setup, runReport);
    this.close();
    const questions = tally.items.filter(({ type }) => type !== Q_TYPES.SUMMARY);
    const typicalSamples = typicalSampleCount(questions);
    const defaultKs = [PAPER.samples, typicalSamples].filter((k) => k > 0 && k <= typicalSamples);
    const ks = [...new Set([1, ...(setup.ks ?? defaultKs)])];
    const items = tally.items.map((item) => withPassAtK(item, ks));
    writeItems(folder, items);

    const scores = computeScores(items);
    const { shown, counts } = tally;
    const clips = new Set(items.map(({ cluster }) => cluster)).size;
    const judges = [...tally.judges];
    const otherPrompts = { ...setup.otherPrompts, request: setup.model !== undefined && counts.otherRequests > 0 };
    const sizes = { questions: questions.length, clips, missingClips: tally.missingClips.size };
    const departures = listDepartures({ ...setup, ...counts, ...sizes, shown, judges, otherPrompts });
    const hasScores = Object.keys(scores).length > 0;
    const report: DramaEvalReport = {
      ...runReport,
      model: setup.model ?? null,
      judges,
      scorers: scorersByMetric(Object.keys(scores), setup.names),
      settings: setup.settings,
      clips,
      questions: questions.length,
      verdicts: summariseGroups(items, ({ type }) => type, totalVerdicts),
      scores,
      by_task_type: summariseGroups(items, ({ task_type }) => task_type, qualityScores),
      by_language: summariseGroups(items, ({ language }) => language, qualityScores),
      chance: ratio(counts.chance, counts.choices),
      graph_failures: tally.graphFailures,
      departures: departures.filter(
        (departure) => !hasScores || Object.keys(scores).some((name) => affectsMetric(departure, name)),
      ),
      notes: this.notes(ks, typicalSamples),
      published: PUBLISHED,
    };
    writeFileSync(join(folder, RESULTS_FILE), renderMarkdown(runReport.job, dramaPage(report)));
    return report;
  }

  close(): void {
    this.samples.close();
  }

  private notes(ks: readonly number[], typicalSamples: number): string[] {
    const { counts, graphFailures, graphExamples } = this.tally;
    return keepPresent([
      ...this.setup.notes,
      ...[...graphExamples].map(
        ([cause, example]) =>
          `The graph reward leaves out ${plural(graphFailures[cause], "answer")} for ${cause}, first ${example}`,
      ),
      ...captionNotes(this.tally.captionNotes),
      counts.unchecked > 0 &&
        "The server gives no count of prompt tokens, so nothing shows whether the video arrived. Compare with --blind.",
      fullContextNote(counts.shortOfLimit, this.setup.maxTokens),
      overLimitNote(counts.overLimit, this.setup.maxTokens),
      fewSamplesNote("questions", ks, typicalSamples),
    ]);
  }
}

/** Builds a row of `samples.jsonl`, with SAGA's field names so that `--predictions` reads both files alike. */
function toSampleRow(
  videoId: string,
  question: Question,
  sample: number,
  { prediction, mark, judge, fault, graph }: SampleResult,
): object {
  const { id, key, type, options, answer, caption, category, language } = question;
  const { response, isCutOff, tokens } = prediction?.generation ?? {};
  return {
    qid: id,
    item_key: key,
    video_id: videoId,
    sample,
    q_type: Q_TYPES[type],
    task_type: category,
    language,
    question: question.question,
    candidates: options.length > 0 ? options : undefined,
    gt: answer,
    verdict: mark?.verdict ?? "failed",
    extracted: mark?.answer,
    grade: mark?.grade,
    note: mark?.note,
    judge: shareableJson(judge),
    failure: shareableJson(fault),
    ...(graph &&
      ("reward" in graph
        ? { graph_reward: graph.reward, ...graph.parts, caption_note: graph.note }
        : { graph_reward: null, graph_failure: shareableJson(graph.fault) })),
    finish_reason: isCutOff ? "length" : prediction?.shown && "stop",
    usage: tokens && { prompt_tokens: tokens.prompt, completion_tokens: tokens.completion },
    shown: prediction?.shown,
    pred: response,
    caption: type === "MC" ? undefined : caption,
    alignment: graph && "reward" in graph ? graph.alignment : undefined,
  };
}

function withPassAtK(item: Item, ks: readonly number[]): Item {
  const samples = item.type === Q_TYPES.SUMMARY ? 0 : countScored(item.verdicts);
  const passes = ks
    .filter((k) => k <= samples)
    .map((k) => [`${item.type.toLowerCase()}_at_${k}`, passAtK(samples, item.verdicts.correct, k)]);
  return { ...item, scores: { ...Object.fromEntries(passes), ...item.scores } };
}

function qualityScores(items: readonly Item[]): Record<string, Score> {
  return computeScores(items, metricNames(items).filter(isQualityMetric));
}
