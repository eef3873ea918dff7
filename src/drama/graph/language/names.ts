import anyAscii from "any-ascii";
import { pinyin } from "pinyin-pro";
import { HAN } from "./words.js";

/** A personal name, romanised for comparison. A Chinese name may have several readings. */
export interface Name {
  text: string;
  readings: Spelling[][];
  isHan: boolean;
}

/** One way to write a name: all of its parts, a reordering of them, or only some. */
interface Spelling {
  letters: string;
  /** Each part as a phonetic key, under which variants such as "ph" and "f" are equal. */
  sounds: string[];
  sound: string;
  isPinyin: boolean;
  /** How many of the name's parts this spelling leaves out. */
  omits: number;
}

const PINYIN =
  /^(?:[aeo]|ai|an|ao|en|er|ou)?(?:(?:[zcs]h|[bpmfdtnlgkhjqxrzcsyw])(?:[iu]?(?:ang?|a[io]?)|i?ong|eng?|ing?|un|ei|ou|i[eu]?|u[eio]?|[eo]))*$/;
const MAX_PARTS = 8;
/** "Mrs." is not among them, since Mrs. Gu is not Gu Han. */
const TITLE = /^(?:mr|ms|miss|dr|prof)\.? (?=\S)|(?<=.)(?:先生|小姐|女士|少[爷爺]|老[师師]|[医醫]生|教授|[总總])$/i;

function looksLikePinyin(word: string): boolean {
  return word.length <= 20 && PINYIN.test(word.toLowerCase());
}

export function parseName(written: string): Name {
  const text = written.replace(TITLE, "");
  const isHan = HAN.test(text);
  const readings = (isHan ? chineseReadings(text) : [text.split(/[\s,.·]+/)]).map((parts) =>
    spellings(parts.map(toAscii).filter(Boolean).slice(0, MAX_PARTS)),
  );
  return { text, readings: readings.filter((reading) => reading.length > 0), isHan };
}

function toAscii(part: string): string {
  return anyAscii(part)
    .toLowerCase()
    .replace(/[^a-z0-9]/g, "")
    .replace(/^l(?:v|yu)/, "lu");
}

function chineseReadings(text: string): string[][] {
  const sounds = (part: string, surname: "head" | "off"): string[] =>
    pinyin(part, { toneType: "none", type: "array", surname });
  if (/[·•.\s]/.test(text)) return [text.split(/[·•.\s]+/).map((part) => sounds(part, "off").join(""))];
  const readings = [sounds(text, "head"), sounds(text, "off")].map((syllables) => {
    const family = syllables.length === 4 ? 2 : 1;
    return [syllables.slice(0, family).join(""), syllables.slice(family).join("")];
  });
  // 小林 and 老林 are both nicknames for Lin.
  return /^[小老阿].$/.test(text) ? [...readings, sounds(text.slice(1), "head")] : readings;
}

/** The whole name first, then with the family name at the other end, then each shorter run of parts. */
function spellings(parts: string[]): Spelling[] {
  const runs = parts.length === 0 ? [] : [parts];
  if (parts.length > 1) runs.push([...parts.slice(1), parts[0]], [parts[parts.length - 1], ...parts.slice(0, -1)]);
  if (parts.length === 3) runs.push([parts[0], parts[2]]);
  for (let length = parts.length - 1; length > 0; length--)
    for (let start = 0; start + length <= parts.length; start++) runs.push(parts.slice(start, start + length));
  // With four or more parts, at most one may be left out. Otherwise a list of names would match each of its members.
  const isSpecific = (run: string[]): boolean => parts.length <= 3 || run.length >= parts.length - 1;
  return runs.filter(isSpecific).map((run) => {
    const letters = run.join("");
    const sounds = run.map(phoneticKey);
    const isPinyin = run.every(looksLikePinyin);
    return { letters, sounds, sound: sounds.join(""), isPinyin, omits: parts.length - run.length };
  });
}

function phoneticKey(letters: string): string {
  return letters
    .replace(/qv/g, "qu")
    .replace(/ph|(?<=e)v(?=e)/g, "f")
    .replace(/ck|ch(?=[rl])|c(?![eih])/g, "k")
    .replace(/(?:ie|ey|ee)$|y/g, "i")
    .replace(/(?<=[aeiou])h(?![aeiou])|(?<=nn)e$/g, "")
    .replace(/z/g, "s")
    .replace(/(.)\1/g, "$1");
}

function isSameSpelling(a: Spelling, b: Spelling, acrossScripts: boolean): boolean {
  if (a.letters === b.letters) return true;
  if (!acrossScripts && a.sound[0] !== b.sound[0]) return false;
  if (acrossScripts && isTransliteration(a, b)) return true;
  // Pinyin must match exactly, since one letter tells Xiaoyu from Xiaoyun, and Cai from Kai.
  if (a.isPinyin && b.isPinyin) return a.letters.replace("nn", "n") === b.letters.replace("nn", "n");
  return (
    a.sound === b.sound ||
    (a.sounds.length === b.sounds.length && a.sounds.every((part, at) => isVowelVariant(part, b.sounds[at])))
  );
}

/** Chinese writes a foreign name by its consonants, with l for r and a vowel after each: 卡洛斯 is ka luo si. */
function isTransliteration(a: Spelling, b: Spelling): boolean {
  const [x, y] = [a, b].map(({ sound }) => sound.replaceAll("r", "l"));
  if (x === y) return a.sound !== b.sound;
  const consonants = (sound: string): string => sound.replace(/[aeiouhw]/g, "");
  return a.isPinyin !== b.isPinyin && consonants(x).length >= 3 && consonants(x) === consonants(y);
}

/** Whether two long names differ only in one inner group of vowels, like Eleanor and Elinor. */
function isVowelVariant(a: string, b: string): boolean {
  if (a === b || Math.min(a.length, b.length) < 6) return a === b;
  const [x, y] = [a, b].map((name) => name.split(/([aeiou]+)/));
  const differing = [...x.keys()].filter((at) => x[at] !== y[at]);
  return (
    x.length === y.length &&
    differing.length === 1 &&
    differing[0] % 2 === 1 &&
    x[differing[0] - 1] !== "" &&
    x[differing[0] + 1] !== ""
  );
}

/** `partial`: one name is part of the other, such as a given name. `unknown`: spelling alone cannot decide. */
export type NameMatch = "same" | "partial" | "unknown" | "different";

export function compareNames(a: Name, b: Name): NameMatch {
  const acrossScripts = a.isHan !== b.isHan;
  let fewestOmitted = Number.POSITIVE_INFINITY;
  for (const x of a.readings) {
    for (const y of b.readings) {
      for (const run of x)
        if (run.omits < fewestOmitted && isSameSpelling(run, y[0], acrossScripts)) fewestOmitted = run.omits;
      for (const run of y)
        if (run.omits < fewestOmitted && isSameSpelling(run, x[0], acrossScripts)) fewestOmitted = run.omits;
    }
  }
  if (Number.isFinite(fewestOmitted)) return fewestOmitted === 0 ? "same" : "partial";
  const isForeign = acrossScripts && (a.isHan ? b : a).readings.some(([whole]) => !whole.isPinyin);
  return isForeign ? "unknown" : "different";
}
