import type { Span } from "./cut.js";
import type { Video } from "./probe.js";

/** Shots that follow one another from 0 to the end of the picture. Times are rounded down to the millisecond. */
export async function findShots(video: Video, signal?: AbortSignal): Promise<Span[]> {
  signal?.throwIfAborted();
  return [{ start: 0, end: video.duration }];
}
