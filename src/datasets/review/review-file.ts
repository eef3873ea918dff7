import { randomUUID } from "node:crypto";
import { existsSync, lstatSync, statSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { RecapkitError } from "../../support/errors.js";
import { readRows } from "../read-rows.js";
import { describePlace } from "../rows.js";
import { REVIEW_FILE } from "../select-files.js";
import type { Source } from "../source.js";
import { type Decision, decision, REVIEW_VERSION } from "./decisions.js";
import { reviewFolders } from "./review-places.js";

type Unstamped<Entry> = Entry extends Decision ? Omit<Entry, "id" | "at"> : never;
export type NewDecision = Unstamped<Decision>;

/** The log of a folder, which may have none. Dropping a line in silence could let a rejected row through. */
export async function readDecisions(folder: string): Promise<Decision[]> {
  const name = join(folder, REVIEW_FILE);
  const size = statSync(name, { throwIfNoEntry: false })?.size;
  if (!size) return [];
  const log: Decision[] = [];
  const source = { name, size, localPath: async (): Promise<string> => name };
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

/** Adds a line, which is on the disk when this returns. Lines are never changed. */
export async function appendDecision(folder: string, entry: NewDecision): Promise<Decision> {
  const stamped = { id: randomUUID(), at: new Date().toISOString(), ...entry };
  const path = join(folder, REVIEW_FILE);
  if (lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink())
    throw new RecapkitError(
      "outside_folder",
      `${path} is a link, and is not written through. Put a copy in its place.`,
    );
  const file = await open(path, "a");
  const { size } = await file.stat();
  try {
    await file.appendFile(`${JSON.stringify({ format_version: REVIEW_VERSION, ...stamped })}\n`);
    await file.sync();
  } catch (error) {
    // Half a line, as a full disk leaves, would make the whole log unreadable.
    await file.truncate(size);
    throw error;
  } finally {
    await file.close();
  }
  return stamped;
}

/** Several folders' logs as one. A lone log keeps its order, which a wrong clock cannot upset. */
export function merged(logs: readonly Decision[][]): Decision[] {
  const filled = logs.filter((log) => log.length > 0);
  return filled.length > 1 ? filled.flat().sort((a, b) => a.at.localeCompare(b.at)) : filled.flat();
}

/** The decisions that stand beside these data files. */
export async function decisionsBeside(sources: readonly Source[]): Promise<Decision[]> {
  const folders = sources.flatMap(({ name }) => (existsSync(name) ? reviewFolders(name) : []));
  return merged(await Promise.all([...new Set(folders)].map(readDecisions)));
}
