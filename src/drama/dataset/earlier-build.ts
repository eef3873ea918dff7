import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { findSources } from "../../datasets/find-sources.js";
import { readRows } from "../../datasets/read-rows.js";
import type { Row } from "../../datasets/rows.js";
import { isDataFile } from "../../datasets/select-files.js";
import { readReport } from "../../jobs/state/status.js";
import { codeOf } from "../../support/errors.js";
import { shareable, shareableJson } from "../../support/shareable.js";
import { GRAPHS_FILE, readGraphs } from "../graph/graph-files.js";
import type { ExtractedGraph } from "../graph/job/map-caption.js";
import { CLIPS_FILE, DROPPED_FILE } from "./card.js";
import { dramaBuild } from "./definition.js";
import type { DatasetClip } from "./layout.js";
import type { DramaBuildReport } from "./report.js";

/** What an output folder holds before a run replaces its files. */
export interface EarlierBuild {
  report: DramaBuildReport | undefined;
  /** The clips, by the hash of their source video. */
  clips: Map<string, DatasetClip[]>;
}

export async function readEarlierBuild(out: string, signal?: AbortSignal): Promise<EarlierBuild> {
  const found = readReport(out);
  if (found?.job !== dramaBuild.name) return { report: undefined, clips: new Map() };
  const report = found as DramaBuildReport;
  const clips = new Map(report.videos.map(({ hash }): [string, DatasetClip[]] => [hash, []]));
  const hashes = new Map(report.videos.map(({ url, hash }) => [shareable(url), hash]));
  const byId = new Map<unknown, DatasetClip>();
  const graphs = await unlessDamaged(() => readGraphs([join(out, GRAPHS_FILE)], { encoding: "utf-8", signal }));
  await forEachRow([join(out, CLIPS_FILE)], signal, (line) => {
    const id = String(line.video_id);
    const clip = { id, line, rows: [], dropped: [], graph: graphs?.get(id) as ExtractedGraph | undefined };
    byId.set(id, clip);
    clips.get(hashes.get(shareable(String(line.url))) ?? "")?.push(clip);
  });
  const files = ["full", "data"].map((name) => filesIn(join(out, name))).find((found) => found.length > 0);
  await forEachRow(files ?? [], signal, (row) => byId.get(row.video_id)?.rows.push(row));
  await forEachRow([join(out, DROPPED_FILE)], signal, (row) =>
    byId.get(String(row.qid).replace(/_q\d+$/, ""))?.dropped.push(row),
  );
  return { report, clips };
}

type ReportSummary = Pick<DramaBuildReport, "settings" | "warnings" | "answered_by">;

/** Whether an earlier build's rows may be mixed with those that these settings make. */
export function canBeKept(report: ReportSummary | undefined, settings: Record<string, unknown>): boolean {
  if (!report || hasFramelessRows(report)) return false;
  const { limit, format, ...before } = shareableJson(report.settings);
  const now = shareableJson(settings);
  return Object.entries(before).every(([name, value]) => isDeepStrictEqual(value, now[name]));
}

/**
 * Whether rows were written by a model that never received the video frames. Only version 0.1.0 did that, and it recorded it
 * only as a warning. Its reports are recognised by having no `answered_by`.
 */
function hasFramelessRows({ answered_by, warnings }: ReportSummary): boolean {
  return answered_by === undefined && warnings.some((warning) => warning.includes("probably never arrived"));
}

function filesIn(folder: string): string[] {
  const names = existsSync(folder) ? readdirSync(folder).sort() : [];
  return names.filter(isDataFile).map((name) => join(folder, name));
}

async function forEachRow(paths: string[], signal: AbortSignal | undefined, onRow: (row: Row) => void): Promise<void> {
  for (const path of paths)
    await unlessDamaged(async () => {
      const options = { encoding: "utf-8", expected: ["video_id", "qid"], signal };
      for await (const found of readRows(await findSources([path], {}), options)) if ("row" in found) onRow(found.row);
    });
}

/** Ignores a missing or damaged file, since running the build again is how a user repairs one. */
function unlessDamaged<Result>(read: () => Promise<Result>): Promise<Result | undefined> {
  return read().catch((error) => {
    if (["input_not_found", "unreadable_file", "bad_format", "bad_graph", "bad_encoding"].includes(codeOf(error) ?? ""))
      return undefined;
    throw error;
  });
}
