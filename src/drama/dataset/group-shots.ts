import type { Span } from "../video/cut.js";

/** Ending a clip during speech costs as much as making it 50% too long. */
const COST_OF_CUTTING_SPEECH = 0.25;
/** Subtitles often lead or trail their shot by a little. */
const SPEECH_MARGIN = 0.3;

/**
 * Groups shots into clips by dynamic programming. It keeps their lengths near `target` seconds, and avoids ending one
 * during a line of dialogue. Only a shot that is over twice the target is cut in the middle.
 */
export function groupShots(shots: readonly Span[], speech: readonly Span[], target: number): Span[][] {
  const pieces = shots.flatMap((shot) => splitLongShot(shot, target));
  const lines = speech.toSorted((a, b) => a.start - b.start);
  const best = [{ cost: 0, from: 0 }];
  let spokenUntil = 0;
  let nextLine = 0;
  for (const [last, { end }] of pieces.entries()) {
    for (; lines[nextLine]?.start + SPEECH_MARGIN < end; nextLine++)
      spokenUntil = Math.max(spokenUntil, lines[nextLine].end);
    const boundaryCost = spokenUntil - SPEECH_MARGIN > end ? COST_OF_CUTTING_SPEECH : 0;
    let chosen = { cost: Number.POSITIVE_INFINITY, from: last };
    for (let from = last; from >= 0 && (from === last || end - pieces[from].start <= 3 * target); from--) {
      const cost = best[from].cost + boundaryCost + ((end - pieces[from].start) / target - 1) ** 2;
      if (cost < chosen.cost) chosen = { cost, from };
    }
    best.push(chosen);
  }
  const clips: Span[][] = [];
  for (let end = pieces.length; end > 0; end = best[end].from) clips.push(pieces.slice(best[end].from, end));
  return clips.reverse();
}

function splitLongShot({ start, end }: Span, target: number): Span[] {
  const parts = end - start > 2 * target ? Math.round((end - start) / target) : 1;
  const cutAt = (part: number): number => Math.floor(1000 * (start + (part * (end - start)) / parts)) / 1000;
  const inner = Array.from({ length: parts - 1 }, (_, at) => cutAt(at + 1));
  return [start, ...inner].map((from, at) => ({ start: from, end: inner[at] ?? end }));
}
