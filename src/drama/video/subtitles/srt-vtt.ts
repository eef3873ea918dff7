import type { Cue } from "../cut.js";
import { shownText } from "./ass.js";
import { secondsOf } from "./cues.js";

const TIMES = /^[ \t]*((?:\d+:)?\d+:\d+[.,]\d+)[ \t]*-->[ \t]*((?:\d+:)?\d+:\d+[.,]\d+).*$/gm;
/** ASS's tags and MicroDVD's, which players obey in SRT too. Other braces are text. */
const OVERRIDE = /\{(?:\\|[CcFfoPSsYy]:|=\d)[^{}]*\}/;
/** `<i>`, `<font color=…>`, `<c.yellow>`, `<v Mara>` and `<00:01.500>`. Words in angle brackets, and `a < b`, are text. */
const TAG =
  /<(?:\/?[a-z][\w.-]*(?: +[\w-]+ *=[^<>]*| *\/?)|(?:v|lang)(?:\.[^\s<>]*)? [^<>]*|c\.[^<>]*|\d[\d:]*\.\d+| *\/ *[a-z]+ *| +[ibu] *)>/gi;
/** A ruby's reading repeats its word. */
const UNSPOKEN = /<(r[tp])>[^<]*(?:<\/\1>)?|<!--[^<>]*-->/gi;

/** HTML entities, as `name=character`. */
const VISIBLE_ENTITIES = `amp=& lt=< gt=> quot=" apos=' hellip=… mdash=— ndash=– lsquo=‘ rsquo=’ ldquo=“ rdquo=” laquo=«
  raquo=» iexcl=¡ iquest=¿ middot=· deg=° euro=€ pound=£ yen=¥ copy=© reg=® szlig=ß aelig=æ
  AElig=Æ oelig=œ OElig=Œ oslash=ø Oslash=Ø`;
const ENTITIES = new Map([
  ...VISIBLE_ENTITIES.split(/\s+/).map((entry) => entry.split("=") as [string, string]),
  ...Object.entries({ nbsp: " ", lrm: "", rlm: "", shy: "" }),
]);
/** `&eacute;` is `e` and this mark. */
const ACCENTS = new Map(
  Object.entries({ grave: 0x300, acute: 0x301, circ: 0x302, tilde: 0x303, uml: 0x308, ring: 0x30a, cedil: 0x327 }),
);

function character(entity: string, name: string): string {
  const [code, accent] = [Number(name.replace("#", "0")), ACCENTS.get(name.slice(1))];
  if (code > 0 && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff)) return String.fromCodePoint(code);
  return ENTITIES.get(name) ?? (accent ? (name[0] + String.fromCodePoint(accent)).normalize() : entity);
}

function plainText(markup: string): string {
  return (
    shownText(markup, OVERRIDE)
      .replace(/<\/?br *\/?>/gi, "\n")
      .replace(UNSPOKEN, "")
      .replace(TAG, "")
      // YouTube escapes twice.
      .replace(/&(?:amp;)?(#\d{1,7}|#x[\da-f]{1,6}|[a-z]{2,7});/gi, character)
  );
}

function timedBlocks(text: string, end: RegExp): Cue[] {
  const heads = [...text.matchAll(TIMES)];
  return heads.map((head, at) => ({
    start: secondsOf(head[1]),
    end: secondsOf(head[2]),
    text: plainText(text.slice(head.index + head[0].length, heads[at + 1]?.index).split(end, 1)[0]),
  }));
}

/** SRT as ffmpeg writes it. A subtitle's text runs to the number of the next. */
export function srtLines(text: string): Cue[] {
  return timedBlocks(text, /\n\n\d+\n$/);
}

/** A cue ends at an empty line. What follows is a note, a style, a region or the name of the next cue. */
export function vttLines(text: string): Cue[] {
  return timedBlocks(text, /\n\n|(?<=\n[^\n]{1,500})\n[ \t]+\n/);
}
