import type { Clip } from "../annotations/clip.js";

/** Clips that meet may overlap this much, since published times are whole seconds. */
const ROUNDING = 1;

/** Each clip outside train that shows the same stretch of an upload as one in another split, with that one. */
export function sharedFootage<Seen extends { split: string; clip: Clip | undefined }>(
  seen: Iterable<Seen>,
): { overlaps: Map<Seen, Seen>; sharedUploads: number } {
  const byUpload = new Map<string, (Clip & { seen: Seen })[]>();
  for (const one of seen) {
    if (!one.clip) continue;
    const clips = byUpload.get(one.clip.url) ?? [];
    byUpload.set(one.clip.url, clips);
    clips.push({ ...one.clip, seen: one });
  }
  const overlaps = new Map<Seen, Seen>();
  let sharedUploads = 0;
  for (const clips of byUpload.values()) {
    const furthest = new Map<string, (typeof clips)[number]>();
    const meet = (clip: (typeof clips)[number], reach: (one: Clip) => number): void => {
      for (const [split, other] of furthest) {
        const shared = Math.min(clip.end, other.end) - Math.max(clip.start, other.start);
        const isOverlap = shared > ROUNDING || shared >= clip.end - clip.start;
        if (clip.seen.split !== "train" && split !== clip.seen.split && isOverlap) overlaps.set(clip.seen, other.seen);
      }
      const own = furthest.get(clip.seen.split);
      if (!own || reach(clip) > reach(own)) furthest.set(clip.seen.split, clip);
    };
    // One sweep each way, keeping the clip of each split that reaches furthest.
    for (const clip of clips.sort((a, b) => a.start - b.start)) meet(clip, ({ end }) => end);
    furthest.clear();
    for (const clip of clips.sort((a, b) => b.end - a.end)) meet(clip, ({ start }) => -start);
    if (furthest.size > 1) sharedUploads++;
  }
  return { overlaps, sharedUploads };
}
