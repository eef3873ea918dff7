import { statSync } from "node:fs";
import type { z } from "zod";
import { findSources } from "../../../datasets/find-sources.js";
import { readRows } from "../../../datasets/read-rows.js";
import { describePlace } from "../../../datasets/rows.js";
import { RecapkitError } from "../../../support/errors.js";
import { writeAtomically } from "../../../support/files.js";

/** The format version of `fingerprints.jsonl`, `repairs.jsonl` and the clip notes. */
export const CLIP_FOLDER_VERSION = 1;

export function requireKnownVersion(version: unknown, where: string): void {
  if (Number(version) > CLIP_FOLDER_VERSION)
    throw new RecapkitError("newer_format", `${where} was written by a later version of recapkit. Upgrade to open it.`);
}

/** Reads and validates JSONL files that users may share, concatenate and edit by hand. */
export async function readVersionedRows<Row>(inputs: readonly string[], schema: z.ZodType<Row>): Promise<Row[]> {
  const rows: Row[] = [];
  const sources = await findSources(inputs, {});
  for await (const found of readRows(sources, { encoding: "utf-8", expected: ["format_version", "video_id"] })) {
    const where = describePlace(found.place);
    const refuse = (reason: string): RecapkitError =>
      new RecapkitError("bad_format", `${where}: ${reason.replace(/\.$/, "")}. Mend or delete that line.`);
    if ("fault" in found) throw refuse(found.fault.message);
    requireKnownVersion(found.row.format_version, where);
    const { data, error } = schema.safeParse(found.row);
    if (error) throw refuse(`${error.issues[0].path.join(".")}: ${error.issues[0].message}`);
    rows.push(data);
  }
  return rows;
}

/** Returns `[path]` if the file exists and is not empty, and otherwise `[]`. */
export function ifPresent(path: string): string[] {
  return statSync(path, { throwIfNoEntry: false })?.size ? [path] : [];
}

export function writeVersionedRows(path: string, rows: readonly object[]): void {
  const lines = rows.map((row) => `${JSON.stringify({ format_version: CLIP_FOLDER_VERSION, ...row })}\n`);
  writeAtomically(path, lines.join(""));
}
