import type { Span } from "../video/cut.js";
import type { Pair } from "./pairs.js";

/** Clips that touch may overlap by this many milliseconds, since published times are whole seconds. */
const TOLERANCE_MS = 1000;

/** A time span of an upload, the source video that clips are cut from. `owner` is the clip that the span belongs to. */
export interface UploadSpan<Owner> extends Span {
  upload: string;
  owner: Owner;
}

/** Pairs each of `ours` with one of `theirs` that contains it, lies within it, or overlaps it by over a second. */
export function findSharedTimes<Owner>(
  ours: readonly UploadSpan<Owner>[],
  theirs: readonly UploadSpan<Owner>[],
): Pair<Owner>[] {
  const byUpload = new Map<string, UploadSpan<Owner>[]>();
  for (const other of theirs.map(inMilliseconds)) {
    const uploadSpans = byUpload.get(other.upload) ?? [];
    byUpload.set(other.upload, uploadSpans);
    uploadSpans.push(other);
  }
  const finders = new Map([...byUpload].map(([upload, uploadSpans]) => [upload, overlapFinder(uploadSpans)]));
  return ours.map(inMilliseconds).flatMap((span): Pair<Owner>[] => {
    const other = finders.get(span.upload)?.(span);
    return other ? [[span.owner, other.owner]] : [];
  });
}

function inMilliseconds<Timed extends Span>(timed: Timed): Timed {
  return { ...timed, start: Math.round(timed.start * 1000), end: Math.round(timed.end * 1000) };
}

function overlapFinder<Timed extends Span>(spans: Timed[]): (span: Span) => Timed | undefined {
  const isLong = ({ start, end }: Span): boolean => end - start > TOLERANCE_MS;
  const findContaining = coveringSpanFinder(spans);
  const findOverlapping = coveringSpanFinder(spans.filter(isLong));
  // With all times negated, the search for a containing span finds a contained one.
  const findContained = coveringSpanFinder(spans.map((span) => ({ ...span, start: -span.start, end: -span.end })));
  return (span) =>
    findContaining(span.start, span.end) ??
    findContained(-span.start, -span.end) ??
    (isLong(span) ? findOverlapping(span.end - TOLERANCE_MS - 1, span.start + TOLERANCE_MS + 1) : undefined);
}

/** Returns a binary search for a span that starts at or before `startBy` and ends at or after `endFrom`. */
function coveringSpanFinder<Timed extends Span>(
  spans: Timed[],
): (startBy: number, endFrom: number) => Timed | undefined {
  // Only spans that end later than every earlier span are kept, so both starts and ends are sorted.
  const furthest: Timed[] = [];
  for (const span of spans.toSorted((a, b) => a.start - b.start))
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
