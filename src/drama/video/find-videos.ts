import { existsSync } from "node:fs";
import { stat } from "node:fs/promises";
import { basename, dirname, join, resolve, sep } from "node:path";
import { glob, isDynamicPattern } from "tinyglobby";
import { naturalOrder } from "../../datasets/select-files.js";
import { STATE_ROOT } from "../../jobs/state/state-folder.js";
import { RecapkitError } from "../../support/errors.js";

export function isVideoName(name: string): boolean {
  return /\.(?:mp4|m4v|mov|mkv|webm|avi|flv|ts|m2?ts|mpe?g|wmv|ogv|mxf|3gp|rmvb)$/i.test(name);
}

/** Whether a file is in the `clips` of a dataset that recapkit built. */
function isBuiltClip(path: string): boolean {
  return basename(dirname(path)) === "clips" && existsSync(join(path, "../..", STATE_ROOT));
}

/**
 * Expands files, folders and globs into videos, in order. Folders and globs skip everything under `except`. They also
 * skip the clips of built datasets unless the input names `clips`, since one video could then be in both train and test.
 */
export async function findVideos(inputs: readonly string[], except: string): Promise<string[]> {
  const found: string[] = [];
  for (const input of inputs) {
    const info = await stat(input).catch(() => undefined);
    if (!info && (!isDynamicPattern(input) || input.includes("://"))) {
      const remedy = input.includes("://") ? " Download it first, with yt-dlp." : "";
      throw new RecapkitError("input_not_found", `${input}: no such file or folder.${remedy}`);
    }
    if (info && !info.isDirectory()) {
      found.push(input);
      continue;
    }
    const paths = info
      ? (await glob("**", { cwd: input, ignore: ["**/node_modules/**"] })).map((name) => join(input, name))
      : await glob(input.split(sep).join("/"), { absolute: resolve(input) === input });
    const namesClips = input.split(/[\\/]/).includes("clips");
    const isWanted = (path: string): boolean =>
      isVideoName(path) && !resolve(path).startsWith(resolve(except) + sep) && (namesClips || !isBuiltClip(path));
    const videos = paths.filter(isWanted).sort(naturalOrder);
    if (videos.length === 0)
      throw new RecapkitError("input_not_found", `${input} holds no video, such as an MP4, MKV or WebM file.`);
    found.push(...videos);
  }
  return found;
}
