import pLimit from "p-limit";
import { ProgressMeter } from "../../jobs/output/progress.js";
import { defaultThreads, type WorkOptions } from "../../jobs/work-options.js";
import { codeOf, rowFaultOrThrow } from "../../support/errors.js";
import { findOverlaps } from "../video/fingerprint/find-overlaps.js";
import { contentKey, type Footage, readFootage } from "../video/fingerprint/footage.js";
import { type Pair, pairByKey } from "./pairs.js";
import type { SplitClip } from "./split-clips.js";

export interface CompareOptions extends WorkOptions {
  signal?: AbortSignal;
  onNotice?: (message: string) => void;
}

const DECODING_NOTICE = "Decoding the clips once, to find footage that is in two splits.";

/** Finds pairs of clips whose files have the same bytes, or whose frames match by their fingerprints (`Footage`). */
export async function findSharedPictures(
  ourClips: readonly SplitClip[],
  theirClips: readonly SplitClip[],
  options: CompareOptions,
): Promise<Pair<SplitClip>[]> {
  const [ours, theirs] = [ourClips, theirClips].map((clips) => clips.filter(({ file }) => file));
  if (ours.length === 0 || theirs.length === 0) return [];
  const keys = await decodeAll([...ours, ...theirs], options);
  const [ourVideos, theirVideos] = [ours, theirs].map((clips) => clips.filter((clip) => keys.has(clip)));
  const footageOf = ({ file }: SplitClip): Promise<Footage> => readFootage(file as string, options.signal);
  const overlaps = await findOverlaps(ourVideos, theirVideos, footageOf, options.signal);
  return [
    ...pairByKey(ourVideos, theirVideos, (clip) => [keys.get(clip)]),
    ...[...overlaps].flatMap(([clip, found]) =>
      found
        .filter(({ other, isExact }) => isExact || !haveSameUpload(clip, other))
        .map(({ other }): Pair<SplitClip> => [clip, other]),
    ),
  ];
}

/** Clips cut from one source video ("upload") are already compared by time, so only exactly equal frames count for them. */
function haveSameUpload(one: SplitClip, other: SplitClip): boolean {
  return one.uploadSpans.some(({ upload }) => other.uploadSpans.some((span) => span.upload === upload));
}

/** Decodes the clips into the fingerprint cache, and returns their content hashes. Unreadable files are left out. */
async function decodeAll(
  clips: readonly SplitClip[],
  { threads = defaultThreads(), signal, onNotice, onProgress }: CompareOptions,
): Promise<Map<SplitClip, string>> {
  const keys = new Map<SplitClip, string>();
  const meter = new ProgressMeter();
  meter.rowRead(1, clips.length);
  meter.inputEnded();
  let decoded = 0;
  const onDecode = (): void => {
    if (decoded++ === 0) onNotice?.(DECODING_NOTICE);
  };
  await pLimit(threads).map(clips, async (clip) => {
    const file = clip.file as string;
    try {
      await readFootage(file, signal, onDecode);
      keys.set(clip, await contentKey(file));
    } catch (error) {
      if (codeOf(error) !== "EACCES") rowFaultOrThrow(error);
    }
    meter.rowDone();
    if (decoded > 0) onProgress?.(meter.snapshot(null));
  });
  return keys;
}
