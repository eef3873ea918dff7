import { existsSync } from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import { faultOf, RowError } from "../../support/errors.js";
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
import type { Listed } from "./list-videos.js";
import type { BuildSettings } from "./options.js";

/** Two videos are one if they have this share of the shorter in common. Less is more likely a title or a recap. */
const SAME_VIDEO = 0.5;

function videoOf({ source, earlier }: Listed): KnownVideo | undefined {
  return source?.known ?? earlier?.known;
}

/**
 * Compares new videos with each other and with those that the folder has, and fixes their splits for good. Where the two
 * splits still share footage, the newer video gives way, or else the one in train. One that does not decode gets a fault.
 */
export async function settleSplits(
  batch: readonly Listed[],
  listed: readonly Listed[],
  settings: BuildSettings,
  signal: AbortSignal,
): Promise<void> {
  const known = (one: Listed): KnownVideo => videoOf(one) as KnownVideo;
  const settled = (): Listed[] => listed.filter((one) => videoOf(one)?.isSettled);
  const footageOf = (one: Listed): Promise<Footage> => readListed(one, settings.out, signal);
  const seconds = new Map<Listed, number>();
  const decode = async (one: Listed): Promise<void> => {
    try {
      await requireSoundReplacement(one, signal);
      seconds.set(one, (await footageOf(one))[0].length / CELLS / RATE);
    } catch (error) {
      const fault = faultOf(error);
      if (!known(one).isSettled) Object.assign(one, { source: undefined, fault });
    }
  };
  if (batch.length + settled().length > 1 || batch.some(isReplacement)) {
    settings.onNotice?.(`Comparing ${plural(batch.length, "new video")} for footage that another has too.`);
    await pLimit(settings.threads).map(batch, decode);
    // Only now, since a file that did not decode stands for the video that it held before.
    await pLimit(settings.threads).map(settled(), decode);
  }
  const old = settled().filter((one) => seconds.has(one));
  const fresh = batch.filter((one) => one.source && seconds.has(one));
  const overlaps = await findOverlaps(fresh, [...old, ...fresh], footageOf, signal);
  const isSameVideo = (one: Listed, other: Listed): boolean => {
    const shared = merged(overlaps.get(one)?.filter((overlap) => overlap.other === other) ?? []);
    const shorter = Math.min(seconds.get(one) ?? 0, seconds.get(other) ?? 0);
    return sum(shared.map(({ start, end }) => end - start)) >= SAME_VIDEO * shorter;
  };
  const links = [...overlaps].flatMap(([one, found]) =>
    [...new Set(found.map(({ other }) => other))]
      .filter((other) => isSameVideo(one, other))
      .map((other): [KnownVideo, KnownVideo] => [known(one), known(other)]),
  );
  const videos = listed.flatMap((one) => videoOf(one) ?? []);
  for (const [video, split] of chooseSplits(videos, links, settings.testShare)) video.split = split;

  // Where many videos open alike, the search above may have met only those of one split.
  const sharing = new Set([...overlaps].flatMap(([one, found]) => [one, ...found.map(({ other }) => other)]));
  const inSplit = (some: Listed[], split: string): Listed[] => some.filter((one) => known(one).split === split);
  const suspects = fresh.filter((one) => sharing.has(one));
  const elsewhere = new Map([
    ...(await findOverlaps(inSplit(suspects, "train"), inSplit([...old, ...fresh], "test"), footageOf, signal)),
    ...(await findOverlaps(inSplit(suspects, "test"), inSplit(old, "train"), footageOf, signal)),
  ]);
  for (const one of batch)
    if (one.source) Object.assign(one.source.known, { isSettled: true, elsewhere: merged(elsewhere.get(one) ?? []) });
}

function isReplacement({ source, earlier }: Listed): boolean {
  return source !== undefined && earlier !== undefined && !source.known.isSettled && source.known !== earlier.known;
}

/** ffmpeg decodes past damage. That will do for a new video, but must not cost the rows of a sound one. */
async function requireSoundReplacement(one: Listed, signal: AbortSignal): Promise<void> {
  if (!one.source || !isReplacement(one)) return;
  const { complaint } = await scanVideo(one.source.video, { width: 8, height: 8, pixels: "gray", signal }, () => {});
  if (complaint)
    throw new RowError(
      "bad_video",
      `It has changed, and is damaged (${complaint}). Get the file again, or rename it to use it as it is.`,
    );
}

/** A video that cannot be read is still there as its clips. */
async function readListed({ source, earlier }: Listed, out: string, signal: AbortSignal): Promise<Footage> {
  if (source) return readFootage(source.video.path, signal);
  const views: Uint8Array[] = [];
  for (const { id } of earlier?.clips ?? []) {
    const path = join(out, CLIPS_FOLDER, clipFileName(id));
    if (existsSync(path)) views.push((await readFootage(path, signal))[0]);
  }
  return [Buffer.concat(views)];
}

function merged(spans: readonly Span[]): Span[] {
  const whole: Span[] = [];
  for (const { start, end } of [...spans].sort((a, b) => a.start - b.start)) {
    const last = whole.at(-1);
    if (last && start <= last.end) last.end = Math.max(last.end, end);
    else whole.push({ start, end });
  }
  return whole;
}
