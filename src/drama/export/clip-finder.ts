import { statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { RecapkitError, RowError } from "../../support/errors.js";
import { type Clip, clipFileName } from "../annotations/clip.js";
import { type ClipSource, findClipFile, findClipFolders, findClipFoldersFor } from "../annotations/find-dataset.js";
import { createOutdatedCheck, type OutdatedCheck } from "../clips/folder/outdated-clips.js";

/** Returns the absolute path of the clip for a row of `file`. Throws a `RowError` if it is missing or outdated. */
export type ClipFinder = (videoId: string, file: string, cut: Clip | undefined) => string;

export async function createClipFinder(settings: ClipSource, files: readonly string[]): Promise<ClipFinder> {
  const shared = findClipFolders(settings);
  const foldersByFile = new Map(files.map((file) => [file, findClipFoldersFor(file, settings)]));
  if ([...foldersByFile.values()].some((folders) => folders.length === 0))
    throw new RecapkitError(
      "input_not_found",
      `${settings.input.join(", ")} has no clips folder of its own. Name one with --clips. To fill one: recapkit drama fetch`,
    );
  const checks = new Map<string, OutdatedCheck>();
  for (const folder of new Set([shared, ...foldersByFile.values()].flat()))
    checks.set(resolve(folder), await createOutdatedCheck(folder));
  return (videoId, file, cut) => {
    const folders = foldersByFile.get(file) ?? shared;
    const path = findClipFile(videoId, folders);
    const outdated = path && checks.get(dirname(path))?.(videoId, cut);
    if (outdated) throw new RowError(outdated.cause, outdated.message);
    if (path !== undefined) return path;
    const paths = folders.map((folder) => resolve(folder, clipFileName(videoId)));
    const empty = paths.find((candidate) => statSync(candidate, { throwIfNoEntry: false })?.isFile());
    const state = empty ? `${empty} is empty` : `${paths[0]} is missing`;
    throw new RowError("no_clip", `${state}. To get it: recapkit drama fetch`);
  };
}
