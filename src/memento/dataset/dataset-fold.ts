import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Columns } from "../../datasets/columns.js";
import { JsonlWriter } from "../../datasets/jsonl-writer.js";
import { ParquetShards } from "../../datasets/parquet-writer.js";
import type { Fold, RunReport } from "../../jobs/job.js";
import { Preview } from "../../jobs/output/preview.js";
import { count, ratio, type Tally } from "../../support/numbers.js";
import { shareableJson } from "../../support/shareable.js";
import { PIPELINE_FILE, toPipelineRow } from "../microsoft/pipeline-results.js";
import { StatisticsFold } from "../rows/statistics.js";
import type { Trace } from "../traces/trace.js";
import { formatDatasetCard } from "./card.js";
import type { BuiltTrace } from "./map-trace.js";
import type { MementoBuildReport } from "./report.js";
import { DEFAULT_COLUMNS, FULL_COLUMNS, type Methods, toDatasetRows } from "./rows.js";

export const DATASET_FILES: string[] = ["data", "full", PIPELINE_FILE, "README.md"];

interface DatasetLayout {
  format: "parquet" | "jsonl";
  /** Whether to also write the rows in the format of Microsoft's Memento pipeline. */
  pipelineResults: boolean;
  methods: Methods;
  settings: Record<string, unknown>;
}

/** Writes finished traces as a Hugging Face dataset: `data` has the training columns, and `full` adds the details. */
export class DatasetFold implements Fold<Trace, BuiltTrace, MementoBuildReport> {
  private readonly writers: Record<"data" | "full", JsonlWriter | ParquetShards> & { pipeline?: JsonlWriter };
  private readonly methods: Methods;
  private readonly preview: Preview;
  private readonly statistics = new StatisticsFold();
  private readonly notes: Tally = {};
  private readonly firstDrafts = { judged: 0, good: 0, rewritten: 0 };

  constructor(
    private readonly folder: string,
    private readonly layout: DatasetLayout,
  ) {
    const open = (name: string, columns: Columns): JsonlWriter | ParquetShards =>
      layout.format === "jsonl"
        ? new JsonlWriter(join(folder, name, "train.jsonl"))
        : new ParquetShards(join(folder, name), columns);
    this.writers = { data: open("data", DEFAULT_COLUMNS), full: open("full", FULL_COLUMNS) };
    this.methods = shareableJson(layout.methods);
    this.preview = new Preview(folder);
    if (layout.pipelineResults) this.writers.pipeline = new JsonlWriter(join(folder, PIPELINE_FILE));
  }

  add(id: string, trace: Trace, built: BuiltTrace, servers: number[]): void {
    const { data, full } = toDatasetRows(id, trace, built, this.methods, servers);
    this.writers.data.write(data);
    this.writers.full.write(full);
    this.writers.pipeline?.write(toPipelineRow(full, trace));
    this.preview.write(full);
    const blocks = built.blocks.map((block) => ({ ...block, score: block.verdict?.score }));
    this.statistics.add({ domain: trace.domain, sentences: built.sentenceLengths.length, blocks });
    for (const note of trace.notes) count(this.notes, note);
    for (const { firstScore, rewrites } of built.blocks) {
      if (firstScore !== undefined) this.firstDrafts.judged++;
      if (firstScore !== undefined && firstScore >= 8) this.firstDrafts.good++;
      if (rewrites > 0) this.firstDrafts.rewritten++;
    }
  }

  end(run: RunReport): MementoBuildReport {
    for (const writer of Object.values(this.writers)) writer.close();
    const { methods, settings, format } = this.layout;
    const { judged, good, rewritten } = this.firstDrafts;
    const refinement = { first_drafts_8_or_better: ratio(good, judged), rewritten_mementos: rewritten };
    const report = { ...run, methods, settings, notes: this.notes, statistics: this.statistics.result(), refinement };
    writeFileSync(join(this.folder, "README.md"), formatDatasetCard(report, format));
    return report;
  }

  close(): void {
    this.preview.close();
    for (const writer of Object.values(this.writers)) if (writer instanceof JsonlWriter) writer.close();
  }
}
