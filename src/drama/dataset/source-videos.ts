import { dirname, relative, resolve, sep } from "node:path";
import pLimit from "p-limit";
import type { RowRef } from "../../jobs/job.js";
import { type Fault, rowFaultOrThrow } from "../../support/errors.js";
import { revealsLocation, shareableNames } from "../../support/shareable.js";
import { urlOfFile } from "../annotations/clip.js";
import { probeVideo, type Video } from "../video/probe.js";
import { sampleHash } from "../video/sample-hash.js";

export type Split = "train" | "test";

export interface SourceFile extends RowRef {
  /** Its path relative to the folder that holds all the input videos. */
  url: string;
}

export interface SourceVideo extends SourceFile {
  video: Video;
  /** A hash of its content, which identifies it after a move or a rename. */
  hash: string;
}

export type ProbedFile = SourceVideo | (SourceFile & { fault: Fault });

const SAMPLE_BYTES = 2 ** 18;

export function probeSourceVideos(
  paths: readonly string[],
  { threads, signal }: { threads: number; signal?: AbortSignal },
): Promise<ProbedFile[]> {
  const root = commonFolder(paths.map((path) => dirname(resolve(path))));
  const safeNames = shareableNames([...new Set(paths.map((path) => resolve(path)))]);
  return pLimit(threads).map(paths, async (path): Promise<ProbedFile> => {
    const shown = revealsLocation(root, path) ? safeNames.get(resolve(path)) : undefined;
    const url = urlOfFile(shown ?? relative(root, path).replaceAll(sep, "/"));
    const file = { id: url, url, place: { file: path, row: 1 } };
    try {
      return { ...file, video: await probeVideo(resolve(path), signal), hash: await sampleHash(path, SAMPLE_BYTES) };
    } catch (error) {
      return { ...file, fault: rowFaultOrThrow(error) };
    }
  });
}

function commonFolder(folders: string[]): string {
  return folders.reduce((common, folder) => {
    let above = common;
    while (relative(above, folder).split(sep)[0] === "..") above = dirname(above);
    return above;
  });
}
