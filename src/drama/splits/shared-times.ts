import type { Span } from "../video/cut.js";

/** Clips that touch may overlap by this many milliseconds, since published times are whole seconds. */
const ROUNDING = 1000;

/** A stretch of an upload. */
export interface Stretch<Owner> extends Span {
  upload: string;
  owner: Owner;
}

/** For each of these that lies within one of the others, holds one or overlaps one by over a second, such a one. */
export function sharedTimes<Owner>(
  these: readonly Stretch<Owner>[],
  others: readonly Stretch<Owner>[],
): [Owner, Owner][] {
  const byUpload = new Map<string, Stretch<Owner>[]>();
  for (const other of others.map(inMilliseconds)) {
    const stretches = byUpload.get(other.upload) ?? [];
    byUpload.set(other.upload, stretches);
    stretches.push(other);
  }
  const finders = new Map([...byUpload].map(([upload, stretches]) => [upload, overlapFinder(stretches)]));
  return these.map(inMilliseconds).flatMap((one): [Owner, Owner][] => {
    const other = finders.get(one.upload)?.(one);
    return other ? [[one.owner, other.owner]] : [];
  });
}

function inMilliseconds<Timed extends Span>(timed: Timed): Timed {
  return { ...timed, start: Math.round(timed.start * 1000), end: Math.round(timed.end * 1000) };
}

function overlapFinder<Timed extends Span>(spans: Timed[]): (span: Span) => Timed | undefined {
  const isLong = ({ start, end }: Span): boolean => end - start > ROUNDING;
  const around = reachFinder(spans);
  const across = reachFinder(spans.filter(isLong));
  const inside = reachFinder(spans.map((span) => ({ ...span, start: -span.start, end: -span.end })));
  return (span) =>
    around(span.start, span.end) ??
    inside(-span.start, -span.end) ??
    (isLong(span) ? across(span.end - ROUNDING - 1, span.start + ROUNDING + 1) : undefined);
}

/** Finds a span that starts by one time and ends no sooner than another. */
function reachFinder<Timed extends Span>(spans: Timed[]): (startBy: number, endFrom: number) => Timed | undefined {
  // Each of these reaches further than all that start before it.
  const furthest: Timed[] = [];
  for (const span of [...spans].sort((a, b) => a.start - b.start))
    if (span.end > (furthest.at(-1)?.end ?? Number.NEGATIVE_INFINITY)) furthest.push(span);
  return (startBy, endFrom) => {
    let [low, high] = [0, furthest.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (furthest[middle].start <= startBy) low = middle + 1;
      else high = middle;
    }
    return low > 0 && furthest[low - 1].end >= endFrom ? furthest[low - 1] : undefined;
  };
}
