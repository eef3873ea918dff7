import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { JsonlWriter } from "../../datasets/jsonl-writer.js";
import { ParquetShards } from "../../datasets/parquet-writer.js";
import type { Row } from "../../datasets/rows.js";
import { GraphsFold } from "../../graph/build/graphs-fold.js";
import { provenanceOf } from "../../graph/extract/extract-graph.js";
import { GRAPHS_FILE } from "../../graph/graph-files.js";
import type { Fold, RunReport } from "../../runs/job.js";
import { taskOf } from "../annotations/task.js";
import { DramaStatistics } from "../check/statistics.js";
import { CLIPS_FILE, DROPPED_FILE, datasetCard } from "./card.js";
import type { BuiltClip, Story } from "./map-clip.js";
import type { ClipUnit } from "./plan-clips.js";
import type { DramaBuildReport } from "./report.js";
import { clipRow, DEFAULT_COLUMNS, FULL_COLUMNS, RowMaker, withColumns } from "./rows.js";
import type { Storyteller } from "./story/storyteller.js";

export const DATASET_FILES: string[] = ["data", "full", GRAPHS_FILE, CLIPS_FILE, DROPPED_FILE, "README.md"];

import { Preview } from "../../runs/preview.js";

export interface Layout extends Pick<DramaBuildReport, "settings" | "videos"> {
  format: "parquet" | "jsonl";
  rlShare: number;
  teller: Storyteller | undefined;
}

/** Writes finished clips as a dataset repository. */
export class DatasetFold implements Fold<ClipUnit, BuiltClip, DramaBuildReport> {
  /** By path. Each opens with its first row, since `datasets` refuses an empty split. */
  private readonly writers = new Map<string, JsonlWriter | ParquetShards>();
  private readonly graphs: GraphsFold | undefined;
  private readonly rowMaker: RowMaker;
  private readonly preview: Preview;
  private readonly statistics = new DramaStatistics();
  private readonly counts = { shots: 0, clips_with_subtitles: 0, clips_without_cast: 0 };
  private readonly questions = { drafted: 0, kept: 0, guessable: 0, unsupported: 0 };

  constructor(
    private readonly folder: string,
    private readonly layout: Layout,
  ) {
    const { teller, rlShare } = layout;
    this.preview = new Preview(folder);
    this.rowMaker = new RowMaker(rlShare);
    this.graphs = teller && new GraphsFold(join(folder, GRAPHS_FILE), provenanceOf(teller.extractor));
  }

  add(id: string, unit: ClipUnit, { story }: BuiltClip): void {
    this.writeLine(CLIPS_FILE, clipRow(unit));
    this.counts.shots += unit.shots.length;
    if (unit.cues.length > 0) this.counts.clips_with_subtitles++;
    if (story) this.addStory(id, unit, story);
    else
      this.statistics.add(
        { split: unit.split, stage: undefined, videoId: id, clip: unit.clip, task: undefined },
        false,
      );
  }

  end(run: RunReport): DramaBuildReport {
    for (const writer of this.writers.values()) writer.close();
    this.graphs?.end(run);
    const { teller, settings, videos, format } = this.layout;
    const splits = this.statistics.result(teller && (() => true));
    const report = {
      ...run,
      model: teller?.model ?? null,
      settings,
      videos,
      ...this.counts,
      questions: this.questions,
      splits,
    };
    writeFileSync(join(this.folder, "README.md"), datasetCard(report, format));
    return report;
  }

  close(): void {
    for (const writer of this.writers.values()) if (writer instanceof JsonlWriter) writer.close();
    this.graphs?.close();
    this.preview.close();
  }

  private addStory(id: string, unit: ClipUnit, story: Story): void {
    const { split, clip } = unit;
    if (!story.cast) this.counts.clips_without_cast++;
    this.graphs?.add(id, story.caption, story.graph);
    for (const { drop, number, question, right, wrong } of story.questions) {
      this.questions.drafted++;
      this.questions[drop ?? "kept"]++;
      if (drop) this.writeLine(DROPPED_FILE, { qid: `${id}_q${number}`, reason: drop, question, right, wrong });
    }
    for (const row of this.rowMaker.rowsOf(unit, story)) {
      this.statistics.add({ split, stage: String(row.stage), videoId: id, clip, task: taskOf(row) });
      this.preview.write(row);
      for (const [name, columns] of Object.entries({ data: DEFAULT_COLUMNS, full: FULL_COLUMNS })) {
        const path = join(name, `${split}.jsonl`);
        if (this.layout.format === "parquet" && !this.writers.has(path))
          this.writers.set(path, new ParquetShards(join(this.folder, name), columns, undefined, split));
        this.writeLine(path, withColumns(row, columns));
      }
    }
  }

  private writeLine(path: string, row: Row): void {
    const writer = this.writers.get(path) ?? new JsonlWriter(join(this.folder, path));
    this.writers.set(path, writer);
    writer.write(row);
  }
}
