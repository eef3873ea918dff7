import { existsSync } from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import { RowError, rowFaultOrThrow } from "../../support/errors.js";
import { sum } from "../../support/numbers.js";
import { plural } from "../../support/text.js";
import { clipFileName } from "../annotations/clip.js";
import { CLIPS_FOLDER } from "../annotations/find-dataset.js";
import type { Span } from "../video/cut.js";
import { findOverlaps } from "../video/fingerprint/find-overlaps.js";
import { type Footage, readFootage } from "../video/fingerprint/footage.js";
import { CELLS, RATE } from "../video/fingerprint/grid.js";
import { scanVideo } from "../video/scan.js";
import { chooseSplits } from "./choose-splits.js";
import type { KnownVideo } from "./known-videos.js";
import type { VideoEntry } from "./list-videos.js";
import type { BuildSettings } from "./options.js";

/** Two videos are duplicates if they share this much of the shorter. Less is probably a title sequence or a recap. */
const DUPLICATE_SHARE = 0.5;

function knownVideoOf({ source, earlier }: VideoEntry): KnownVideo | undefined {
  return source?.known ?? earlier?.known;
}

/**
 * Puts a batch of new videos in train or test, and makes that final (`isSettled`). Their footage (small grey frames) is
 * compared with each other's and with that of earlier videos, so that duplicates share a split. Spans that are still in both
 * splits go in `elsewhere`, and are left out of the newer video, or else the train one. A video that does not decode gets a
 * fault.
 */
export async function assignSplits(
  batch: readonly VideoEntry[],
  listed: readonly VideoEntry[],
  settings: BuildSettings,
  signal: AbortSignal,
): Promise<void> {
  const recordOf = (entry: VideoEntry): KnownVideo => knownVideoOf(entry) as KnownVideo;
  const withFinalSplit = (): VideoEntry[] => listed.filter((entry) => knownVideoOf(entry)?.isSettled);
  const footageOf = (entry: VideoEntry): Promise<Footage> => readVideoFootage(entry, settings.out, signal);
  const seconds = new Map<VideoEntry, number>();
  const decode = async (entry: VideoEntry): Promise<void> => {
    try {
      await refuseDamagedReplacement(entry, signal);
      seconds.set(entry, (await footageOf(entry))[0].length / CELLS / RATE);
    } catch (error) {
      const fault = rowFaultOrThrow(error);
      if (!recordOf(entry).isSettled) Object.assign(entry, { source: undefined, fault });
    }
  };
  if (batch.length + withFinalSplit().length > 1 || batch.some(isReplacement)) {
    settings.onNotice?.(`Comparing ${plural(batch.length, "new video")} for footage that another has too.`);
    await pLimit(settings.threads).map(batch, decode);
    // Earlier videos come second: if a changed file failed above, the clips of its old version are read instead.
    await pLimit(settings.threads).map(withFinalSplit(), decode);
  }
  const old = withFinalSplit().filter((entry) => seconds.has(entry));
  const fresh = batch.filter((entry) => entry.source && seconds.has(entry));
  const overlaps = await findOverlaps(fresh, [...old, ...fresh], footageOf, signal);
  const isSameVideo = (entry: VideoEntry, other: VideoEntry): boolean => {
    const shared = mergeSpans(overlaps.get(entry)?.filter((overlap) => overlap.other === other) ?? []);
    const shorter = Math.min(seconds.get(entry) ?? 0, seconds.get(other) ?? 0);
    return sum(shared.map(({ start, end }) => end - start)) >= DUPLICATE_SHARE * shorter;
  };
  const duplicatePairs = [...overlaps].flatMap(([entry, found]) =>
    [...new Set(found.map(({ other }) => other))]
      .filter((other) => isSameVideo(entry, other))
      .map((other): [KnownVideo, KnownVideo] => [recordOf(entry), recordOf(other)]),
  );
  const videos = listed.flatMap((entry) => knownVideoOf(entry) ?? []);
  for (const [video, split] of chooseSplits(videos, duplicatePairs, settings.testShare)) video.split = split;

  // The search above returns only some matches of common footage, such as an intro, so search again across splits.
  const withOverlap = new Set([...overlaps].flatMap(([entry, found]) => [entry, ...found.map(({ other }) => other)]));
  const inSplit = (entries: VideoEntry[], split: string): VideoEntry[] =>
    entries.filter((entry) => recordOf(entry).split === split);
  const suspects = fresh.filter((entry) => withOverlap.has(entry));
  const leaks = new Map([
    ...(await findOverlaps(inSplit(suspects, "train"), inSplit([...old, ...fresh], "test"), footageOf, signal)),
    ...(await findOverlaps(inSplit(suspects, "test"), inSplit(old, "train"), footageOf, signal)),
  ]);
  for (const entry of batch)
    if (entry.source)
      Object.assign(entry.source.known, { isSettled: true, elsewhere: mergeSpans(leaks.get(entry) ?? []) });
}

function isReplacement({ source, earlier }: VideoEntry): boolean {
  return source !== undefined && earlier !== undefined && !source.known.isSettled && source.known !== earlier.known;
}

/** Refuses a damaged file that would replace a good video's rows. In a new video, damage is tolerated. */
async function refuseDamagedReplacement(entry: VideoEntry, signal: AbortSignal): Promise<void> {
  if (!entry.source || !isReplacement(entry)) return;
  const { firstError } = await scanVideo(entry.source.video, { width: 8, height: 8, pixels: "gray", signal }, () => {});
  if (firstError)
    throw new RowError(
      "bad_video",
      `It has changed, and is damaged (${firstError}). Get the file again, or rename it to use it as it is.`,
    );
}

/** Reads a video's footage. If the video is missing or unreadable, its existing clips are read instead. */
async function readVideoFootage({ source, earlier }: VideoEntry, out: string, signal: AbortSignal): Promise<Footage> {
  if (source) return readFootage(source.video.path, signal);
  const views: Uint8Array[] = [];
  for (const { id } of earlier?.clips ?? []) {
    const path = join(out, CLIPS_FOLDER, clipFileName(id));
    if (existsSync(path)) views.push((await readFootage(path, signal))[0]);
  }
  return [Buffer.concat(views)];
}

function mergeSpans(spans: readonly Span[]): Span[] {
  const result: Span[] = [];
  for (const { start, end } of spans.toSorted((a, b) => a.start - b.start)) {
    const last = result.at(-1);
    if (last && start <= last.end) last.end = Math.max(last.end, end);
    else result.push({ start, end });
  }
  return result;
}
