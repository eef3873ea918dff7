import { normalizeText, withoutAllCaps } from "./words.js";

/** A piece of a caption: as its author wrote it, and as the models read it. */
export interface Passage {
  written: string;
  text: string;
}

const TIME = String.raw`(?:\d{1,2}:\d\d(?::\d\d)?(?:\.\d{1,3})?|\d{1,4}(?:\.\d{1,3})? ?s(?:ec(?:ond)?s?)?\b)`;
const SPAN = String.raw`(?:\d{1,3}(?: ?[-–] ?| to ))?${TIME}(?: ?(?:[-–—~]|to) ?${TIME})?`;
const TIMESTAMP = new RegExp(String.raw`[[(]${SPAN}[\])]:?|^(?:at |from )?${SPAN} ?[-–—:,]`, "gi");
const SHOT_NUMBER =
  /^[[(]?(?:(?:in )?(?:shot|scene|clip|frame|segment|part|step|event) #?\d{1,3}\b|(?:镜头|鏡頭|[场場]景|片段) ?[\d一二三四五六七八九十]{1,3})[\])]? ?[-–—:.,、]?/i;
const BULLET = /^(?:[-+•·>–—|#] ?|\d{1,3}[.)、] ?(?!\d))+/;
const MARKUP = /<\/?\w{1,20} ?\/?>|[*`~]+|(?<![\p{L}_])_+|_(?!\p{L})/gu;
const FIELD_LABEL =
  /^(?:\w+ )?(?:summary|description|caption|characters|setting|actions?|dialogue|plot|events?|visuals?) ?: ?/i;
/** A Markdown heading, or a few capitalised words in bold. */
const HEADING = /^#{1,6} .{0,60}(?<![.!?。！？])$|^\*\*(?:\p{Lu}\p{Ll}{1,20}[ :]?){1,4}\*\*:?$/u;
/** The line with which a chat model announces its answer. */
const PREAMBLE = /^(?:\w{1,12}[,.!] )?(?:here|below)(?: is| are|['’]s) .{0,100}:$|^.{0,3}以下是.{0,40}[:：]$/i;

const ABBREVIATION = String.raw`\b(?:Mrs?|Ms|Dr|Prof|St|Sr|Jr|Lt|Sgt|Capt|Gen|vs|[A-Z]|e\.g|i\.e|[ap]\.m)`;
/** A sentence's last mark. A quotation ends its sentence only if a new one follows, so `"Go!" he says` stays whole. */
const SENTENCE_END = new RegExp(
  String.raw`(?:(?<!${ABBREVIATION}|^\s?\d{1,3})\.|[!?…])["”’')\]*_]{0,3}(?=\s|$)|(?<=\p{Script=Han})[.!?](?=\p{Script=Han})|[。！？]{1,3}[”’」』）"]{0,2}`,
  "gu",
);
const MAX_QUOTATION_CHARS = 300;
/** The models read only so much, so a sentence is cut at 400 characters: after a comma if it has one, else at a space. */
const BOUNDED = /.{1,400}$|.{100,400}[,;，；]|.{100,400}\s|.{1,400}/gsu;
/** A graph's sentence is not cut, and Unicode normalisation can expand one ligature to 18 letters. */
const MAX_READ_CHARS = 800;

/** Splits a caption into its sentences. Headings, and pieces with no letter in them, are left out. */
export function splitCaption(caption: string): Passage[] {
  // A line that starts in lower case continues a hard-wrapped sentence, unless only line breaks end sentences.
  const lineEnd = /[.!?](?:\s|$)/.test(caption) ? /\r?\n(?![ \t]?\p{Ll})|(?<=[.!?:])\r?\n|\r(?!\n)/u : /[\r\n]/;
  return caption
    .split(lineEnd)
    .filter((line) => !HEADING.test(line.trim()) && !PREAMBLE.test(line.trim()))
    .flatMap(splitLine)
    .flatMap((sentence) => sentence.match(BOUNDED)?.map((piece) => piece.trim()) ?? [])
    .map((written) => ({ written, text: withoutMarkup(written) }))
    .filter(({ text }) => /\p{L}/u.test(text));
}

function splitLine(line: string): string[] {
  const sentences: string[] = [];
  let start = 0;
  for (const { index, 0: mark } of line.matchAll(SENTENCE_END)) {
    const end = index + mark.length;
    if (end - start < MAX_QUOTATION_CHARS) {
      const isInQuotation = (line.slice(start, end).match(/["“”「」]/g)?.length ?? 0) % 2 === 1;
      if (isInQuotation || (mark !== "." && /^ \p{Ll}/u.test(line.slice(end, end + 2)))) continue;
    }
    sentences.push(line.slice(start, end).trim());
    start = end;
  }
  return [...sentences, line.slice(start).trim()];
}

/** Strips Markdown, timestamps, shot numbers and field labels, which say nothing about what happens. */
export function withoutMarkup(written: string): string {
  let text = normalizeText(written).slice(0, MAX_READ_CHARS);
  for (const pattern of [MARKUP, BULLET, SHOT_NUMBER, TIMESTAMP, SHOT_NUMBER, FIELD_LABEL])
    text = text.replace(pattern, "").trim();
  return withoutAllCaps(text);
}
