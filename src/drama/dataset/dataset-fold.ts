import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { JsonlWriter } from "../../datasets/jsonl-writer.js";
import { ParquetShards } from "../../datasets/parquet-writer.js";
import type { Row } from "../../datasets/rows.js";
import type { Fold, RunReport } from "../../jobs/job.js";
import { Preview } from "../../jobs/output/preview.js";
import type { ServerTally } from "../../jobs/servers/answered-by.js";
import { spanOf } from "../annotations/clip.js";
import { ifUsable } from "../annotations/if-usable.js";
import { taskOf } from "../annotations/task.js";
import { DramaStatistics } from "../check/statistics.js";
import { provenanceOf } from "../graph/extract/extract-graph.js";
import { GRAPHS_FILE } from "../graph/graph-files.js";
import { GraphsFold } from "../graph/job/graphs-fold.js";
import { CLIPS_FILE, DROPPED_FILE, datasetCard } from "./card.js";
import { Dealer } from "./dealer.js";
import { type DatasetClip, DEFAULT_COLUMNS, FULL_COLUMNS } from "./layout.js";
import type { BuiltClip } from "./map-clip.js";
import type { ClipUnit } from "./plan-clips.js";
import type { DramaBuildReport } from "./report.js";
import { datasetClip, withColumns } from "./rows.js";
import type { Drop } from "./story/screen.js";
import type { Storyteller } from "./story/storyteller.js";
import type { VideoList } from "./video-list.js";

export const DATASET_FILES: string[] = ["data", "full", GRAPHS_FILE, CLIPS_FILE, DROPPED_FILE, "README.md"];

export interface Layout extends Pick<DramaBuildReport, "settings"> {
  format: "parquet" | "jsonl";
  rlShare: number;
  teller: Storyteller | undefined;
}

/** Writes finished clips as a dataset repository. A clip that the folder has, and this run does not make, stays as it is. */
export class DatasetFold implements Fold<ClipUnit, BuiltClip, DramaBuildReport> {
  /** By path. Each opens with its first row, since `datasets` refuses an empty split. */
  private readonly writers = new Map<string, JsonlWriter | ParquetShards>();
  private readonly graphs: GraphsFold | undefined;
  private readonly dealer: Dealer;
  private readonly preview: Preview;
  private readonly statistics = new DramaStatistics();
  private readonly counts = { kept_clips: 0, shots: 0, clips_with_subtitles: 0, clips_without_cast: 0 };
  private readonly questions = { drafted: 0, kept: 0, guessable: 0, unsupported: 0 };
  private readonly written = new Set<string>();
  private readonly outOfTurn: string[] = [];
  private readonly passed = { videos: 0, clips: 0 };

  constructor(
    private readonly folder: string,
    private readonly layout: Layout,
    private readonly videos: VideoList,
    private readonly servers: ServerTally,
  ) {
    const { teller, rlShare } = layout;
    this.preview = new Preview(folder);
    this.dealer = new Dealer(rlShare, videos);
    this.graphs = teller && new GraphsFold(join(folder, GRAPHS_FILE), provenanceOf(teller.extractor));
  }

  add(id: string, unit: ClipUnit, { story }: BuiltClip, servers: number[]): void {
    const turn = this.videos.turnOf(id);
    this.keepBefore(turn.video);
    if (turn.clip > this.passed.clips++ && !this.dealer.hasDealt(id)) this.outOfTurn.push(id);
    this.write(datasetClip(unit, story, this.dealer), unit.clip.url, servers);
  }

  addFailed({ clip }: ClipUnit): void {
    const { video } = this.videos.turnOf(clip.id);
    this.keepBefore(video);
    this.passed.clips++;
    const { url, earlier } = this.videos.listed[video];
    const before = earlier?.clips.find(({ id }) => id === clip.id);
    if (before) this.keep(before, url);
  }

  end(run: RunReport): DramaBuildReport {
    this.keepBefore(this.videos.listed.length);
    for (const writer of this.writers.values()) writer.close();
    this.graphs?.end(run);
    this.videos.save(this.outOfTurn);
    const { teller, settings, format } = this.layout;
    const kept = this.counts.kept_clips;
    const report = {
      ...run,
      rows: { ...run.rows, read: run.rows.read + kept, written: run.rows.written + kept },
      answered_by: this.servers.report,
      model: teller?.model ?? null,
      settings,
      videos: this.videos.videos,
      ...this.counts,
      questions: this.questions,
      splits: this.statistics.result(teller && (() => true)),
    };
    writeFileSync(join(this.folder, "README.md"), datasetCard(report, format));
    return report;
  }

  close(): void {
    for (const writer of this.writers.values()) if (writer instanceof JsonlWriter) writer.close();
    this.graphs?.close();
    this.preview.close();
  }

  private keepBefore(video: number): void {
    for (; this.passed.videos < video; this.passed.videos++) {
      const { url, earlier } = this.videos.listed[this.passed.videos];
      for (const clip of earlier?.clips ?? []) if (!this.written.has(clip.id)) this.keep(clip, url);
    }
  }

  private keep(clip: DatasetClip, url: string): void {
    const numbers = (clip.line.answered_by ?? []) as number[];
    const servers = this.videos.earlier.report?.answered_by?.filter(({ server }) => numbers.includes(server));
    this.counts.kept_clips++;
    this.write(clip, url, this.servers.addPublished(servers ?? []));
  }

  private write({ id, line, rows, dropped, graph }: DatasetClip, url: string, answered_by: number[]): void {
    const { counts, questions } = this;
    const counted = { split: String(line.split), videoId: id, clip: { id, url, ...spanOf(line) } };
    this.written.add(id);
    this.writeLine(CLIPS_FILE, { ...line, url, answered_by });
    counts.shots += (line.shots as unknown[]).length;
    if (line.has_subtitles) counts.clips_with_subtitles++;
    if (rows[0]?.cast === null) counts.clips_without_cast++;
    if (graph) this.graphs?.add(id, "", graph);
    else this.statistics.add({ ...counted, stage: undefined, task: undefined }, false);
    const asked = rows.filter(({ q_type }) => q_type !== "summary").length;
    questions.kept += asked;
    questions.drafted += asked + dropped.length;
    for (const row of dropped) {
      questions[row.reason as Drop]++;
      this.writeLine(DROPPED_FILE, row);
    }
    for (const own of rows) {
      const row = withColumns({ ...own, url, answered_by }, FULL_COLUMNS);
      this.statistics.add({ ...counted, stage: String(row.stage), task: ifUsable(taskOf, row) });
      this.preview.write(row);
      for (const [name, columns] of Object.entries({ data: DEFAULT_COLUMNS, full: FULL_COLUMNS })) {
        const path = join(name, `${counted.split}.jsonl`);
        if (this.layout.format === "parquet" && !this.writers.has(path))
          this.writers.set(path, new ParquetShards(join(this.folder, name), columns, undefined, counted.split));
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
