import { sum } from "../../../support/numbers.js";
import type { Span } from "../../video/cut.js";

/** What a section costs besides its length, in seconds of video: a request, an index, and the run-up from a keyframe. */
const OVERHEAD = 30;
/** ffmpeg fetches a section in one request, which sites serve more slowly than yt-dlp's many. */
const WORTHWHILE_SHARE = 0.5;
/** A copied stream ends by decoding order, a few frames early. */
const MARGIN = 2;

/** The stretches to download for these clips, or undefined where the whole upload is cheaper. */
export function planSections(clips: readonly Span[], uploadSeconds: number | null): Span[] | undefined {
  const sections: Span[] = [];
  for (const { start, end } of [...clips].sort((a, b) => a.start - b.start)) {
    const last = sections.at(-1);
    if (last && start - last.end < OVERHEAD) last.end = Math.max(last.end, Math.ceil(end) + MARGIN);
    else sections.push({ start: Math.max(0, Math.floor(start) - MARGIN), end: Math.ceil(end) + MARGIN });
  }
  const cost = sum(sections.map(({ start, end }) => end - start + OVERHEAD));
  // An upload of unknown length is at least as long as its clips say.
  return cost < WORTHWHILE_SHARE * (uploadSeconds ?? sections.at(-1)?.end ?? 0) ? sections : undefined;
}

/** Whether a download that spans `got` is this section, with the upload's own timestamps. */
export function isSection(got: Span, section: Span, uploadSeconds: number | null): boolean {
  const end = Math.min(section.end, uploadSeconds ?? section.end);
  return got.start <= section.start + (section.start === 0 ? 0.5 : MARGIN / 2) && Math.abs(got.end - end) <= MARGIN / 2;
}
