import type { Cue } from "../cut.js";

/** A vector drawing from ASS subtitles that a converter has left as text: `m 0 0 l 90 0 90 30`. */
const DRAWING = /^m(?: +-?[\d.]+){2} +[mnlbspc] [mnlbspc\d. -]+$/;
/** Sound descriptions such as `[door slams]`, `(SIGHS)` and `♪♪`, which are not speech. */
const SOUND = /^[-–>\s♪♫]*(?:(?:\[[^[\]]*\]|\((?:[a-z][a-z ,-]*|[A-Z][A-Z ,-]*)\))[\s♪♫]*)*$/;
/** Signs that bracketed text is speech after all, such as a whisper: punctuation, pronouns or a whole sentence. */
const SPEECH = /[?!…？！。，我你]|\.\.\.|\b(?:I|me|my|we|your?)\b| \S+ \S+\.\]/i;

/** Reads `1:02:03.45`, `02:03.450` and `01:02:03,450`. */
export function parseTimestamp(time: string): number {
  const [whole, fraction = ""] = time.trim().split(/[.,]/);
  const seconds = whole.split(":").reduce((total, part) => total * 60 + Number(part), 0);
  return seconds + Number(fraction.slice(0, 3).padEnd(3, "0")) / 1000;
}

/** Sorts cues, and removes sound descriptions, drawings and repeated lines. */
export function toDialogue(cues: readonly Cue[]): Cue[] {
  let before = { lines: new Set<string>(), start: -1, end: 0 };
  return cues
    .toSorted((a, b) => a.start - b.start)
    .flatMap(({ start, end, text: body }) => {
      const lines = body
        .split("\n")
        .map((line) => line.trim())
        .filter((line) => (!SOUND.test(line) || SPEECH.test(line)) && !DRAWING.test(line));
      if (lines.length === 0) return [];
      // Repeats come from YouTube's scrolling subtitles, and from text that is drawn twice to give it an outline or a glow.
      const text = lines.filter((line) => start > before.end || !before.lines.has(line)).join(" ");
      before = { lines: start === before.start ? before.lines : new Set(), start, end };
      for (const line of lines) before.lines.add(line);
      return text === "" ? [] : [{ start, end, text }];
    });
}
