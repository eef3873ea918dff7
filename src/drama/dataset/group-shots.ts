import type { Span } from "../video/cut.js";

/** As costly as a clip that is half as long again as it should be. */
const COST_OF_CUTTING_SPEECH = 0.25;
/** Subtitles often lead or trail their shot by a little. */
const SPEECH_MARGIN = 0.3;

/**
 * Groups shots into clips whose lengths are as near `target` as can be, and which do not end in the middle of a line of
 * dialogue. Only a shot of over twice the target is cut inside.
 */
export function groupShots(shots: readonly Span[], speech: readonly Span[], target: number): Span[][] {
  const pieces = shots.flatMap((shot) => divided(shot, target));
  const lines = [...speech].sort((a, b) => a.start - b.start);
  const best = [{ cost: 0, from: 0 }];
  let spokenUntil = 0;
  let nextLine = 0;
  for (const [last, { end }] of pieces.entries()) {
    for (; lines[nextLine]?.start + SPEECH_MARGIN < end; nextLine++)
      spokenUntil = Math.max(spokenUntil, lines[nextLine].end);
    const ofCut = spokenUntil - SPEECH_MARGIN > end ? COST_OF_CUTTING_SPEECH : 0;
    let chosen = { cost: Number.POSITIVE_INFINITY, from: last };
    for (let from = last; from >= 0 && (from === last || end - pieces[from].start <= 3 * target); from--) {
      const cost = best[from].cost + ofCut + ((end - pieces[from].start) / target - 1) ** 2;
      if (cost < chosen.cost) chosen = { cost, from };
    }
    best.push(chosen);
  }
  const clips: Span[][] = [];
  for (let end = pieces.length; end > 0; end = best[end].from) clips.push(pieces.slice(best[end].from, end));
  return clips.reverse();
}

function divided({ start, end }: Span, target: number): Span[] {
  const parts = end - start > 2 * target ? Math.round((end - start) / target) : 1;
  const inner = Array.from(
    { length: parts - 1 },
    (_, at) => Math.floor(1000 * (start + ((at + 1) * (end - start)) / parts)) / 1000,
  );
  return [start, ...inner].map((from, at) => ({ start: from, end: inner[at] ?? end }));
}
