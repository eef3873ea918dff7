import { randomUUID } from "node:crypto";
import { existsSync, lstatSync, statSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { RecapkitError } from "../../support/errors.js";
import { readRows } from "../read-rows.js";
import { describePlace } from "../rows.js";
import { REVIEW_FILE } from "../select-files.js";
import { fileSource, type Source } from "../source.js";
import {
  activeDecisions,
  type Decision,
  decision,
  type NewDecision,
  REVIEW_VERSION,
  type RowDecision,
} from "./decisions.js";
import { reviewFolders } from "./review-folders.js";

/** Reads a folder's review log, which is empty if the folder has none. */
export async function readDecisions(folder: string): Promise<Decision[]> {
  const name = join(folder, REVIEW_FILE);
  const size = statSync(name, { throwIfNoEntry: false })?.size;
  return size ? readLog(fileSource(name, size)) : [];
}

/** Throws on a broken line, since skipping it could let a rejected row through. */
async function readLog(source: Source): Promise<Decision[]> {
  const log: Decision[] = [];
  for await (const found of readRows([source], { encoding: "utf-8", expected: ["format_version", "action"] })) {
    const where = describePlace(found.place);
    if ("row" in found && Number(found.row.format_version) > REVIEW_VERSION)
      throw new RecapkitError(
        "newer_format",
        `${where} was written by a later version of recapkit. Upgrade to open it.`,
      );
    const entry = "row" in found ? decision.safeParse(found.row).data : undefined;
    if (!entry) throw new RecapkitError("bad_format", `${where} is not a review decision. Mend or delete that line.`);
    log.push(entry);
  }
  return log;
}

/** Appends decisions to a folder's log and syncs it to disk. Existing lines are never changed. */
export async function appendDecisions(folder: string, entries: readonly NewDecision[]): Promise<void> {
  if (entries.length === 0) return;
  const at = new Date().toISOString();
  const lines = entries.map((entry) =>
    JSON.stringify({ format_version: REVIEW_VERSION, id: randomUUID(), at, ...entry }),
  );
  const path = join(folder, REVIEW_FILE);
  if (lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink())
    throw new RecapkitError(
      "outside_folder",
      `${path} is a link, and is not written through. Put a copy in its place.`,
    );
  const file = await open(path, "a");
  const { size } = await file.stat();
  try {
    await file.appendFile(`${lines.join("\n")}\n`);
    await file.sync();
  } catch (error) {
    // A partial line, as a full disk leaves, would make the whole log unreadable.
    await file.truncate(size);
    throw error;
  } finally {
    await file.close();
  }
}

/** Merges several logs by time. A single log keeps its own order, so that a wrong clock cannot reorder it. */
export function mergeLogs(logs: readonly Decision[][]): Decision[] {
  const nonEmpty = logs.filter((log) => log.length > 0);
  return nonEmpty.length > 1 ? nonEmpty.flat().sort((a, b) => a.at.localeCompare(b.at)) : nonEmpty.flat();
}

/** A review log and its folder. A log on the hub has no folder, and cannot be written to. */
export interface DecisionLog {
  folder: string | undefined;
  log: Decision[];
}

/** Reads the non-empty review logs that cover these data files. */
export async function findDecisionLogs(sources: readonly Source[]): Promise<DecisionLog[]> {
  const folders = new Set(sources.flatMap(({ name }) => (existsSync(name) ? reviewFolders(name) : [])));
  const onHub = new Map(sources.flatMap(({ reviewLog }) => (reviewLog ? [[reviewLog.name, reviewLog] as const] : [])));
  const logs = await Promise.all([
    ...[...folders].map(async (folder) => ({ folder, log: await readDecisions(folder) })),
    ...[...onHub.values()].map(async (source) => ({ folder: undefined, log: await readLog(source) })),
  ]);
  return logs.filter(({ log }) => log.length > 0);
}

/** The decisions on rows of one kind that are still in force, across all these logs. */
export function activeDecisionsOfKind(logs: readonly DecisionLog[], kind: string): RowDecision[] {
  return activeDecisions(mergeLogs(logs.map(({ log }) => log))).filter((decision) => decision.kind === kind);
}
