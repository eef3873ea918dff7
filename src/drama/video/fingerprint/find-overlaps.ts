import { setImmediate } from "node:timers/promises";
import type { Footage } from "./footage.js";
import { FootageIndex, type Overlap } from "./footage-index.js";
import { CELLS } from "./grid.js";

/** `Footage` is a grid of `CELLS` brightness values per frame. One index holds about 55 hours (250 MB); more is batched. */
const MAX_INDEXED_CELLS = 2e6 * CELLS;

/** For each of `videos`, finds the time spans that also appear in one of `others`. No video matches itself. */
export async function findOverlaps<Video>(
  videos: readonly Video[],
  others: readonly Video[],
  footageOf: (video: Video) => Promise<Footage>,
  signal?: AbortSignal,
): Promise<Map<Video, Overlap<Video>[]>> {
  const found = new Map<Video, Overlap<Video>[]>();
  for (let next = 0; next < others.length && videos.length > 0; ) {
    const batch: { owner: Video; footage: Footage }[] = [];
    for (let cells = 0; next < others.length && cells < MAX_INDEXED_CELLS; next++) {
      const footage = await footageOf(others[next]);
      batch.push({ owner: others[next], footage });
      for (const grids of footage) cells += grids.length;
    }
    const index = new FootageIndex(batch);
    for (const video of videos) {
      await setImmediate(undefined, { signal });
      const overlaps = index.findOverlaps(await footageOf(video), video);
      if (overlaps.length > 0) found.set(video, [...(found.get(video) ?? []), ...overlaps]);
    }
  }
  return found;
}
