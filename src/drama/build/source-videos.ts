import { createHash } from "node:crypto";
import { open } from "node:fs/promises";
import { dirname, relative, resolve, sep } from "node:path";
import pLimit from "p-limit";
import type { RowName } from "../../runs/job.js";
import { type Fault, faultOf } from "../../support/errors.js";
import { probeVideo, type Video } from "../../video/probe.js";
import { urlOfFile } from "../annotations/clip.js";

export type Split = "train" | "test";

export interface SourceVideo extends RowName {
  video: Video;
  /** Its path from the folder that holds all the videos. */
  url: string;
  /** Of its content, so that it survives a move. */
  hash: string;
  split: Split;
}

export type Listed = SourceVideo | (RowName & ({ fault: Fault } | { skip: string }));

const SAMPLE_BYTES = 2 ** 18;

/** Probes each file, and gives it a split. `earlier` has the splits that the folder's videos have already, by hash. */
export async function readSourceVideos(
  paths: readonly string[],
  earlier: Map<string, Split>,
  { testShare, threads, signal }: { testShare: number; threads: number; signal?: AbortSignal },
): Promise<Listed[]> {
  const root = commonFolder(paths.map((path) => dirname(resolve(path))));
  const probed = await pLimit(threads).map(paths, async (path): Promise<Listed> => {
    const url = urlOfFile(relative(root, path).replaceAll(sep, "/"));
    const name = { id: url, place: { file: path, row: 1 } };
    try {
      return {
        ...name,
        url,
        video: await probeVideo(resolve(path), signal),
        hash: await sampleHash(path),
        split: "train",
      };
    } catch (error) {
      return { ...name, fault: faultOf(error) };
    }
  });
  const seen = new Set<string>();
  const listed = probed.map((one): Listed => {
    if (!("hash" in one)) return one;
    // A copy could land in the other split.
    if (seen.has(one.hash)) return { id: one.id, place: one.place, skip: "duplicate_video" };
    seen.add(one.hash);
    return one;
  });
  const test = chooseTest([...seen], earlier, testShare);
  return listed.map((one) => ("hash" in one && test.has(one.hash) ? { ...one, split: "test" } : one));
}

/** Of two or more videos, each split gets at least one. A video never changes its split when others are added. */
function chooseTest(hashes: string[], earlier: Map<string, Split>, share: number): Set<string> {
  const [least, most] = [share > 0 ? 1 : 0, hashes.length - (share < 1 ? 1 : 0)];
  const wanted = Math.min(most, Math.max(least, Math.round(share * hashes.length)));
  const kept = hashes.filter((hash) => earlier.get(hash) === "test");
  const added = hashes.filter((hash) => !earlier.has(hash)).sort();
  return new Set([...kept, ...added.slice(0, Math.max(0, wanted - kept.length))]);
}

function commonFolder(folders: string[]): string {
  return folders.reduce((common, folder) => {
    let above = common;
    while (relative(above, folder).split(sep)[0] === "..") above = dirname(above);
    return above;
  });
}

/** The size and five stretches. Reading terabytes in full would hold up every resumed run. */
async function sampleHash(path: string): Promise<string> {
  const file = await open(path);
  try {
    const { size } = await file.stat();
    const hash = createHash("sha256").update(String(size));
    for (const share of [0, 0.25, 0.5, 0.75, 1]) {
      const position = Math.floor(share * Math.max(0, size - SAMPLE_BYTES));
      hash.update((await file.read({ buffer: Buffer.alloc(SAMPLE_BYTES), position })).buffer);
    }
    return hash.digest("hex").slice(0, 16);
  } finally {
    await file.close();
  }
}
