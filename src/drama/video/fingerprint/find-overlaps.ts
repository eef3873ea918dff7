import { setImmediate } from "node:timers/promises";
import type { Footage } from "./footage.js";
import { FootageIndex, type Overlap } from "./footage-index.js";
import { CELLS } from "./grid.js";

/** About 55 hours, which take 250 MB. More is searched in several rounds. */
const MOST_INDEXED = 2e6 * CELLS;

/** For each of `videos` that shows footage of any of `others` but itself, the stretches that do. */
export async function findOverlaps<Video>(
  videos: readonly Video[],
  others: readonly Video[],
  footageOf: (video: Video) => Promise<Footage>,
  signal?: AbortSignal,
): Promise<Map<Video, Overlap<Video>[]>> {
  const found = new Map<Video, Overlap<Video>[]>();
  for (let next = 0; next < others.length && videos.length > 0; ) {
    const held: { owner: Video; footage: Footage }[] = [];
    for (let cells = 0; next < others.length && cells < MOST_INDEXED; next++) {
      const footage = await footageOf(others[next]);
      held.push({ owner: others[next], footage });
      for (const view of footage) cells += view.length;
    }
    const index = new FootageIndex(held);
    for (const video of videos) {
      await setImmediate(undefined, { signal });
      const overlaps = index.overlapsOf(await footageOf(video), video);
      if (overlaps.length > 0) found.set(video, [...(found.get(video) ?? []), ...overlaps]);
    }
  }
  return found;
}
