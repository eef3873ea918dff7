import { randomUUID } from "node:crypto";
import { existsSync, lstatSync, statSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { RecapkitError } from "../../support/errors.js";
import { readRows } from "../read-rows.js";
import { describePlace } from "../rows.js";
import { REVIEW_FILE } from "../select-files.js";
import { fileSource, type Source } from "../source.js";
import { type Decision, decision, type NewDecision, REVIEW_VERSION, type RowDecision, standing } from "./decisions.js";
import { reviewFolders } from "./review-places.js";

/** The log of a folder, which may have none. */
export async function readDecisions(folder: string): Promise<Decision[]> {
  const name = join(folder, REVIEW_FILE);
  const size = statSync(name, { throwIfNoEntry: false })?.size;
  return size ? readLog(fileSource(name, size)) : [];
}

/** Dropping a line in silence could let a rejected row through. */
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

/** Adds lines, which are on the disk when this returns. Lines are never changed. */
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
    // Half a line, as a full disk leaves, would make the whole log unreadable.
    await file.truncate(size);
    throw error;
  } finally {
    await file.close();
  }
}

/** Several folders' logs as one. A lone log keeps its order, which a wrong clock cannot upset. */
export function merged(logs: readonly Decision[][]): Decision[] {
  const filled = logs.filter((log) => log.length > 0);
  return filled.length > 1 ? filled.flat().sort((a, b) => a.at.localeCompare(b.at)) : filled.flat();
}

/** A folder's log, or that of a dataset on the hub, which has no folder to write in. */
export interface HeldLog {
  folder: string | undefined;
  log: Decision[];
}

/** The logs that stand beside these data files, less the empty ones. */
export async function logsBeside(sources: readonly Source[]): Promise<HeldLog[]> {
  const folders = new Set(sources.flatMap(({ name }) => (existsSync(name) ? reviewFolders(name) : [])));
  const onHub = new Map(sources.flatMap(({ reviewLog }) => (reviewLog ? [[reviewLog.name, reviewLog] as const] : [])));
  const logs = await Promise.all([
    ...[...folders].map(async (folder) => ({ folder, log: await readDecisions(folder) })),
    ...[...onHub.values()].map(async (source) => ({ folder: undefined, log: await readLog(source) })),
  ]);
  return logs.filter(({ log }) => log.length > 0);
}

/** The decisions on rows of one kind that are still in force, across all these logs. */
export function activeDecisionsOfKind(logs: readonly HeldLog[], kind: string): RowDecision[] {
  return standing(merged(logs.map(({ log }) => log))).filter((decision) => decision.kind === kind);
}
