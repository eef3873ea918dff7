import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { findSources } from "../../datasets/find-sources.js";
import { type InputOptions, inputOptions } from "../../datasets/input-options.js";
import { JsonlWriter } from "../../datasets/jsonl-writer.js";
import type { RowReview } from "../../datasets/review/decisions.js";
import { InputReview, type ReviewCounts } from "../../datasets/review/review-filter.js";
import { type ReviewOptions, reviewOptions } from "../../datasets/review/review-options.js";
import { OutputFolder } from "../../jobs/output/output-folder.js";
import { REPORT_VERSION, type RowCounts, RowLedger } from "../../jobs/output/row-ledger.js";
import { adoptSettings } from "../../jobs/state/settings.js";
import { type WorkOptions, workOptions } from "../../jobs/work-options.js";
import { parseOptions, snakeCased } from "../../support/options/declare.js";
import { portablePaths } from "../../support/options/resume.js";
import { nonEmptyText, numberFrom, requiredText, wholeNumber } from "../../support/options/values.js";
import { mapMementoRows } from "../rows/memento-rows.js";
import { reviewOfTrace, TRACE } from "../rows/review.js";
import { PREPARE_MODULE, type Prepared, prepareRow, type RowFilters } from "./prepare-row.js";
import { readBenchmarks } from "./read-benchmarks.js";
import { SampleSpool } from "./sample-spool.js";
import { chatRow, companionFiles, EXPORT_FILES, ROWS_FILE, TRAINERS, type Trainer } from "./trainer-files.js";

/** The flags of `recapkit memento export`, in camel case. */
export interface MementoExportOptions extends InputOptions, WorkOptions, ReviewOptions {
  to: Trainer;
  out: string;
  /** Write the same rows as plain reasoning, with no mementos. */
  control?: boolean;
  /** Keep this many of the rows that pass the filters, chosen by `seed` (0 by default). */
  sample?: number;
  seed?: number;
  /** Leave out a row if any of its mementos has a lower judge score. */
  minScore?: number;
  /** Bounds on the problem and the memento response together. */
  minTokens?: number;
  maxTokens?: number;
  requireAnswer?: boolean;
  /** Leave out a row if any of its mementos fails the carry-over check. */
  requireCarryOver?: boolean;
  /** Keep the first of rows with the same problem and reasoning. */
  dedupe?: boolean;
  /** Benchmark files. A row whose problem overlaps one of theirs is left out. */
  exclude?: string[];
  excludeField?: string;
  /** Replace an export that was made with other settings. */
  overwrite?: boolean;
}

/** `report.json` of an export. */
export interface MementoExportReport extends RowCounts {
  format_version: number;
  job: string;
  status: "finished";
  settings: Record<string, unknown>;
  /** Of the written rows, in their memento form. */
  tokens: { total: number; longest_row: number };
  /** Null where the input has no review. */
  review: ReviewCounts | null;
}

const exportOptions = z.strictObject({
  ...inputOptions,
  ...workOptions,
  ...reviewOptions,
  to: z.enum(TRAINERS),
  out: requiredText,
  control: z.boolean().default(false),
  sample: wholeNumber(1).optional(),
  seed: wholeNumber(0).default(0),
  minScore: numberFrom(0, 10).optional(),
  minTokens: wholeNumber(0).optional(),
  maxTokens: wholeNumber(1).optional(),
  requireAnswer: z.boolean().default(false),
  requireCarryOver: z.boolean().default(false),
  dedupe: z.boolean().default(false),
  exclude: z.array(nonEmptyText).default([]),
  excludeField: nonEmptyText.optional(),
  overwrite: z.boolean().default(false),
});

const JOB = "memento export";

/**
 * Writes a memento dataset as chat rows for a trainer.
 *
 * @example await exportMementos({ input: "out/mementos", to: "trl", out: "out/sft", dedupe: true });
 */
export async function exportMementos(options: MementoExportOptions): Promise<MementoExportReport> {
  const settings = parseOptions(exportOptions, options);
  const { out, to, sample, seed, dedupe, control, minScore, minTokens, maxTokens, requireAnswer, requireCarryOver } =
    settings;
  const filters = { control, minScore, minTokens, maxTokens, requireAnswer, requireCarryOver };
  const { acceptedOnly } = settings;
  const exclude = portablePaths(settings.exclude, out);
  const shaping = { to, ...filters, acceptedOnly: acceptedOnly || undefined, dedupe, sample, seed, exclude };
  const sources = await findSources(settings.input, { ...settings, preferredConfig: "full", except: out });
  const review = await InputReview.beside(sources, TRACE, settings);
  const benchmarks = await readBenchmarks(settings);

  const folder = new OutputFolder(out, { outputs: EXPORT_FILES, inputs: sources.map(({ name }) => name) });
  try {
    adoptSettings(
      folder,
      { job: JOB, settings: { input: portablePaths(settings.input, out), ...shaping } },
      settings.overwrite,
    );
    const ledger = folder.own(new RowLedger(folder.staging, folder.inputs));
    const writer = folder.own(new JsonlWriter(join(folder.staging, ROWS_FILE)));
    type Kept = Exclude<Prepared, { skip: string }>;
    const spool = sample ? folder.own(new SampleSpool<Kept>(join(folder.staging, "candidates"), seed)) : undefined;
    const tokens = { total: 0, longest_row: 0 };
    let edited = 0;
    const write = (row: Kept): void => {
      if (row.isEdited) edited++;
      writer.write(chatRow(row));
      ledger.written();
      tokens.total += row.tokens;
      tokens.longest_row = Math.max(tokens.longest_row, row.tokens);
    };

    const seen = new Set<string>();
    const rows = mapMementoRows(
      sources,
      settings,
      { module: PREPARE_MODULE, run: prepareRow },
      (row): [RowFilters, RowReview | undefined] => [
        { ...filters, acceptedOnly, refusesTurnTokens: to !== "trl" },
        reviewOfTrace(review, row),
      ],
    );
    for await (const row of rows) {
      if ("fault" in row) ledger.failed(row.id, row.place, row.fault);
      else if ("skip" in row.result) ledger.skipped(row.result.skip);
      else if (settings.exclude.length > 0 && benchmarks.overlaps(row.result.problem))
        ledger.skipped("benchmark_overlap");
      else if (seen.has(row.result.fingerprint)) ledger.skipped("duplicate");
      else {
        if (dedupe) seen.add(row.result.fingerprint);
        if (spool) spool.add(row.result);
        else write(row.result);
      }
    }
    for await (const row of spool?.draw(sample ?? 0, settings.signal) ?? []) {
      if (row) write(row);
      else ledger.skipped("not_sampled");
    }
    if (ledger.counts.rows.written === 0) settings.onNotice?.("Warning: no row passed, so the export is empty.");
    else if (sample && ledger.counts.rows.written < sample)
      settings.onNotice?.(`Fewer rows pass than the ${sample} that --sample asks for.`);

    writer.close();
    ledger.close();
    for (const [name, text] of Object.entries(companionFiles(to, control)))
      writeFileSync(join(folder.staging, name), text);
    const head = { format_version: REPORT_VERSION, job: JOB, status: "finished" } as const;
    const counts = review.counts();
    const report = {
      ...head,
      ...ledger.counts,
      settings: snakeCased(shaping),
      tokens,
      review: counts && { ...counts, edited },
    };
    folder.publish(report);
    return report;
  } finally {
    await folder.close();
  }
}
