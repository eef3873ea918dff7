import { byteSize, plural } from "../../../support/text.js";
import { clock } from "../../annotations/times.js";
import type { FetchEstimate } from "./disk-estimate.js";

export function describeFetchEstimate({ clips, uploads, seconds, bytes, free_bytes: free }: FetchEstimate): string {
  const unusable = clips.unusable > 0 ? ` No usable link, times or id: ${plural(clips.unusable, "clip")}.` : "";
  if (clips.missing === 0) return `Nothing to download: ${plural(clips.present, "clip")} already there.${unusable}`;
  const length = seconds < 3600 ? clock(seconds) : `${(seconds / 3600).toFixed(1)} hours`;
  const warning = bytes > free ? " That may not fit: lower --max-height, or fetch one --split or --stage." : "";
  return `To fetch: ${plural(clips.missing, "clip")} (${length}) from ${plural(uploads, "upload")}, about ${byteSize(bytes)}. The disk has ${byteSize(free)} free.${warning}${unusable}`;
}
