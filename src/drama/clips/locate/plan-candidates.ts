import { statSync } from "node:fs";
import { resolve } from "node:path";
import type { MapContext, PlannedRow } from "../../../jobs/job.js";
import { STATE_FOLDER } from "../../../jobs/state/state-folder.js";
import { rowFaultOrThrow } from "../../../support/errors.js";
import { normaliseLink } from "../../annotations/clip.js";
import { findVideos } from "../../video/find-videos.js";
import type { DownloadSettings } from "../download/options.js";
import { type Listing, searchUploads } from "../download/uploads.js";
import type { MissingClips } from "./missing-clips.js";
import type { Candidate, LostUpload } from "./search-candidate.js";

/** A video that the user named as a candidate: a possible re-upload of a dead video (`LostUpload`) with missing clips. */
type NamedCandidate = Omit<Candidate, "uploads"> & { name: string };

/** Expands the links, files, folders and globs that the user named into videos. */
export async function findNamedCandidates(candidates: readonly string[], folder: string): Promise<NamedCandidate[]> {
  const named = new Map<string, NamedCandidate>();
  for (const candidate of candidates) {
    const link = normaliseLink(candidate);
    if (link) named.set(link, { name: link, source: link, stamp: null });
    for (const name of link ? [] : await findVideos([candidate], resolve(folder, STATE_FOLDER))) {
      const { size, mtimeMs } = statSync(name);
      named.set(resolve(name), { name, source: resolve(name), stamp: `${size} ${mtimeMs}` });
    }
  }
  return [...named.values()];
}

export interface Search {
  words: string;
  uploads: LostUpload[];
}

/** Plans a search for the user's query and, with `byTitle`, one for each dead upload whose title is known. */
export function planSearches({ uploads }: MissingClips, query: string | undefined, byTitle: boolean): Search[] {
  const titled = uploads.flatMap((upload) =>
    byTitle && upload.isDead && upload.title ? [{ words: upload.title, uploads: [upload] }] : [],
  );
  return query === undefined ? titled : [{ words: query, uploads }, ...titled];
}

interface Plan {
  named: readonly NamedCandidate[];
  searches: readonly Search[];
  uploads: LostUpload[];
  /** How many videos to try from each search. */
  results: number;
  download: DownloadSettings;
  /** The ids of the clips found so far. It grows while the plan is read. */
  found: ReadonlySet<string>;
}

/** Yields the user's candidates, then each search's results until all the clips that it is for are found. */
export async function* planCandidates(
  { named, searches, uploads, results, download, found }: Plan,
  context: Pick<MapContext, "signal" | "notice">,
): AsyncGenerator<PlannedRow<Candidate>> {
  const steps = named.length + searches.length;
  for (const [index, { name, ...candidate }] of uploads.length > 0 ? named.entries() : []) {
    const place = { file: "candidates", row: index + 1 };
    yield { id: name, place, progress: (index + 1) / steps, unit: { ...candidate, uploads } };
  }

  for (const [index, { words, uploads: sought }] of searches.entries()) {
    const clips = sought.flatMap((upload) => upload.clips.filter(({ isMissing }) => isMissing));
    const isDone = (): boolean => clips.every(({ clip }) => found.has(clip.id));
    const head = { place: { file: "searches", row: index + 1 }, progress: (named.length + index + 1) / steps };
    let listings: Listing[] = [];
    try {
      if (!isDone()) listings = await searchUploads(words, results, download, context);
    } catch (error) {
      yield { id: words, ...head, fault: rowFaultOrThrow(error) };
    }
    const shortest = Math.min(...clips.map(({ clip }) => clip.end - clip.start));
    const lengthDifference = ({ seconds }: Listing): number =>
      Math.abs((seconds ?? 0) - (sought[0]?.seconds ?? seconds ?? 0));
    for (const { url, seconds } of listings.sort((a, b) => lengthDifference(a) - lengthDifference(b))) {
      const isUseless = sought.some((upload) => upload.url === url) || (seconds ?? shortest) < shortest - 1;
      if (!isUseless && !isDone()) yield { id: url, ...head, unit: { source: url, stamp: null, uploads: sought } };
    }
  }
}
