import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { InputReview, type ReviewCounts } from "../../datasets/review/review-filter.js";
import { OutputFolder } from "../../jobs/output/output-folder.js";
import { REPORT_VERSION, type RowCounts, RowLedger } from "../../jobs/output/row-ledger.js";
import { adoptSettings } from "../../jobs/state/settings.js";
import { RecapkitError } from "../../support/errors.js";
import { parseOptions, snakeCased } from "../../support/options/declare.js";
import { resumeRules } from "../../support/options/resume.js";
import { findAnnotations, findGraphFiles, refuseOnlyClips } from "../annotations/find-dataset.js";
import { QUESTION_REVIEW } from "../annotations/review.js";
import { GRAPHS_FILE, readGraphs } from "../graph/graph-files.js";
import { readWithLeakCheck } from "../splits/leak-check.js";
import { MEDIA_PLACEHOLDER } from "../task/escape-tags.js";
import { systemPrompt } from "../task/task-prompt.js";
import { createClipFinder } from "./clip-finder.js";
import { dramaExport } from "./definition.js";
import { type DramaExportOptions, exportOptions } from "./options.js";
import { renderReadme } from "./readme.js";
import type { TrainingStage } from "./targets/target.js";
import { chooseLayouts, EXPORT_FILES, TARGETS } from "./trainers.js";
import { type FileReport, TrainingFile } from "./training-file.js";
import { writeRows } from "./write-rows.js";

/** `report.json` of an export. A row meant for both the SFT and the RL file counts as failed if it fits only one. */
export interface DramaExportReport extends RowCounts {
  format_version: number;
  job: string;
  status: "finished";
  settings: Record<string, unknown>;
  files: Partial<Record<TrainingStage, FileReport>>;
  /** Null where the input has no review. */
  review: ReviewCounts | null;
}

/**
 * Writes annotations, their clips and their graphs as a trainer's SFT and RL files.
 *
 * @example await exportDrama({ input: "m-drama", to: "verl", out: "out/verl" });
 */
export async function exportDrama(options: DramaExportOptions): Promise<DramaExportReport> {
  const settings = parseOptions(exportOptions, options);
  const { out, to, split, stage, maxTokens, onNotice } = settings;
  const target = TARGETS[to];
  const layouts = chooseLayouts(to, split, stage);
  const system = systemPrompt(settings.systemPrompt);
  if (system.search(MEDIA_PLACEHOLDER) >= 0)
    throw new RecapkitError("bad_option", "--system-prompt: trainers read a tag such as <video> as media. Remove it.");
  const sources = await findAnnotations({ ...settings, except: out });
  refuseOnlyClips(settings.input);
  const names = sources.map(({ name }) => name);
  const review = await InputReview.load(sources, QUESTION_REVIEW, settings);
  const findClip = await createClipFinder(settings, names);
  const graphFiles = layouts.has("rl") ? await findGraphFiles(settings) : undefined;
  const graphs =
    graphFiles && (await readGraphs(graphFiles.files, { ...graphFiles, signal: settings.signal, onNotice }));

  const rules = resumeRules(exportOptions, settings);
  const { input, ...listed } = rules.settings;
  const inputs = [...names, ...(graphFiles?.files ?? []), ...(settings.systemPrompt ? [settings.systemPrompt] : [])];
  const localOnly = [...layouts.values()].map(({ file }) => file);
  const folder = new OutputFolder(out, { outputs: EXPORT_FILES, inputs, localOnly });
  try {
    adoptSettings(folder, { job: dramaExport.name, ...rules }, settings.overwrite);
    const ledger = folder.closeLater(new RowLedger(folder.staging, folder.inputs));
    const files = new Map<TrainingStage, TrainingFile>();
    for (const [training, layout] of layouts)
      files.set(training, folder.closeLater(new TrainingFile(folder.staging, layout)));
    const context = { ...settings, system, graphs, needsGraphs: target.needsGraphs ?? false, findClip, review };
    await writeRows(readWithLeakCheck(sources, settings), context, { files, ledger }, settings);
    for (const file of [...files.values(), ledger]) file.close();

    if (ledger.counts.skipped_by_reason.other_split === ledger.counts.rows.read) {
      folder.discardIfNew();
      throw new RecapkitError("no_rows", `No row is in the split "${split}". Choose another with --split.`);
    }
    const written = [...layouts].filter(([training]) => files.get(training)?.report.name);
    if (!graphs && ledger.counts.failed_by_cause.no_graph)
      onNotice?.(`Warning: no ${GRAPHS_FILE} is in the input's folder. Name the graphs with --graphs.`);
    if (written.length === 0) onNotice?.("Warning: no row passed, so the export is empty.");
    for (const [name, text] of Object.entries(target.extraFiles ?? {}))
      writeFileSync(join(folder.staging, name), text(system));
    writeFileSync(join(folder.staging, "README.md"), renderReadme(target, written, maxTokens));

    const report: DramaExportReport = {
      format_version: REPORT_VERSION,
      job: dramaExport.name,
      status: "finished",
      ...ledger.counts,
      settings: snakeCased(listed),
      files: Object.fromEntries([...files].map(([training, file]) => [training, file.report])),
      review: review.counts(),
    };
    // A failed row may still be in one file. It counts as published, so that replacing it needs --overwrite.
    const publishedRows = Math.max(...[...files.values()].map((file) => file.report.rows));
    folder.publish(report);
    folder.store.put("meta", "published_rows", publishedRows);
    return report;
  } finally {
    await folder.close();
  }
}
