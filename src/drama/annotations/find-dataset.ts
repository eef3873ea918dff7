import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { type FindOptions, findSources } from "../../datasets/find-sources.js";
import { field } from "../../datasets/rows.js";
import type { Source } from "../../datasets/source.js";
import { readReport } from "../../jobs/state/status.js";
import { codeOf, RecapkitError } from "../../support/errors.js";
import { dramaBuild } from "../dataset/definition.js";
import { GRAPHS_FILE } from "../graph/graph-files.js";
import { isVideoName } from "../video/find-videos.js";
import { clipFileName, isSafeId } from "./clip.js";

export const CLIPS_FOLDER = "clips";

/** Data files that may be in a dataset's folder but are not annotations: graphs, fingerprints and repairs. */
const COMPANION = /(?:graphs?\.json|(?:^|[\\/])(?:fingerprints|repairs)\.jsonl)(?:\.gz)?$/i;

export function isCompanionFile(path: string): boolean {
  return COMPANION.test(path);
}

/** Finds the annotation files of every split, since a row's `stage` column, not its file, may give its split. */
export async function findAnnotations(
  settings: FindOptions & { input: string[]; graphs?: string[] },
): Promise<Source[]> {
  const { input, graphs = [] } = settings;
  const video = input.find(isVideoName);
  if (video)
    throw new RecapkitError(
      "bad_format",
      `${video} is a video, and INPUT is annotations. To make some: recapkit drama build`,
    );
  const found = await findSources(input, { ...settings, split: undefined, allSplitsOfConfig: true });
  const isGraphs = (name: string): boolean => graphs.some((path) => resolve(path) === resolve(name));
  const sources = found.filter(({ name }) => !isCompanionFile(name) && !isGraphs(name));
  if (sources.length > 0) return sources;
  throw new RecapkitError(
    "input_not_found",
    `${input.join(", ")} holds no annotations. Name the rows as INPUT, and the graphs with --graphs.`,
  );
}

/** Whether every input is a folder that `drama build` made with no model, and so has video clips but no questions. */
export function hasOnlyClips(inputs: readonly string[]): boolean {
  return inputs.map(readReport).every((report) => report?.job === dramaBuild.name && !field(report, "model"));
}

export function refuseOnlyClips(inputs: readonly string[]): void {
  if (hasOnlyClips(inputs))
    throw new RecapkitError("no_rows", `${inputs.join(", ")} has clips but no questions. Build it again with --model.`);
}

/** The folders that may hold an input's scene graphs and clips. `data` and `full` are subfolders of a built dataset. */
export function datasetFoldersOf(input: string): string[] {
  const info = statSync(input, { throwIfNoEntry: false });
  if (!info) return [];
  const folder = info.isDirectory() ? input : dirname(input);
  return ["data", "full"].includes(basename(resolve(folder))) ? [folder, join(folder, "..")] : [folder];
}

function findBesideInputs(inputs: readonly string[], name: string): string[] {
  const found = inputs.flatMap(datasetFoldersOf).map((folder) => join(folder, name));
  return [...new Map(found.filter(existsSync).map((path) => [resolve(path), path])).values()];
}

export type ClipSource = { input: string[]; clips?: string };

/** The folder of `--clips`, or else each folder named `clips` beside the input. */
export function findClipFolders({ input, clips }: ClipSource): string[] {
  if (clips === undefined) return findBesideInputs(input, CLIPS_FOLDER);
  if (statSync(clips, { throwIfNoEntry: false })?.isDirectory()) return [clips];
  throw new RecapkitError("input_not_found", `--clips ${clips}: no such folder. To fill one: recapkit drama fetch`);
}

/** The clip folders for one file's rows. Two datasets may use the same ids, so a file's own folder hides the others. */
export function findClipFoldersFor(file: string, settings: ClipSource): string[] {
  const own = findClipFolders({ input: [file], clips: settings.clips });
  return own.length > 0 ? own : findClipFolders(settings);
}

/** The absolute path of the clip's first non-empty file in these folders. */
export function findClipFile(videoId: string, folders: readonly string[]): string | undefined {
  const paths = (isSafeId(videoId) ? folders : []).map((folder) => resolve(folder, clipFileName(videoId)));
  return paths.find((path) => statSync(path, { throwIfNoEntry: false })?.isFile() && statSync(path).size > 0);
}

export interface GraphFiles {
  files: string[];
  encoding: string;
}

/** The files of `--graphs`, or else each `gt_graphs.json` beside the input. Undefined if there are none. */
export async function findGraphFiles(
  settings: FindOptions & { input: string[]; graphs?: string[]; encoding: string },
): Promise<GraphFiles | undefined> {
  const { input, graphs = [], signal, onNotice, encoding } = settings;
  if (graphs.includes("-")) throw new RecapkitError("bad_option", "--graphs cannot be standard input. Name a file.");
  const files = graphs.length > 0 ? graphs : findBesideInputs(input, GRAPHS_FILE);
  const repositories = input.flatMap((name) => /^hf:(?:\/\/datasets\/)?[^/]+\/[^/]+/.exec(name) ?? []);
  for (const file of new Set(graphs.length > 0 ? [] : repositories.map((name) => `${name}/${GRAPHS_FILE}`))) {
    try {
      await findSources([file], { signal, onNotice });
      files.push(file);
    } catch (error) {
      if (codeOf(error) !== "input_not_found") throw error;
    }
  }
  // --encoding is meant for annotations that a spreadsheet saved. JSON graphs are always UTF-8.
  const isJson = files.every((file) => /\.json$/i.test(file));
  return files.length > 0 ? { files, encoding: isJson ? "utf-8" : encoding } : undefined;
}
