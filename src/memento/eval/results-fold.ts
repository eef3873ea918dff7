import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { JsonlWriter } from "../../datasets/jsonl-writer.js";
import { accuracyAt, drawAccuracyPlot, largestPeak, PLOT_FILE, toAccuracyCurve } from "../../evaluation/cache-plot.js";
import {
  type Item,
  RESULTS_FILE,
  SAMPLES_FILE,
  totalVerdicts,
  typicalSampleCount,
  writeItems,
} from "../../evaluation/items.js";
import { computeScores, type Score } from "../../evaluation/metrics.js";
import { renderMarkdown } from "../../evaluation/page.js";
import { withoutRefusedDefaults } from "../../evaluation/sampling.js";
import type { Generation } from "../../jobs/calls/sampler.js";
import type { Fold, RunReport } from "../../jobs/job.js";
import { isShortOfLimit } from "../../models/chat.js";
import { ticksTo } from "../../support/chart.js";
import type { Fault } from "../../support/errors.js";
import { round } from "../../support/numbers.js";
import { shareable, shareableJson } from "../../support/shareable.js";
import { BLOCK_START } from "../format.js";
import { CODE_FILE } from "./code.js";
import type { GradedSample } from "./map-sample.js";
import { listDepartures, listNotes, type RunSetup } from "./notes.js";
import { mementoPage } from "./page.js";
import type { SampleUnit } from "./plan-samples.js";
import { PUBLISHED } from "./presets.js";
import { ProblemTally } from "./problem-tally.js";
import type { MementoEvalReport } from "./report.js";

/** Writes each sample as it arrives, and the per-problem scores and the report at the end. */
export class ResultsFold implements Fold<SampleUnit, GradedSample, MementoEvalReport> {
  private readonly samples: JsonlWriter;
  /** Separate tallies for each model that saved responses name. */
  private readonly models = new Map<string, Map<string, ProblemTally>>();
  private readonly problems = new Map<string, ProblemTally>();
  /** How many responses each setup of a local model gave, by its JSON. */
  private readonly engines = new Map<string, number>();
  private readonly counts = {
    responses: 0,
    withCacheReport: 0,
    withTokenCounts: 0,
    withBlocks: 0,
    overLimit: 0,
    shortOfLimit: 0,
  };
  /** Sums over responses of the KV cache use without eviction divided by that with it, at its peak and over all steps. */
  private readonly ratioSums = { peak: 0, area: 0 };

  constructor(
    private readonly folder: string,
    private readonly setup: RunSetup,
  ) {
    this.samples = new JsonlWriter(join(folder, SAMPLES_FILE));
  }

  add(_id: string, unit: SampleUnit, graded: GradedSample, servers: number[]): void {
    const { verdict, answer, measures } = graded;
    const { response, isCutOff, tokens, cache } = (graded.generation ?? unit.saved) as Generation;
    const { counts, ratioSums } = this;
    for (const tally of this.talliesFor(unit)) tally.add(graded);
    const engine = graded.generation?.setup && JSON.stringify(graded.generation.setup);
    if (engine) this.engines.set(engine, (this.engines.get(engine) ?? 0) + 1);
    counts.responses++;
    counts.withCacheReport += Number(cache !== undefined);
    counts.withTokenCounts += Number(tokens !== undefined);
    counts.withBlocks += Number(response.includes(BLOCK_START));
    counts.overLimit += Number((tokens?.completion ?? 0) > (this.setup.generationConfig?.maxTokens ?? Infinity));
    counts.shortOfLimit += Number(
      isCutOff && isShortOfLimit(tokens?.completion, this.setup.generationConfig?.maxTokens ?? 0),
    );
    // An empty response gives 0 / 0, which counts as a ratio of 1.
    ratioSums.peak += measures.full_peak_tokens / measures.peak_tokens || 1;
    ratioSums.area += measures.full_area_tokens / measures.area_tokens || 1;
    this.write(unit, {
      verdict,
      extracted: answer,
      ...measures,
      finish_reason: isCutOff ? "length" : "stop",
      usage: tokens && { prompt_tokens: tokens.prompt, completion_tokens: tokens.completion },
      kv_cache: cache && { peak_tokens: cache.peak, area_tokens: cache.area },
      answered_by: servers.length > 0 ? servers : undefined,
      response,
    });
  }

  addFailed(unit: SampleUnit, failure: Fault): void {
    for (const tally of this.talliesFor(unit)) tally.verdicts.failed++;
    this.write(unit, { verdict: "failed", failure: shareableJson(failure) });
  }

  async end(run: RunReport): Promise<MementoEvalReport> {
    const { counts, folder } = this;
    const setup = withoutRefusedDefaults(this.setup, run);
    this.close();
    const tallies = [...this.problems.values()];
    const typicalSamples = typicalSampleCount(tallies);
    const byModel: [string, Record<string, Score>][] = [];
    const isPooled = this.models.size > 1;
    for (const [name, modelTallies] of isPooled ? this.models : []) {
      const perProblem = [...modelTallies.values()];
      byModel.push([name, computeScores(await toItems(perProblem, chooseKs(setup, typicalSampleCount(perProblem))))]);
    }
    // pass@k or a vote across different models would not be any model's score.
    const ks = isPooled ? [1] : chooseKs(setup, typicalSamples);
    const items = await toItems(tallies, ks);
    writeItems(folder, items);

    const votingWarnings = tallies.flatMap(({ itemFields: { id }, votingFault }) =>
      votingFault ? [`Problem ${id} has no maj@k. ${votingFault.message}`] : [],
    );

    const verdicts = totalVerdicts(items);
    const curves = [toAccuracyCurve("With eviction", items, "evicted"), toAccuracyCurve("No eviction", items, "full")];
    const code = tallies.filter((tally) => tally.itemFields.type === "code");
    // LiveCodeBench's grader counts a missing program as wrong, so its file waits until every sample has one.
    const isCodeComplete = run.status === "finished" && code.every((tally) => tally.verdicts.failed === 0);
    const evicts = this.ratioSums.peak > counts.responses;
    const files = {
      ...(verdicts.correct > 0 && {
        [PLOT_FILE]: drawAccuracyPlot(
          `Accuracy by cache size: ${shareable(setup.model ?? "saved responses")}`,
          evicts ? curves : curves.slice(1),
        ),
      }),
      ...(code.length > 0 && isCodeComplete && { [CODE_FILE]: formatGraderFile(code) }),
    };
    const facts = { ...counts, problems: items.length, typicalSamples, ks, verdicts, code, isCodeComplete };
    const report: MementoEvalReport = {
      ...run,
      warnings: [...run.warnings, ...votingWarnings],
      model: setup.model ?? null,
      settings: setup.settings,
      ...(this.engines.size > 0 && {
        engines: [...this.engines].map(([engine, samples]) => ({ ...JSON.parse(engine), samples })),
      }),
      problems: items.length,
      samples_per_problem: typicalSamples,
      verdicts,
      scores: computeScores(items),
      ...(isPooled && { by_model: Object.fromEntries(byModel) }),
      cache:
        counts.responses === 0
          ? null
          : {
              source: counts.withCacheReport === counts.responses ? "measured" : "replayed",
              peak_ratio: round(this.ratioSums.peak / counts.responses, 4),
              area_ratio: round(this.ratioSums.area / counts.responses, 4),
              accuracy_by_size: (verdicts.correct > 0 ? ticksTo(largestPeak(curves)).slice(1) : []).map((tokens) => {
                const [evicted, full] = curves.map((curve) => round(accuracyAt(curve, tokens), 6));
                return { tokens, evicted, full };
              }),
            },
      departures: listDepartures(setup, facts),
      notes: listNotes(setup, facts),
      files: Object.keys(files),
      published: PUBLISHED,
    };
    const plot = PLOT_FILE in files ? `\n![pass@1 by the size of the cache](${PLOT_FILE})\n` : "";
    const results = renderMarkdown(run.job, mementoPage(report)) + plot;
    for (const [name, text] of Object.entries({ ...files, [RESULTS_FILE]: results }))
      writeFileSync(join(folder, name), text);
    return report;
  }

  close(): void {
    this.samples.close();
  }

  private talliesFor(unit: SampleUnit): ProblemTally[] {
    const { model, key } = unit;
    if (model !== undefined && !this.models.has(model)) this.models.set(model, new Map());
    const modelTallies = model === undefined ? undefined : this.models.get(model);
    return (modelTallies ? [this.problems, modelTallies] : [this.problems]).map((problems) => {
      const tally = problems.get(key) ?? new ProblemTally(unit);
      problems.set(key, tally);
      return tally;
    });
  }

  /** Writes a row of `samples.jsonl`, in a shape that `memento eval` and `memento kv` can read back. */
  private write({ id, sample, model, problem: { kind, text, options, gold } }: SampleUnit, outcome: object): void {
    this.samples.write({
      id,
      sample,
      model: model && shareable(model),
      type: kind,
      problem: text,
      ...(options.length > 0 && { options }),
      gold,
      ...outcome,
    });
  }
}

async function toItems(tallies: readonly ProblemTally[], ks: readonly number[]): Promise<Item[]> {
  const items: Item[] = [];
  for (const tally of tallies) items.push(await tally.toItem(ks));
  return items;
}

/** The values of k to score: 1 and those given, or by default 1, 2, 4 and so on, and then the number of samples. */
function chooseKs({ ks }: RunSetup, typicalSamples: number): number[] {
  const most = Math.max(1, typicalSamples);
  const powers = Array.from({ length: Math.ceil(Math.log2(most)) }, (_, power) => 2 ** power);
  return [...new Set([1, ...(ks ?? [...powers, most])])];
}

/** Formats the programs for LiveCodeBench's `custom_evaluator`. */
function formatGraderFile(problems: readonly ProblemTally[]): string {
  const rows = problems.map(({ itemFields, programs }) => ({ question_id: itemFields.id, code_list: programs }));
  rows.sort((a, b) => (a.question_id < b.question_id ? -1 : 1));
  return `${JSON.stringify(rows, null, 1)}\n`;
}
