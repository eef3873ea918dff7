import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, join, relative, resolve, sep } from "node:path";
import { findSources, hasCard } from "../../datasets/find-sources.js";
import { parquetRowAt } from "../../datasets/parquet-records.js";
import { readRows } from "../../datasets/read-rows.js";
import type { Row } from "../../datasets/rows.js";
import { naturalOrder } from "../../datasets/select-files.js";
import type { Source } from "../../datasets/source.js";
import { isWithin } from "../../jobs/output/output-folder.js";
import { STATE_ROOT } from "../../jobs/state/state-folder.js";
import { readReport, runFolderOf } from "../../jobs/state/status.js";
import { codeOf, messageOf, RecapkitError } from "../../support/errors.js";
import { EXPECTED_FIELDS, KINDS, kindForJob, PLAIN } from "../kinds/kinds.js";
import type { ViewerSettings } from "../options.js";
import { isParquet } from "../table/parquet-rows.js";
import { Folder, readStatusIfAny, type ViewerKind } from "./folder.js";

const MAX_DEPTH = 3;
const MAX_FOLDERS = 500;
const SAMPLED_FOR_KIND = { files: 4, rows: 20 };
/** URL segments that the app itself uses, which no folder may take as its name. */
const RESERVED = ["api", "assets", "align", "compare"];

/** Turns the inputs of `recapkit view` into folders with unique URL names. A parent folder is searched for job outputs. */
export async function findFolders(settings: ViewerSettings): Promise<Folder[]> {
  const names = new Set(RESERVED);
  const folders: Folder[] = [];
  for (const given of settings.input) {
    const found = await findViewable(given, settings);
    for (const [input, kind] of found) {
      const nested = input === given ? found.map(([other]) => other).filter((other) => other !== given) : [];
      const shown = input === given ? basename(resolve(input)) : relative(given, input).replaceAll(sep, "-");
      const stem = shown.replace(/[^\p{L}\p{N}._-]+/gu, "-").replace(/^\.+/, "") || "folder";
      let name = stem;
      for (let copy = 2; names.has(name); copy++) name = `${stem}-${copy}`;
      names.add(name);
      folders.push(new Folder(name, input, kind, settings, nested));
    }
  }
  return folders;
}

async function findViewable(given: string, settings: ViewerSettings): Promise<[string, ViewerKind][]> {
  if (given.startsWith("hf:"))
    throw new RecapkitError(
      "bad_option",
      `Download it first: hf download ${given.slice(3)} --repo-type dataset --local-dir DIR`,
    );
  const own = await kindOfOutput(given);
  if (own) return [[given, own]];
  if (!existsSync(given))
    throw new RecapkitError(
      "input_not_found",
      `${given}: no such file or folder. Name the --out of a job, or a dataset.`,
    );

  const outputs = statSync(given).isDirectory() ? findOutputs(given, MAX_DEPTH) : [];
  if (outputs.length > MAX_FOLDERS)
    throw new RecapkitError("too_large", `${given} holds over ${MAX_FOLDERS} outputs. Name a folder inside it.`);
  const found: [string, ViewerKind][] = [];
  for (const output of outputs) {
    try {
      found.push([output, (await kindOfOutput(output)) ?? (await kindOfData(output, [], settings)) ?? PLAIN]);
    } catch (error) {
      settings.onNotice?.(`Warning: ${output} is left out, since it cannot be read: ${messageOf(error)}`);
    }
  }
  // The parent is listed too if it is a dataset itself, but not for a few stray data files beside the outputs.
  const kind = await kindOfData(given, outputs, settings);
  if (kind && (kind !== PLAIN || found.length === 0)) found.unshift([given, kind]);
  if (found.length > 0) return found;
  throw new RecapkitError(
    "input_not_found",
    `${given} holds no output of recapkit, and no JSONL, JSON, Parquet or CSV file.`,
  );
}

function isOutput(folder: string): boolean {
  return existsSync(join(folder, STATE_ROOT)) || readReport(folder) !== undefined;
}

function findOutputs(parent: string, depth: number): string[] {
  const names = readdirSync(parent, { withFileTypes: true })
    .filter((entry) => entry.isDirectory() && !/^(\.|node_modules$)/.test(entry.name))
    .map(({ name }) => name);
  return names.sort(naturalOrder).flatMap((name) => {
    const folder = join(parent, name);
    if (isOutput(folder) || hasCard(folder)) return folder.replace(/\.run$/, "");
    return depth > 1 ? findOutputs(folder, depth - 1) : [];
  });
}

/** A folder's kind decides how it is shown. This finds it from the job that wrote it, and `kindOfData` from its data. */
async function kindOfOutput(input: string): Promise<ViewerKind | undefined> {
  const job = [input, runFolderOf(input)].some(isOutput) ? (await readStatusIfAny(input))?.job : undefined;
  return job === undefined ? undefined : kindForJob(job, input);
}

async function kindOfData(input: string, outputs: string[], settings: ViewerSettings): Promise<ViewerKind | undefined> {
  const all = await findSources([input], { allConfigsAndSplits: true }).catch((error) =>
    codeOf(error) === "input_not_found" ? [] : Promise.reject(error),
  );
  const sources = all.filter(({ name }) => !outputs.some((output) => isWithin(name, output)));
  const byFiles = KINDS.find(({ markerFiles }) => markerFiles?.some((name) => existsSync(join(input, name))));
  if (byFiles) return byFiles;
  for (const source of sources.slice(0, SAMPLED_FOR_KIND.files)) {
    for (const sample of await firstRows(source, settings.encoding)) {
      const kind = KINDS.find((each) => each.recognisesRow?.(sample));
      if (kind) return kind;
    }
  }
  return sources.length > 0 ? PLAIN : undefined;
}

/** Ignores read errors, which are reported later on the page that lists the file's rows. */
async function firstRows(source: Source, encoding: string): Promise<Row[]> {
  const rows: Row[] = [];
  try {
    if (isParquet(source.name)) return [{ ...(await parquetRowAt(source.name, 0)) }];
    for await (const found of readRows([source], { encoding, expected: EXPECTED_FIELDS })) {
      if ("row" in found) rows.push(found.row);
      if (found.place.row === SAMPLED_FOR_KIND.rows) break;
    }
    return rows;
  } catch {
    return rows;
  }
}
