import { type Direction, framesOf, type Stretch, secondsApart, type Timeline } from "./timeline.js";

export interface Fade extends Stretch {
  /** The frames that are black, or white. */
  blank: Stretch;
  /** None at the very start or end of the video. */
  boundary: number | undefined;
}

/** A quick fade may turn between two frames, and so never be quite blank. */
const BLANK = { held: 8, passing: 25, passingSeconds: 0.5, shareOfPicture: 0.2 };
/** Levels that are this close count as the same. */
const FLICKER = 2;
const LEAST_RISE = 10;
/** A ramp has ended when it has not risen for so many seconds. */
const STALL = 0.15;
/** If one frame makes more of the rise than this, it is a cut. */
const STEEPEST_RAMP = 0.6;

interface Slope {
  kind: "ramp" | "jump" | "end of video";
  top: number;
}

/** Fades to, from and through black or white. */
export function findFades(timeline: Timeline): Fade[] {
  return (["fromBlack", "fromWhite"] as const).flatMap((tone) => {
    const levels = timeline.measures.map((measure) => measure[tone]);
    return troughsOf(levels).flatMap((trough) => fadeAt(timeline, levels, trough) ?? []);
  });
}

type Trough = Stretch & { level: number };

function troughsOf(levels: readonly number[]): Trough[] {
  const troughs: Trough[] = [];
  const isSeen = new Uint8Array(levels.length);
  const low = [...levels.keys()].filter((frame) => levels[frame] <= BLANK.passing);
  for (const frame of low.sort((a, b) => levels[a] - levels[b])) {
    if (isSeen[frame]) continue;
    const level = levels[frame];
    const belongs = (other: number): boolean => !isSeen[other] && levels[other] <= level + FLICKER;
    let [first, last] = [frame, frame];
    while (belongs(first - 1)) first--;
    while (belongs(last + 1)) last++;
    // What touches a lower stretch is part of its slope.
    if (!isSeen[first - 1] && !isSeen[last + 1]) troughs.push({ first, last, level });
    isSeen.fill(1, first, last + 1);
  }
  return troughs;
}

function fadeAt(timeline: Timeline, levels: readonly number[], trough: Trough): Fade | undefined {
  const { first, last, level } = trough;
  if (level > BLANK.held && secondsApart(timeline, first, last) > BLANK.passingSeconds) return undefined;
  const [before, after] = [slopeFrom(timeline, levels, first, -1), slopeFrom(timeline, levels, last, 1)];
  const kinds = [before.kind, after.kind];
  const reachesPicture = ({ kind, top }: Slope): boolean =>
    kind === "end of video" || levels[top] >= Math.max(level + LEAST_RISE, level / BLANK.shareOfPicture);
  if (!kinds.includes("ramp") || !reachesPicture(before) || !reachesPicture(after)) return undefined;
  const stretch = { first: before.top, last: after.top, blank: { first, last } };
  if (kinds.includes("end of video")) return { ...stretch, boundary: undefined };
  if (before.kind === "jump") return { ...stretch, boundary: first };
  return { ...stretch, boundary: after.kind === "jump" ? last + 1 : Math.ceil((first + last) / 2) };
}

function slopeFrom(timeline: Timeline, levels: readonly number[], foot: number, direction: Direction): Slope {
  if (levels[foot + direction] === undefined) return { kind: "end of video", top: foot };
  let top = foot;
  for (let frame = foot + direction; levels[frame] !== undefined; frame += direction) {
    if (levels[frame] > levels[top] + FLICKER / 4) top = frame;
    else if (secondsApart(timeline, top, frame) > STALL) break;
  }
  const steps = framesOf({ first: Math.min(foot, top) + 1, last: Math.max(foot, top) });
  const steepest = steps.reduce((most, frame) => Math.max(most, Math.abs(levels[frame] - levels[frame - 1])), 0);
  return { kind: steepest > STEEPEST_RAMP * (levels[top] - levels[foot]) ? "jump" : "ramp", top };
}
