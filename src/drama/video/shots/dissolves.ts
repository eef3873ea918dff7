import { framesIn, type Timeline } from "./timeline.js";

/** Finds the middle frame of each dissolve (a cross-fade). `explained` holds the frames of cuts, fades and flashes. */
export function findDissolves({ features }: Timeline, explained: ReadonlySet<number>): number[] {
  const candidates = features.flatMap(({ dissolve }, frame) => (dissolve ? [{ ...dissolve, frame }] : []));
  const taken = new Set<number>();
  const middles: number[] = [];
  for (const { frame, radius } of candidates.sort((a, b) => b.score - a.score)) {
    const frames = framesIn({ first: frame - radius + 1, last: frame + radius });
    if (frames.some((index) => explained.has(index))) continue;
    // Non-maximum suppression: a long dissolve matches at many overlapping places, and only the best is kept.
    if (!frames.some((index) => taken.has(index))) middles.push(frame);
    if (middles.at(-1) === frame || taken.has(frame)) for (const index of frames) taken.add(index);
  }
  return middles;
}
