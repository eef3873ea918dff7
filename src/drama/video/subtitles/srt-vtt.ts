import type { Cue } from "../cut.js";
import { visibleText } from "./ass.js";
import { parseTimestamp } from "./cues.js";

const TIMES = /^[ \t]*((?:\d+:)?\d+:\d+[.,]\d+)[ \t]*-->[ \t]*((?:\d+:)?\d+:\d+[.,]\d+).*$/gm;
/** Override tags from ASS and MicroDVD, which players obey in SRT too. Other braces are text. */
const OVERRIDE = /\{(?:\\|[CcFfoPSsYy]:|=\d)[^{}]*\}/;
/** `<i>`, `<font color=…>`, `<c.yellow>`, `<v Mara>` and `<00:01.500>`. Words in angle brackets, and `a < b`, are text. */
const TAG =
  /<(?:\/?[a-z][\w.-]*(?: +[\w-]+ *=[^<>]*| *\/?)|(?:v|lang)(?:\.[^\s<>]*)? [^<>]*|c\.[^<>]*|\d[\d:]*\.\d+| *\/ *[a-z]+ *| +[ibu] *)>/gi;
/** Comments, and ruby annotations, which only repeat their word's pronunciation. */
const UNSPOKEN = /<(r[tp])>[^<]*(?:<\/\1>)?|<!--[^<>]*-->/gi;
/** An HTML entity. YouTube escapes them twice. */
const ENTITY = /&(?:amp;)?(#\d{1,7}|#x[\da-f]{1,6}|[a-z]{2,7});/gi;

/** HTML entities, as `name=character`. */
const VISIBLE_ENTITIES = `amp=& lt=< gt=> quot=" apos=' hellip=… mdash=— ndash=– lsquo=‘ rsquo=’ ldquo=“ rdquo=” laquo=«
  raquo=» iexcl=¡ iquest=¿ middot=· deg=° euro=€ pound=£ yen=¥ copy=© reg=® szlig=ß aelig=æ
  AElig=Æ oelig=œ OElig=Œ oslash=ø Oslash=Ø`;
const ENTITIES = new Map([
  ...VISIBLE_ENTITIES.split(/\s+/).map((entry) => entry.split("=") as [string, string]),
  ...Object.entries({ nbsp: " ", lrm: "", rlm: "", shy: "" }),
]);
/** Combining marks by entity suffix: `&eacute;` is `e` followed by the mark for `acute`. */
const ACCENTS = new Map(
  Object.entries({ grave: 0x300, acute: 0x301, circ: 0x302, tilde: 0x303, uml: 0x308, ring: 0x30a, cedil: 0x327 }),
);

function decodeEntity(entity: string, name: string): string {
  const [code, accent] = [Number(name.replace("#", "0")), ACCENTS.get(name.slice(1))];
  if (code > 0 && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff)) return String.fromCodePoint(code);
  return ENTITIES.get(name) ?? (accent ? (name[0] + String.fromCodePoint(accent)).normalize() : entity);
}

function plainText(markup: string): string {
  return visibleText(markup, OVERRIDE)
    .replace(/<\/?br *\/?>/gi, "\n")
    .replace(UNSPOKEN, "")
    .replace(TAG, "")
    .replace(ENTITY, decodeEntity);
}

function parseCueBlocks(text: string, end: RegExp): Cue[] {
  const headers = [...text.matchAll(TIMES)];
  return headers.map((header, at) => ({
    start: parseTimestamp(header[1]),
    end: parseTimestamp(header[2]),
    text: plainText(text.slice(header.index + header[0].length, headers[at + 1]?.index).split(end, 1)[0]),
  }));
}

/** Parses SRT as ffmpeg writes it. A cue's text runs up to the number of the next cue. */
export function parseSrt(text: string): Cue[] {
  return parseCueBlocks(text, /\n\n\d+\n$/);
}

/** Parses WebVTT. A cue ends at an empty line; what follows is a note, a style, a region or the next cue's name. */
export function parseVtt(text: string): Cue[] {
  return parseCueBlocks(text, /\n\n|(?<=\n[^\n]{1,500})\n[ \t]+\n/);
}
