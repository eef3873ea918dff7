import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { JsonlWriter } from "../../../datasets/jsonl-writer.js";
import {
  emptyVerdictCounts,
  type Item,
  RESULTS_FILE,
  SAMPLES_FILE,
  totalVerdicts,
  writeItems,
} from "../../../evaluation/items.js";
import { computeScores, MetricMeans } from "../../../evaluation/metrics.js";
import { renderMarkdown } from "../../../evaluation/page.js";
import type { Fold, RunReport } from "../../../jobs/job.js";
import type { Fault } from "../../../support/errors.js";
import { count, type Tally } from "../../../support/numbers.js";
import { shareableJson } from "../../../support/shareable.js";
import { excerpt } from "../../../support/text.js";
import { isChinese } from "../../language.js";
import { captionNotes } from "../caption-score.js";
import { summariseGroups } from "../groups.js";
import type { DramaEvalReport } from "../report.js";
import { type ScorerNames, scorersByMetric } from "../scorer-names.js";
import type { CaptionUnit, ScoredPrediction } from "./map-captions.js";
import { captionsPage } from "./page.js";
import type { CaptionInput } from "./read-captions.js";

interface RunSetup extends Pick<CaptionInput, "model" | "fields"> {
  settings: Record<string, unknown>;
  names: ScorerNames;
}

const TYPE = "caption";

/** Writes each scored prediction as it arrives, and the scores of each reference and the report at the end. */
export class CaptionsFold implements Fold<CaptionUnit, ScoredPrediction[], DramaEvalReport> {
  private readonly samples: JsonlWriter;
  private readonly items: Item[] = [];
  private readonly notes: Tally = {};

  constructor(
    private readonly folder: string,
    private readonly setup: RunSetup,
  ) {
    this.samples = new JsonlWriter(join(folder, SAMPLES_FILE));
  }

  add(id: string, unit: CaptionUnit, results: ScoredPrediction[]): void {
    const { key, reference, category } = unit;
    const verdicts = emptyVerdictCounts();
    const means = new MetricMeans();
    for (const [sample, result] of results.entries()) {
      this.samples.write(toSampleRow(unit, sample, result));
      verdicts["fault" in result ? "failed" : "graded"]++;
      if ("fault" in result) continue;
      means.add({ reward: result.reward, ...result.parts });
      if (result.note) count(this.notes, result.note);
    }
    this.items.push({
      id,
      key,
      cluster: key,
      type: TYPE,
      question: excerpt(reference, 200),
      gold: null,
      verdicts,
      scores: means.values,
      category,
      language: isChinese(reference) ? "zh" : "en",
    });
  }

  addFailed(unit: CaptionUnit, fault: Fault): void {
    this.add(unit.id, unit, new Array(unit.predictions.length).fill({ fault }));
  }

  end(runReport: RunReport): DramaEvalReport {
    const { items, folder } = this;
    const { model, fields, settings, names } = this.setup;
    this.close();
    writeItems(folder, items);
    const scores = computeScores(items);
    const report: DramaEvalReport = {
      ...runReport,
      model,
      judges: [],
      scorers: scorersByMetric(Object.keys(scores), names),
      settings,
      caption_fields: fields,
      clips: items.length,
      questions: 0,
      verdicts: { [TYPE]: totalVerdicts(items) },
      scores,
      by_category: summariseGroups(items, ({ category }) => category, computeScores),
      by_task_type: {},
      by_language: summariseGroups(items, ({ language }) => language, computeScores),
      chance: null,
      graph_failures: {},
      departures: [],
      notes: captionNotes(this.notes),
      published: [],
    };
    writeFileSync(join(folder, RESULTS_FILE), renderMarkdown(runReport.job, captionsPage(report)));
    return report;
  }

  close(): void {
    this.samples.close();
  }
}

/** Builds a row of `samples.jsonl`, which `drama eval` can read again as plain captions. */
function toSampleRow(unit: CaptionUnit, sample: number, result: ScoredPrediction): object {
  const { id, key, category, reference, events, predictions } = unit;
  const prediction = predictions[sample];
  const row = {
    id,
    item_key: key,
    sample,
    category,
    reference,
    events: events.length > 0 ? events : undefined,
    prediction: "caption" in prediction ? prediction.caption : null,
  };
  if ("fault" in result) return { ...row, verdict: "failed", failure: shareableJson(result.fault) };
  const { reward, parts, note, alignment, eventClaims } = result;
  return { ...row, verdict: "graded", reward, ...parts, caption_note: note, alignment, event_claims: eventClaims };
}
