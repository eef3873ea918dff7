import { lookUp } from "./lexicon.js";
import { HAN } from "./words.js";

/** A run of capitalised words, with a title's full stop. */
const CAPITALISED =
  /(?<![\p{L}'’-])(?:(?:Mrs?|Ms|Dr)\. )?\p{Lu}[\p{Ll}\p{M}]{1,30}(?:[ -]\p{Lu}[\p{Ll}\p{M}]{1,30}){0,2}(?![\p{L}-])/gu;
const SURNAMES =
  "王李张刘陈杨黄赵吴周徐孙马朱胡郭何高林罗郑梁谢宋唐许韩冯邓曹彭曾肖田董袁潘蒋蔡余杜叶程苏魏吕丁沈姚卢姜崔钟谭陆汪范金石廖贾夏韦傅方白邹孟熊秦邱江尹薛段雷侯龙史陶黎贺顾毛郝龚邵钱严武戴莫孔汤温萧霍慕厉楚宁季乔柳凌裴纪盛洛";
/** These follow names so often that they could pass for a name's last character. */
const PARTICLES = "的了着把被在和与向对给是也就却又还说不没从";
const CHINESE_NAME = new RegExp(`(?=([${SURNAMES}](?:(?![${PARTICLES}])\\p{Script=Han}){1,2}))`, "gu");

const chineseWords = new Intl.Segmenter("zh", { granularity: "word" });

/** Finds the personal names in a caption's sentences, each once, and at most `limit` of them. */
export function findNames(sentences: string[], limit: number): string[] {
  const names = new Set([...sentences.flatMap(capitalisedNames), ...chineseNames(sentences.join(" "))]);
  // "Alpha Kael" and "Kael" are one person.
  return [...names].filter((name) => !name.split(" ").some((word) => word !== name && names.has(word))).slice(0, limit);
}

/** Whether a graph's label is a name, and not a role such as "Guard". `told` is the text of the graph's events. */
export function isName(label: string, told: string): boolean {
  if (HAN.test(label)) return label.includes("·") || (label.length <= 3 && isChineseName(label));
  if (label.match(CAPITALISED)?.[0] !== label || told.includes(`he ${label.toLowerCase()}`)) return false;
  // A word such as "Grant" is a name if it keeps its capital inside a sentence.
  return label.split(" ").some(isInNoDictionary) || new RegExp(`(?<!he )(?<=[^.] )${label}\\b`).test(told);
}

/** A sentence's first word counts only if it is in no dictionary, or starts a longer name. */
function capitalisedNames(sentence: string): string[] {
  return [...sentence.matchAll(CAPITALISED)].flatMap(({ 0: found, index }) => {
    const before = sentence.slice(Math.max(0, index - 5), index);
    // "The Whitmore mansion" names no one.
    if (/\b(?:the|an?) $/i.test(before) || /^(?:The|An?) /.test(found)) return [];
    const words = found.split(" ");
    const isFirst = index === 0 || /["“:] ?$/.test(before);
    if (isFirst && !isInNoDictionary(words[0]) && !words[0].endsWith(".")) {
      const { tags } = lookUp(words[0].toLowerCase());
      if (words.length === 1 || [...tags].some((tag) => tag !== "NOUN")) words.shift();
    }
    return words.length > 0 ? [words.join(" ")] : [];
  });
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
