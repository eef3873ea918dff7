import { existsSync, statfsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { sum } from "../../../support/numbers.js";
import { formatBytes, plural } from "../../../support/text.js";
import { formatClock } from "../../annotations/times.js";
import { LocalClip, type OutputSettings } from "./local-clip.js";
import type { UploadUnit } from "./plan-uploads.js";

export interface FetchEstimate {
  /** Counts of the clips that pass the filters. `wanted` is the total, and `unusable` ones have faulty rows. */
  clips: { wanted: number; present: number; missing: number; unusable: number };
  /** How many uploads (source videos) must be downloaded. `seconds` is the total length of the missing clips. */
  uploads: number;
  seconds: number;
  /** The size of the missing clips. Each upload also needs temporary space while it is cut. */
  bytes: number;
  free_bytes: number;
}

/** Landscape video takes 1.0 to 1.2 Mbit/s at 720p, and 0.4 to 0.5 at 360p. Vertical video takes less. */
const BITS_A_SECOND = { pictureAt720: 1_200_000, sound: 96_000 };

export function estimateDisk(units: readonly UploadUnit[], unusable: number, settings: OutputSettings): FetchEstimate {
  const missing = units.map(({ clips }) => clips.filter((wanted) => !new LocalClip(wanted, settings).seemsPresent));
  const wanted = sum(units.map(({ clips }) => clips.length));
  const missingCount = missing.flat().length;
  const seconds = sum(missing.flat().map(({ cut }) => cut.end - cut.start));
  const picture = BITS_A_SECOND.pictureAt720 * (Math.min(settings.maxHeight, 1080) / 720) ** 1.5;
  let folder = resolve(settings.out);
  while (!existsSync(folder)) folder = dirname(folder);
  const { bavail, bsize } = statfsSync(folder);
  return {
    clips: { wanted: wanted + unusable, present: wanted - missingCount, missing: missingCount, unusable },
    uploads: missing.filter((clips) => clips.length > 0).length,
    seconds: Math.round(seconds),
    bytes: Math.round((seconds * (picture + BITS_A_SECOND.sound)) / 8),
    free_bytes: bavail * bsize,
  };
}

export function describeFetchEstimate({ clips, uploads, seconds, bytes, free_bytes: free }: FetchEstimate): string {
  const unusable = clips.unusable > 0 ? ` No usable link, times or id: ${plural(clips.unusable, "clip")}.` : "";
  if (clips.missing === 0) return `Nothing to download: ${plural(clips.present, "clip")} already there.${unusable}`;
  const length = seconds < 3600 ? formatClock(seconds) : `${(seconds / 3600).toFixed(1)} hours`;
  const warning = bytes > free ? " That may not fit: lower --max-height, or fetch one --split or --stage." : "";
  return `To fetch: ${plural(clips.missing, "clip")} (${length}) from ${plural(uploads, "upload")}, about ${formatBytes(bytes)}. The disk has ${formatBytes(free)} free.${warning}${unusable}`;
}
