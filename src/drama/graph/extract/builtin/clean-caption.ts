import { normalizeText } from "../../language/words.js";

const TIME = String.raw`(?:\d{1,2}:\d\d(?::\d\d)?(?:\.\d{1,3})?|\d{1,4}(?:\.\d{1,3})? ?s(?:ec(?:ond)?s?)?\b)`;
const SPAN = String.raw`(?:\d{1,3}-)?${TIME}(?: ?(?:[-–—~]|to) ?${TIME})?`;
const TIMESTAMP = new RegExp(String.raw`[[(]${SPAN}[\])]:?|(?:\b(?:at|from) |^|(?<=[.!?] ))${SPAN} ?[-–—:,]?`, "gi");
const SHOT_NUMBER = /[[(]?\b(?:in )?(?:shot|scene|clip|frame|segment|part|step|event) #?\d{1,3}\b[\])]? ?[-–—:.,]?/gi;
const BULLET = /^(?:[-+•·>–—|] ?|\d{1,3}[.)] )+/;
const MARKUP = /<\/?\w{1,20} ?\/?>|[*`~]+|(?<![\p{L}_])_+|_(?!\p{L})/gu;
const SINGLE_QUOTED = /(?<=^|[ :,])'(\p{L}(?:[^']|'(?=\p{L})){0,300})'(?!\p{L})/gu;
const FIELD_LABEL =
  /^(?:\w+ )?(?:summary|description|caption|setting|characters?|actions?|dialogue|plot|events?|overview|visuals?|camera|location) ?: ?/i;
/** A line that introduces a character, such as "Mara: a young heiress". */
const CAST_ENTRY = /^(\p{Lu}\p{Ll}{1,20}(?: \p{Lu}\p{Ll}{1,20}){0,2})(?::| [-–—]) ((?:[Aa]n?|[Tt]he|[Hh]is|[Hh]er) )/u;
const SPEAKER_LABEL = /(?<=^|[.!?"] )(\p{Lu}[\p{L}.'-]{0,20}(?: [\p{L}'-]{1,20}){0,2}(?: \([^()]{1,40}\))?): ?(?=")/gu;
const SPEECH_VERB = /(?:s|ed|said|ing|ly|her|him)$/;

/** Strips Markdown, timestamps, shot numbers and field labels from a caption, and straightens its quotation marks. */
export function cleanLines(caption: string): string[] {
  // Quotation marks around the whole caption would make it read as speech.
  const unquoted = caption.trim().replace(/^["“]([^"“”]*)["”]$/, "$1");
  const lines: string[] = [];
  for (const raw of unquoted.split(/[\n\r]+/)) {
    // Unicode normalisation can expand one ligature to 18 letters, so the length is capped.
    const line = cleanLine(normalizeText(raw).slice(0, 2 * raw.length));
    // A line that starts in lower case continues a hard-wrapped sentence.
    const isWrapped = /^ ?\p{Ll}/u.test(raw) && /^\p{Lu}/u.test(lines[0] ?? "") && lines.at(-1) !== "";
    if (isWrapped) lines.push(`${lines.pop()} ${line}`);
    else lines.push(line);
  }
  return lines.filter((line) => line !== "");
}

function cleanLine(line: string): string {
  if (line.startsWith("#") && !/[.!?]$/.test(line)) return "";
  return (/\p{Ll}/u.test(line) ? line : line.toLowerCase())
    .replace(MARKUP, "")
    .replace(/^[# ]+/, "")
    .replace(BULLET, "")
    .replace(/[“”„«»「」]/g, '"')
    .replace(SINGLE_QUOTED, '"$1"')
    .replace(TIMESTAMP, ";")
    .replace(SHOT_NUMBER, ";")
    .replace(/^[; ]+/, "")
    .replace(FIELD_LABEL, "")
    .replace(CAST_ENTRY, "$1, $2")
    .replace(SPEAKER_LABEL, (all, speaker: string) =>
      speaker.split(" ").some((word) => /^\p{Ll}/u.test(word) && SPEECH_VERB.test(word)) ? all : `${speaker} says `,
    );
}
