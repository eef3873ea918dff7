import { statSync } from "node:fs";
import { resolve } from "node:path";
import { RecapkitError, RowError } from "../../support/errors.js";
import { clipFileName } from "../annotations/clip.js";
import { findClipFolders } from "../annotations/find-dataset.js";

/** The absolute path of a clip, for a row of the given file. Throws a `RowError` where there is none. */
export type ClipFinder = (videoId: string, file: string) => string;

export function clipFinder(settings: { input: string[]; clips?: string }, files: readonly string[]): ClipFinder {
  const shared = findClipFolders(settings);
  // Two datasets may use the same ids, so a file's own folder is the only one for its rows.
  const ofFile = new Map(
    files.map((file) => {
      const own = findClipFolders({ input: [file], clips: settings.clips });
      return [file, own.length > 0 ? own : shared];
    }),
  );
  if ([...ofFile.values()].some((folders) => folders.length === 0))
    throw new RecapkitError(
      "input_not_found",
      `${settings.input.join(", ")} has no clips folder of its own. Name one with --clips. To fill one: recapkit drama fetch`,
    );
  return (videoId, file) => {
    const paths = (ofFile.get(file) ?? shared).map((folder) => resolve(folder, clipFileName(videoId)));
    const present = paths.filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile());
    const path = present.find((candidate) => statSync(candidate).size > 0);
    if (path !== undefined) return path;
    const state = present.length > 0 ? `${present[0]} is empty` : `${paths[0]} is missing`;
    throw new RowError("no_clip", `${state}. To get it: recapkit drama fetch`);
  };
}
