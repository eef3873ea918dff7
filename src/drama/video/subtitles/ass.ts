import type { Cue } from "../cut.js";
import { parseTimestamp } from "./cues.js";

const USUAL_FORMAT = "Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text";
const TIME = /^\d+:\d+:\d+(?:\.\d+)?$/;
/** Effects that are not speech: karaoke templates, the syllables made from them, and scrolling text. */
const EFFECT = /^(?:fx|template|code|banner|scroll (?:up|down))\b/i;
/** Style names of text that is not speech. `THEME_SONG` is case-sensitive, since "Ed" may be a speaker. */
const NOT_SPEECH =
  /(?<![a-z])(?:signs?|typeset(?:ting)?|titles?|credits?|staff|notes?|karaoke|lyrics?|romaji)(?![a-z])|注释|註釋|标题|標題|屏幕字|歌词|歌詞|片头曲|片尾曲/i;
const THEME_SONG = /(?<![A-Za-z])(?:OP|ED)(?:CN|JP|EN)?(?![A-Za-z])/;
const MAIN_STYLE = /default|main|dialog|sub[ _-]?title|sign[ _-]?lang/i;

/** Parses the `Dialogue` events of an ASS or SSA script. Events that are not speech get empty text. */
export function parseAss(script: string): Cue[] {
  const columnsOf = (format: string): string[] => format.split(",").map((name) => name.trim().toLowerCase());
  let columns = columnsOf(USUAL_FORMAT);
  const found: Cue[] = [];
  for (const [, kind, rest] of script.matchAll(/^[ \t]*(Format|Dialogue):(.*)$/gim)) {
    if (kind.toLowerCase() === "format") {
      if (columnsOf(rest).at(-1) === "text") columns = columnsOf(rest);
      continue;
    }
    const cells = rest.split(",");
    const [start, end, style, name, effect] = ["start", "end", "style", "name", "effect"].map(
      (column) => cells[columns.indexOf(column)]?.trim() ?? "",
    );
    if (!TIME.test(start) || !TIME.test(end)) continue;
    const span = { start: parseTimestamp(start), end: parseTimestamp(end) };
    const isOtherUse = (NOT_SPEECH.test(style) || THEME_SONG.test(style)) && !MAIN_STYLE.test(style);
    const isSpeech = span.end > span.start && !isOtherUse && !EFFECT.test(effect) && !/^signs?$/i.test(name);
    found.push({ ...span, text: isSpeech ? visibleText(cells.slice(columns.length - 1).join(","), /\{[^{}]*\}/) : "" });
  }
  return found;
}

/** Removes the tag blocks and comments that `block` matches, and any text that they make a drawing or invisible. */
export function visibleText(text: string, block: RegExp): string {
  let [isDrawing, isHidden] = [false, false];
  const parts = text.split(new RegExp(`(?<!\\\\)(${block.source})`)).map((part, at) => {
    if (at % 2 === 0) return isDrawing || isHidden ? "" : part;
    for (const [tag, scale] of part.matchAll(/\\(?:p *(\d+)|alpha[&H\dA-Fa-f]*|1a&?H(?![Ff]{2})|t\(|r)/g)) {
      if (scale) isDrawing = Number(scale) > 0;
      else isHidden = /^\\alpha&?HFF/i.test(tag) && !part.includes("\\t(");
    }
    return "";
  });
  return parts
    .join("")
    .replace(/\\[Nn]/g, "\n")
    .replaceAll("\\h", " ")
    .replace(/\\([{}])/g, "$1");
}
