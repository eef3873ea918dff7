import { dirname, relative, resolve, sep } from "node:path";
import pLimit from "p-limit";
import type { RowName } from "../../jobs/job.js";
import { type Fault, faultOf } from "../../support/errors.js";
import { revealsPlace, shareableNames } from "../../support/shareable.js";
import { urlOfFile } from "../annotations/clip.js";
import { probeVideo, type Video } from "../video/probe.js";
import { sampleHash } from "../video/sample-hash.js";

export type Split = "train" | "test";

export interface SourceFile extends RowName {
  /** Its path from the folder that holds all the videos. */
  url: string;
}

export interface SourceVideo extends SourceFile {
  video: Video;
  /** Of its content, so that it survives a move. */
  hash: string;
}

export type Probed = SourceVideo | (SourceFile & { fault: Fault });

const SAMPLE_BYTES = 2 ** 18;

export function readSourceVideos(
  paths: readonly string[],
  { threads, signal }: { threads: number; signal?: AbortSignal },
): Promise<Probed[]> {
  const root = commonFolder(paths.map((path) => dirname(resolve(path))));
  const ends = shareableNames([...new Set(paths.map((path) => resolve(path)))]);
  return pLimit(threads).map(paths, async (path): Promise<Probed> => {
    const shown = revealsPlace(root, path) ? ends.get(resolve(path)) : undefined;
    const url = urlOfFile(shown ?? relative(root, path).replaceAll(sep, "/"));
    const file = { id: url, url, place: { file: path, row: 1 } };
    try {
      return { ...file, video: await probeVideo(resolve(path), signal), hash: await sampleHash(path, SAMPLE_BYTES) };
    } catch (error) {
      return { ...file, fault: faultOf(error) };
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
