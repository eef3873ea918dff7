import { stat } from "node:fs/promises";
import { join, resolve, sep } from "node:path";
import { glob, isDynamicPattern } from "tinyglobby";
import { byName } from "../datasets/select-files.js";
import { RecapkitError } from "../support/errors.js";

export function isVideoName(name: string): boolean {
  return /\.(?:mp4|m4v|mov|mkv|webm|avi|flv|ts|m2?ts|mpe?g|wmv|ogv|mxf|3gp|rmvb)$/i.test(name);
}

/** Expands files, folders and globs into videos, in order. Nothing under `except` is found by a folder or a glob. */
export async function findVideos(inputs: readonly string[], except: string): Promise<string[]> {
  const isWanted = (path: string): boolean => isVideoName(path) && !resolve(path).startsWith(resolve(except) + sep);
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
    const videos = paths.filter(isWanted).sort(byName);
    if (videos.length === 0)
      throw new RecapkitError("input_not_found", `${input} holds no video, such as an MP4, MKV or WebM file.`);
    found.push(...videos);
  }
  return found;
}
