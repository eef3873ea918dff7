import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { findSources } from "../../datasets/find-sources.js";
import { JsonlWriter } from "../../datasets/jsonl-writer.js";
import { InputReview, type ReviewCounts } from "../../datasets/review/review-filter.js";
import { OutputFolder } from "../../jobs/output/output-folder.js";
import { REPORT_VERSION, type RowCounts, RowLedger } from "../../jobs/output/row-ledger.js";
import { adoptSettings } from "../../jobs/state/settings.js";
import { parseOptions, snakeCased } from "../../support/options/declare.js";
import { resumeRules } from "../../support/options/resume.js";
import { mapMementoRows } from "../rows/memento-rows.js";
import { findTraceReview, TRACE_REVIEW } from "../rows/review.js";
import { mementoExport } from "./definition.js";
import { exportOptions, type MementoExportOptions } from "./options.js";
import { PREPARE_MODULE, type PreparedRow, pickFilters, prepareRow } from "./prepare-row.js";
import { readBenchmarks } from "./read-benchmarks.js";
import { SeededSample } from "./seeded-sample.js";
import { companionFiles, EXPORT_FILES, ROWS_FILE, toChatRow } from "./trainer-files.js";

/** `report.json` of an export. */
export interface MementoExportReport extends RowCounts {
  format_version: number;
  job: string;
  status: "finished";
  settings: Record<string, unknown>;
  /** Token counts of the written rows, with their mementos. */
  tokens: { total: number; longest_row: number };
  /** Null where the input has no review. */
  review: ReviewCounts | null;
}

/**
 * Writes a memento dataset as chat rows for a trainer.
 *
 * @example await exportMementos({ input: "out/mementos", to: "trl", out: "out/sft", dedupe: true });
 */
export async function exportMementos(options: MementoExportOptions): Promise<MementoExportReport> {
  const settings = parseOptions(exportOptions, options);
  const { out, to, sample, seed, dedupe, control } = settings;
  const rules = resumeRules(exportOptions, settings);
  const filters = pickFilters(settings);
  const sources = await findSources(settings.input, { ...settings, preferredConfig: "full", except: out });
  const review = await InputReview.load(sources, TRACE_REVIEW, settings);
  const benchmarks = await readBenchmarks(settings);

  const folder = new OutputFolder(out, { outputs: EXPORT_FILES, inputs: sources.map(({ name }) => name) });
  try {
    adoptSettings(folder, { job: mementoExport.name, ...rules }, settings.overwrite);
    const ledger = folder.closeLater(new RowLedger(folder.staging, folder.inputs));
    const writer = folder.closeLater(new JsonlWriter(join(folder.staging, ROWS_FILE)));
    type Kept = Exclude<PreparedRow, { skip: string }>;
    const sampler = sample
      ? folder.closeLater(new SeededSample<Kept>(join(folder.staging, "candidates"), seed))
      : undefined;
    const tokens = { total: 0, longest_row: 0 };
    let edited = 0;
    const write = (row: Kept): void => {
      if (row.isEdited) edited++;
      writer.write(toChatRow(row));
      ledger.written();
      tokens.total += row.tokens;
      tokens.longest_row = Math.max(tokens.longest_row, row.tokens);
    };

    const seen = new Set<string>();
    const task = { module: PREPARE_MODULE, run: prepareRow };
    const rows = mapMementoRows(sources, settings, task, (row) => [filters, findTraceReview(review, row)]);
    for await (const row of rows) {
      if ("fault" in row) ledger.failed(row.id, row.place, row.fault);
      else if ("skip" in row.result) ledger.skipped(row.result.skip);
      else if (settings.exclude.length > 0 && benchmarks.overlaps(row.result.problem))
        ledger.skipped("benchmark_overlap");
      else if (seen.has(row.result.fingerprint)) ledger.skipped("duplicate");
      else {
        if (dedupe) seen.add(row.result.fingerprint);
        if (sampler) sampler.add(row.result);
        else write(row.result);
      }
    }
    for await (const row of sampler?.draw(sample ?? 0, settings.signal) ?? []) {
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
    const counts = review.counts();
    const { input, ...reported } = rules.settings;
    const report: MementoExportReport = {
      format_version: REPORT_VERSION,
      job: mementoExport.name,
      status: "finished",
      ...ledger.counts,
      settings: snakeCased(reported),
      tokens,
      review: counts && { ...counts, edited },
    };
    folder.publish(report);
    return report;
  } finally {
    await folder.close();
  }
}
