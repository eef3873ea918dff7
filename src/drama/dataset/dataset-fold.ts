import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { JsonlWriter } from "../../datasets/jsonl-writer.js";
import { ParquetShards } from "../../datasets/parquet-writer.js";
import type { Row } from "../../datasets/rows.js";
import type { Fold, RunReport } from "../../jobs/job.js";
import { Preview } from "../../jobs/output/preview.js";
import type { ServerTally } from "../../jobs/servers/answered-by.js";
import { parseClipSpan } from "../annotations/clip.js";
import { parseTask } from "../annotations/task.js";
import { tryParse } from "../annotations/try-parse.js";
import { DramaStatistics } from "../check/statistics.js";
import { provenanceOf } from "../graph/extract/extract-graph.js";
import { GRAPHS_FILE } from "../graph/graph-files.js";
import { GraphsFold } from "../graph/job/graphs-fold.js";
import type { AnnotatorConfig } from "./annotate/annotator.js";
import type { DropReason } from "./annotate/filter-questions.js";
import { CLIPS_FILE, DROPPED_FILE, datasetCard } from "./card.js";
import { type DatasetClip, DEFAULT_COLUMNS, FULL_COLUMNS } from "./layout.js";
import type { BuiltClip } from "./map-clip.js";
import type { ClipUnit } from "./plan-clips.js";
import type { DramaBuildReport } from "./report.js";
import { RowBalancer } from "./row-balancer.js";
import { pickColumns, toDatasetClip } from "./rows.js";
import type { VideoList } from "./video-list.js";

export const DATASET_FILES: string[] = ["data", "full", GRAPHS_FILE, CLIPS_FILE, DROPPED_FILE, "README.md"];

export interface DatasetSettings extends Pick<DramaBuildReport, "settings"> {
  format: "parquet" | "jsonl";
  rlShare: number;
  annotator: AnnotatorConfig | undefined;
}

/** Writes finished clips, in order, as a Hugging Face dataset. An earlier run's clips are kept unless made again. */
export class DatasetFold implements Fold<ClipUnit, BuiltClip, DramaBuildReport> {
  /** Writers by path. Each is opened at its first row, since the `datasets` library refuses an empty split. */
  private readonly writers = new Map<string, JsonlWriter | ParquetShards>();
  private readonly graphs: GraphsFold | undefined;
  private readonly balancer: RowBalancer;
  private readonly preview: Preview;
  private readonly statistics = new DramaStatistics();
  private readonly counts = { kept_clips: 0, shots: 0, clips_with_subtitles: 0, clips_without_cast: 0 };
  private readonly questions = { drafted: 0, kept: 0, guessable: 0, unsupported: 0 };
  private readonly written = new Set<string>();
  /** Clips written while an earlier clip was unfinished. A resumed run rebalances their answer letters and stages. */
  private readonly outOfTurn: string[] = [];
  /** How many of the listed videos, and of the planned clips, have been handled so far. */
  private readonly consumed = { videos: 0, clips: 0 };

  constructor(
    private readonly folder: string,
    private readonly layout: DatasetSettings,
    private readonly videos: VideoList,
    private readonly servers: ServerTally,
  ) {
    const { annotator, rlShare } = layout;
    this.preview = new Preview(folder);
    this.balancer = new RowBalancer(rlShare, videos);
    this.graphs = annotator && new GraphsFold(join(folder, GRAPHS_FILE), provenanceOf(annotator.extractor));
  }

  add(id: string, unit: ClipUnit, { story: annotation }: BuiltClip, servers: number[]): void {
    const position = this.videos.positionOf(id);
    this.carryOverBefore(position.video);
    if (position.clip > this.consumed.clips++ && !this.balancer.hasEarlierRows(id)) this.outOfTurn.push(id);
    this.write(toDatasetClip(unit, annotation, this.balancer), unit.clip.url, servers);
  }

  addFailed({ clip }: ClipUnit): void {
    const { video } = this.videos.positionOf(clip.id);
    this.carryOverBefore(video);
    this.consumed.clips++;
    const { url, earlier } = this.videos.listed[video];
    const before = earlier?.clips.find(({ id }) => id === clip.id);
    if (before) this.carryOver(before, url);
  }

  end(run: RunReport): DramaBuildReport {
    this.carryOverBefore(this.videos.listed.length);
    for (const writer of this.writers.values()) writer.close();
    this.graphs?.end(run);
    this.videos.save(this.outOfTurn);
    const { annotator, settings, format } = this.layout;
    const kept = this.counts.kept_clips;
    const report = {
      ...run,
      rows: { ...run.rows, read: run.rows.read + kept, written: run.rows.written + kept },
      answered_by: this.servers.report,
      model: annotator?.model ?? null,
      settings,
      videos: this.videos.videos,
      ...this.counts,
      questions: this.questions,
      splits: this.statistics.result(annotator && (() => true)),
    };
    writeFileSync(join(this.folder, "README.md"), datasetCard(report, format));
    return report;
  }

  close(): void {
    for (const writer of this.writers.values()) if (writer instanceof JsonlWriter) writer.close();
    this.graphs?.close();
    this.preview.close();
  }

  /** Carries over the earlier clips of every video before this one, unless they were just made again. */
  private carryOverBefore(video: number): void {
    for (; this.consumed.videos < video; this.consumed.videos++) {
      const { url, earlier } = this.videos.listed[this.consumed.videos];
      for (const clip of earlier?.clips ?? []) if (!this.written.has(clip.id)) this.carryOver(clip, url);
    }
  }

  private carryOver(clip: DatasetClip, url: string): void {
    const serverNumbers = (clip.line.answered_by ?? []) as number[];
    const servers = this.videos.earlier.report?.answered_by?.filter(({ server }) => serverNumbers.includes(server));
    this.counts.kept_clips++;
    this.write(clip, url, this.servers.addPublished(servers ?? []));
  }

  private write({ id, line, rows, dropped, graph }: DatasetClip, url: string, answered_by: number[]): void {
    const { counts, questions } = this;
    const counted = { split: String(line.split), videoId: id, clip: { id, url, ...parseClipSpan(line) } };
    this.written.add(id);
    this.writeLine(CLIPS_FILE, { ...line, url, answered_by });
    counts.shots += (line.shots as unknown[]).length;
    if (line.has_subtitles) counts.clips_with_subtitles++;
    if (rows[0]?.cast === null) counts.clips_without_cast++;
    if (graph) this.graphs?.add(id, "", graph);
    else this.statistics.add({ ...counted, stage: undefined, task: undefined }, false);
    const questionCount = rows.filter(({ q_type }) => q_type !== "summary").length;
    questions.kept += questionCount;
    questions.drafted += questionCount + dropped.length;
    for (const row of dropped) {
      questions[row.reason as DropReason]++;
      this.writeLine(DROPPED_FILE, row);
    }
    for (const fields of rows) {
      const row = pickColumns({ ...fields, url, answered_by }, FULL_COLUMNS);
      this.statistics.add({ ...counted, stage: String(row.stage), task: tryParse(parseTask, row) });
      this.preview.write(row);
      for (const [name, columns] of Object.entries({ data: DEFAULT_COLUMNS, full: FULL_COLUMNS })) {
        const path = join(name, `${counted.split}.jsonl`);
        if (this.layout.format === "parquet" && !this.writers.has(path))
          this.writers.set(path, new ParquetShards(join(this.folder, name), columns, undefined, counted.split));
        this.writeLine(path, pickColumns(row, columns));
      }
    }
  }

  private writeLine(path: string, row: Row): void {
    const writer = this.writers.get(path) ?? new JsonlWriter(join(this.folder, path));
    this.writers.set(path, writer);
    writer.write(row);
  }
}
