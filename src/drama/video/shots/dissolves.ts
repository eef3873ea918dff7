import { framesOf, type Timeline } from "./timeline.js";

/** The middle frame of each dissolve. `explained` holds the frames that belong to a cut, a fade or a flash. */
export function findDissolves({ measures }: Timeline, explained: ReadonlySet<number>): number[] {
  const blends = measures.flatMap(({ blend }, frame) => (blend ? [{ ...blend, frame }] : []));
  const taken = new Set<number>();
  const middles: number[] = [];
  for (const { frame, reach } of blends.sort((a, b) => b.strength - a.strength)) {
    const frames = framesOf({ first: frame - reach + 1, last: frame + reach });
    if (frames.some((one) => explained.has(one))) continue;
    // A long dissolve matches in many overlapping places, and the best speaks for all.
    if (!frames.some((one) => taken.has(one))) middles.push(frame);
    if (middles.at(-1) === frame || taken.has(frame)) for (const one of frames) taken.add(one);
  }
  return middles;
}
