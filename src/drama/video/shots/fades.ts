import { type Direction, type FrameRange, framesIn, secondsApart, type Timeline } from "./timeline.js";

export interface Fade extends FrameRange {
  /** The frames that are black, or white. */
  blank: FrameRange;
  /** The first frame of the next shot. Undefined for a fade at the very start or end of the video. */
  boundary: number | undefined;
}

/**
 * A frame's level is its distance from plain black or white. A blank frame's is at most `sustained`, or `brief` for up to
 * `briefSeconds`, since a quick fade may turn between two frames. It is also at most `shareOfPicture` of the shot's level.
 */
const BLANK = { sustained: 8, brief: 25, briefSeconds: 0.5, shareOfPicture: 0.2 };
/** Levels that are this close count as the same. */
const FLICKER = 2;
/** The picture beside a fade must be at least this many levels above the fade's blank frames. */
const MIN_RISE = 10;
/** A ramp ends when the level has not risen for this many seconds. */
const STALL_SECONDS = 0.15;
/** If one frame makes more than this share of the rise, it is a cut and not a fade. */
const STEEPEST_RAMP = 0.6;

interface Slope {
  kind: "ramp" | "jump" | "end of video";
  /** The frame at which the level stops rising. */
  top: number;
}

/** Finds fades to, from and through black or white. */
export function findFades(timeline: Timeline): Fade[] {
  return (["fromBlack", "fromWhite"] as const).flatMap((tone) => {
    const levels = timeline.features.map((feature) => feature[tone]);
    return findTroughs(levels).flatMap((trough) => fadeAt(timeline, levels, trough) ?? []);
  });
}

type Trough = FrameRange & { level: number };

function findTroughs(levels: readonly number[]): Trough[] {
  const troughs: Trough[] = [];
  const isSeen = new Uint8Array(levels.length);
  const low = [...levels.keys()].filter((frame) => levels[frame] <= BLANK.brief);
  for (const frame of low.sort((a, b) => levels[a] - levels[b])) {
    if (isSeen[frame]) continue;
    const level = levels[frame];
    const belongs = (other: number): boolean => !isSeen[other] && levels[other] <= level + FLICKER;
    let [first, last] = [frame, frame];
    while (belongs(first - 1)) first--;
    while (belongs(last + 1)) last++;
    // A run that touches a lower one is part of that trough's slope.
    if (!isSeen[first - 1] && !isSeen[last + 1]) troughs.push({ first, last, level });
    isSeen.fill(1, first, last + 1);
  }
  return troughs;
}

function fadeAt(timeline: Timeline, levels: readonly number[], trough: Trough): Fade | undefined {
  const { first, last, level } = trough;
  if (level > BLANK.sustained && secondsApart(timeline, first, last) > BLANK.briefSeconds) return undefined;
  const [before, after] = [slopeFrom(timeline, levels, first, -1), slopeFrom(timeline, levels, last, 1)];
  const kinds = [before.kind, after.kind];
  const reachesPicture = ({ kind, top }: Slope): boolean =>
    kind === "end of video" || levels[top] >= Math.max(level + MIN_RISE, level / BLANK.shareOfPicture);
  if (!kinds.includes("ramp") || !reachesPicture(before) || !reachesPicture(after)) return undefined;
  const range = { first: before.top, last: after.top, blank: { first, last } };
  if (kinds.includes("end of video")) return { ...range, boundary: undefined };
  if (before.kind === "jump") return { ...range, boundary: first };
  return { ...range, boundary: after.kind === "jump" ? last + 1 : Math.ceil((first + last) / 2) };
}

function slopeFrom(timeline: Timeline, levels: readonly number[], foot: number, direction: Direction): Slope {
  if (levels[foot + direction] === undefined) return { kind: "end of video", top: foot };
  let top = foot;
  for (let frame = foot + direction; levels[frame] !== undefined; frame += direction) {
    if (levels[frame] > levels[top] + FLICKER / 4) top = frame;
    else if (secondsApart(timeline, top, frame) > STALL_SECONDS) break;
  }
  const steps = framesIn({ first: Math.min(foot, top) + 1, last: Math.max(foot, top) });
  const steepest = steps.reduce((most, frame) => Math.max(most, Math.abs(levels[frame] - levels[frame - 1])), 0);
  return { kind: steepest > STEEPEST_RAMP * (levels[top] - levels[foot]) ? "jump" : "ramp", top };
}
