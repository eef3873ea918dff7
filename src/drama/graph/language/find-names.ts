import { isEnglish } from "./is-english.js";
import { lookUp } from "./lexicon.js";
import { HAN } from "./words.js";

const NAME_PART = String.raw`(?:O'|Ma?c)?\p{Lu}[\p{Ll}\p{M}]{1,30}`;
/** A run of capitalised words, with a title's full stop. */
const CAPITALISED = new RegExp(
  String.raw`(?<![\p{L}'’-])(?:(?:Mrs?|Ms|Dr)\. )?${NAME_PART}(?:[ -]${NAME_PART}){0,2}(?![\p{L}-])`,
  "gu",
);
/** Common surnames, and then the traditional forms that differ. */
const SURNAMES =
  "王李张刘陈杨黄赵吴周徐孙马朱胡郭何高林罗郑梁谢宋唐许韩冯邓曹彭曾肖田董袁潘蒋蔡余杜叶程苏魏吕丁沈姚卢姜崔钟谭陆汪范金石廖贾夏韦傅方白邹孟熊秦邱江尹薛段雷侯龙史陶黎贺顾毛郝龚邵钱严武戴莫孔汤温萧霍慕厉楚宁季乔柳凌裴纪盛洛" +
  "張劉陳楊黃趙吳孫馬羅鄭謝許韓馮鄧蔣葉蘇呂盧鍾譚陸賈韋鄒龍賀顧龔錢嚴湯溫蕭厲寧喬紀";
/** These follow names so often that they could pass for a name's last character. */
const PARTICLES = "的了着把被在和与向对给是也就却又还说不没从著與對給卻還說沒從";
const CHINESE_NAME = new RegExp(`(?=([${SURNAMES}](?:(?![${PARTICLES}])\\p{Script=Han}){1,2}))`, "gu");

const chineseWords = new Intl.Segmenter("zh", { granularity: "word" });

/** Finds the personal names in a caption's sentences, each once, and at most `limit` of them. */
export function findNames(sentences: string[], limit: number): string[] {
  const text = sentences.join(" ");
  const inside = new Set(
    sentences.flatMap((sentence) =>
      [...sentence.matchAll(CAPITALISED)].flatMap(({ 0: run, index }) => (isFirstWord(sentence, index) ? [] : run)),
    ),
  );
  // In another language, the dictionary cannot tell a sentence's first word from a name.
  const inEnglish = isEnglish(text);
  const isWholeName = (run: string): boolean => inside.has(run) || (inEnglish && isInNoDictionary(run.split(" ")[0]));
  const found = sentences.flatMap((sentence) => capitalisedNames(sentence, isWholeName));
  return oneForEachPerson([...new Set([...found, ...chineseNames(text)])]).slice(0, limit);
}

/** "Alpha Kael" and "Kael" are one person. But "Lin Wan" and "Lin Hao" are two, and "Lin" could be either. */
function oneForEachPerson(names: string[]): string[] {
  const uses = new Map<string, number>();
  for (const part of names.flatMap((name) => name.split(" "))) uses.set(part, (uses.get(part) ?? 0) + 1);
  const short = new Set(names.filter((name) => (uses.get(name) ?? Number.POSITIVE_INFINITY) <= 2));
  return names.filter((name) =>
    name.includes(" ") ? !name.split(" ").some((part) => short.has(part)) : short.has(name),
  );
}

/** Whether a graph's label is a name, and not a role such as "Guard". `told` is the text of the graph's events. */
export function isName(label: string, told: string): boolean {
  if (HAN.test(label)) return label.includes("·") || (label.length <= 3 && isChineseName(label));
  if (label.match(CAPITALISED)?.[0] !== label || new RegExp(`\\b[Tt]he ${label.toLowerCase()}\\b`).test(told))
    return false;
  // A word such as "Grant" is a name if it keeps its capital inside a sentence.
  return label.split(" ").some(isInNoDictionary) || new RegExp(`(?<!he )(?<=[^.] )${label}\\b`).test(told);
}

/** A sentence's first word counts only if `isWholeName` accepts its run, or if it starts a longer name. */
function capitalisedNames(sentence: string, isWholeName: (run: string) => boolean): string[] {
  return [...sentence.matchAll(CAPITALISED)].flatMap(({ 0: found, index }) => {
    const before = sentence.slice(Math.max(0, index - 5), index);
    // "The Whitmore mansion" names no one.
    if (/\b(?:the|an?) $/i.test(before) || /^(?:The|An?) /.test(found)) return [];
    const words = found.split(" ");
    if (isFirstWord(sentence, index) && !isWholeName(found) && !words[0].endsWith(".")) {
      const { tags } = lookUp(words[0].toLowerCase());
      if (words.length === 1 || [...tags].some((tag) => tag !== "NOUN")) words.shift();
    }
    return words.length > 0 ? [words.join(" ")] : [];
  });
}

function isFirstWord(sentence: string, index: number): boolean {
  return index === 0 || /["“:] ?$/.test(sentence.slice(Math.max(0, index - 2), index));
}

function isInNoDictionary(word: string): boolean {
  const lower = word.toLowerCase();
  return lookUp(lower).tags.size === 0 && !lookUp(lower.replace(/s$/, "")).isKnown;
}

/** Chinese has no capitals. A name is taken to be a surname and the one or two characters that recur with it. */
function chineseNames(text: string): string[] {
  const byStart = new Map<string, string[]>();
  for (const { 1: run } of text.matchAll(CHINESE_NAME))
    if (!byStart.get(run.slice(0, 2))?.push(run)) byStart.set(run.slice(0, 2), [run]);
  return [...byStart]
    .filter(([start, runs]) => runs.length > 1 && isChineseName(start))
    .map(([start, runs]) => (runs.every((run) => run === runs[0]) ? runs[0] : start));
}

/** A name is no word, so a dictionary parts its surname from the rest. */
function isChineseName(text: string): boolean {
  return (
    text.length > 1 && SURNAMES.includes(text[0]) && chineseWords.segment(text).containing(0)?.segment.length === 1
  );
}
