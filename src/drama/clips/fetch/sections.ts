import { sum } from "../../../support/numbers.js";
import type { Span } from "../../video/cut.js";

/** The fixed cost of a section, in seconds of video: a request, the file's index, and the frames since a keyframe. */
const OVERHEAD_SECONDS = 30;
/** Sections must cost under this share of the upload, since ffmpeg downloads more slowly than yt-dlp. */
const WORTHWHILE_SHARE = 0.5;
/** Seconds added to each end. A stream copy stops in decoding order, so it ends a few frames early. */
const MARGIN_SECONDS = 2;

/** The sections (time ranges) of an online video to download for these clips. Undefined if the whole video is cheaper. */
export function planSections(clips: readonly Span[], uploadSeconds: number | null): Span[] | undefined {
  const sections: Span[] = [];
  for (const { start, end } of clips.toSorted((a, b) => a.start - b.start)) {
    const last = sections.at(-1);
    const paddedEnd = Math.ceil(end) + MARGIN_SECONDS;
    if (last && start - last.end < OVERHEAD_SECONDS) last.end = Math.max(last.end, paddedEnd);
    else sections.push({ start: Math.max(0, Math.floor(start) - MARGIN_SECONDS), end: paddedEnd });
  }
  const cost = sum(sections.map(({ start, end }) => end - start + OVERHEAD_SECONDS));
  // An upload of unknown length is at least as long as its clips say.
  return cost < WORTHWHILE_SHARE * (uploadSeconds ?? sections.at(-1)?.end ?? 0) ? sections : undefined;
}

/** Whether the timestamps of a `downloaded` file show that it holds the section that was asked for. */
export function isSection(downloaded: Span, section: Span, uploadSeconds: number | null): boolean {
  const end = Math.min(section.end, uploadSeconds ?? section.end);
  const latestStart = section.start + (section.start === 0 ? 0.5 : MARGIN_SECONDS / 2);
  return downloaded.start <= latestStart && Math.abs(downloaded.end - end) <= MARGIN_SECONDS / 2;
}
