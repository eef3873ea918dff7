import { memoized } from "../../../support/memo.js";
import { type AntonymBits, findAntonyms } from "./antonyms.js";
import { looksLikePinyin, type Name, parseName } from "./names.js";
import { CHINESE_ROLE, isCharacterNoun, isDescribingWord, type Traits, traitsOf } from "./people.js";
import { ARTICLES, HAN, LINKING_WORDS, stem, tokenize } from "./words.js";

/** The parsed label of a scene graph's node, such as "Heiress (Mara)". A prop or a scene has only a description. */
export interface Label {
  /** The label in lower case, without its name, its article, or a number such as that of "Guard 2". May be empty. */
  description: string;
  /** The stems of the description's content words. */
  stems: string[];
  /** The head noun: `man` in "tall man in a hat". */
  head: string;
  traits: Traits;
  antonyms: AntonymBits;
  name: Name | undefined;
  /** Words of the description that may be a name. They count as one only if the other label has that name. */
  possibleName: Name | undefined;
  /** Mara, in "Mara's mother". */
  owner: Label | undefined;
  /** The name has a title such as "Mrs." or "Grandpa", so its surname may be shared with relatives. */
  hasFamilyTitle: boolean;
  /** The label lists several people, as in "Mara and Theo". */
  isSeveral: boolean;
}

const PLACEHOLDER =
  /^(?:(?:name )?(?:unknown|unnamed|unidentified|unspecified|not \w+)(?: name)?|anonymous|no name|name|none|null|n\/?a|[?\-–—]+|未知|不详|未命名|无名氏?|未提及|无)$/i;
const TITLE =
  /^(?:(?:mr|mrs|ms|miss|mister|madame?|sir|lady|lord|dr|doctor|prof|professor|president|chairman|ceo|director|manager|secretary|assistant|officer|detective|captain|general|nurse|teacher|(?:young )?master|father|mother|uncle|aunt|auntie|grandma|grandpa|brother|sister|prince|princess)(?:\. ?| ))+(?=\S)/i;
const CHINESE_TITLE =
  /(?<=^.{1,3})(?:先生|小姐|女士|少爷|老师|医生|教授|警官)$|(?<=^.|^欧阳|^司马|^上官)(?:太太|夫人|经理|秘书|助理|队长|师傅|老板|阿姨|叔叔|奶奶|爷爷|大[爷妈叔姐哥]|[总董少老哥姐叔姨婶父母妈伯])$/;
const FAMILY_TITLE = /mrs|madam|father|mother|uncle|aunt|grand|太太|夫人|奶奶|爷爷|[父母妈]/i;
const SURNAME =
  /^(?:[王李张刘陈杨黄赵吴周徐孙马朱胡郭何高林罗郑梁谢宋唐许韩冯邓曹彭曾肖田董袁潘于蒋蔡余杜叶程苏魏吕丁任沈姚卢姜崔钟谭陆汪范金石廖贾夏韦傅方白邹孟熊秦邱江尹薛段雷侯龙史陶黎贺顾毛郝龚邵万钱严武戴莫孔向汤温萧霍慕厉楚宁季乔柳凌裴纪盛容洛]|欧阳|司马|上官|南宫|诸葛)/;
const NUMBERING =
  /^(?:first|second|third|fourth|other|1st|2nd|3rd) | #?(?:\d{1,2}|[a-d])$|^(?:另一?[名个位]|第[一二三四][名个位])|(?<=\p{Script=Han})[甲乙丙丁a-d\d]$/gu;
const POSSESSIVE_PATTERNS = [
  /^(?<owner>.+?)(?:'s|(?<=s)') (?<rest>.+)$/,
  /^(?<rest>.+?) of (?<owner>\p{Lu}.*)$/u,
  /^(?<owner>.+?)的(?<rest>.+)$/,
  /^(?<owner>\p{Script=Han}{2,3})(?<rest>[父母]亲|爸爸|妈妈|助理|秘书|司机|保镖|妻子|丈夫|儿子|女儿|哥哥|弟弟|姐姐|妹妹)$/u,
];
const LIST_SEPARATOR = / (?:and|or) |[&/+、]|, (?=.*,)|(?<=\p{Script=Han}{2})[和与或及](?=\p{Script=Han}{2})/u;

const lowerWords = (text: string): string[] => tokenize(text.toLowerCase());

export const parseObjectLabel: (text: string) => Label = memoized(parseDescription);

/** Parses a character's label that is known to be a common noun and not a name, such as "Rooster". */
export const parseRoleLabel: (text: string) => Label = memoized((text) => parsePerson(text, true));

export const parseCharacterLabel: (text: string) => Label = memoized((text) => parsePerson(text, false));

function parsePerson(text: string, isCommonNoun: boolean): Label {
  const [, before, within] = /^([^([【]*)[([【]([^)\]】]*)[)\]】]$/.exec(text) ?? [text, text, ""];
  const [outer, inner] = [before, within].map((part) => (PLACEHOLDER.test(part.trim()) ? "" : part.trim()));
  const isCased = text !== text.toLowerCase();
  const isNamed = inner !== "" && isName(inner, { isCased, isExpected: true });
  // A list of roles with one name, as in "Male Lead/CEO (Gu Han)", is one person.
  const isSeveral = isList(inner) || (!isNamed && isList(outer));
  const named = (role: string, written: string): Label => {
    const bare = withoutTitle(written);
    const title = written.replace(bare, "");
    const label = parseDescription(role);
    const [traits, ofTitle] = [{ ...label.traits }, traitsOf(lowerWords(title), [])];
    for (const trait of ["gender", "age", "kin"] as const) traits[trait] ||= ofTitle[trait];
    const hasFamilyTitle = FAMILY_TITLE.test(title);
    return { ...label, traits, hasFamilyTitle, name: parseName(bare), possibleName: guessName(role), isSeveral };
  };
  if (isNamed) return named(outer, inner);
  const role = `${outer} ${inner}`.trim() || text;
  if (!isCommonNoun && outer !== "" && isName(outer, { isCased: true, isExpected: false })) return named(inner, outer);

  const { owner = "", rest = "" } =
    POSSESSIVE_PATTERNS.map((pattern) => pattern.exec(role)?.groups).find(Boolean) ?? {};
  // Only a person can be an owner: 骑马的女子 and "Guard of Honour" have none.
  const isSomeone =
    isName(owner, { isCased, isExpected: false }) ||
    (HAN.test(owner) ? /^[男女]主角?$|^总裁$/.test(owner) : isCharacterNoun(parseDescription(owner).head));
  const isOwned = owner.length < 60 && isSomeone && (HAN.test(rest) || lowerWords(rest).some(isCharacterNoun));
  if (isOwned) return { ...parseDescription(rest), owner: parseCharacterLabel(owner), isSeveral };
  return { ...parseDescription(role), possibleName: owner ? undefined : guessName(inner || outer), isSeveral };
}

function isList(text: string): boolean {
  const items = text.split(LIST_SEPARATOR).map((item) => item.trim());
  const isSomeone = (item: string): boolean =>
    isName(item, { isCased: true, isExpected: false }) ||
    isCharacterNoun(parseDescription(item).head) ||
    CHINESE_ROLE.test(item) ||
    (HAN.test(item) && item.length <= 3);
  return items.length > 1 && items.every(isSomeone);
}

function withoutTitle(text: string): string {
  return SURNAME.test(text) ? text.replace(CHINESE_TITLE, "") : text.replace(TITLE, "");
}

/** `isExpected` is true inside the brackets of `Role (Name)`, where doubtful text is taken to be a name. */
function isName(text: string, { isCased, isExpected }: { isCased: boolean; isExpected: boolean }): boolean {
  const bare = withoutTitle(text);
  if (HAN.test(text)) {
    // 苏小鱼 is a name, although it ends with the word for fish.
    if (isExpected && bare.length === 3 && SURNAME.test(bare) && !/[子男女]$/.test(bare)) return true;
    if (text.includes("的") || CHINESE_ROLE.test(bare)) return false;
    return (
      isExpected ||
      text.includes("·") ||
      (SURNAME.test(bare) && bare.length <= (/^(?:欧阳|司马|上官|南宫|诸葛|慕容)/.test(bare) ? 4 : 3))
    );
  }
  const words = bare.split(" ");
  const lower = bare.toLowerCase().split(" ");
  if (/'s\b|\d/.test(bare) || !/\p{L}{2}/u.test(bare)) return false;
  const capitalised = isExpected ? words.slice(0, 1) : [words[0], words[words.length - 1]];
  if (isCased && capitalised.some((word) => /^\p{Ll}/u.test(word))) return false;
  const isKnown = (word: string): boolean =>
    isCharacterNoun(word) || isDescribingWord(word) || LINKING_WORDS.has(word) || ARTICLES.has(word);
  // Lu Man is a name, though "man" is a word.
  if (words.length > 1 && !isCharacterNoun(lower[0]) && words.every(looksLikePinyin)) return true;
  if (lower.some((word) => LINKING_WORDS.has(word))) return false;
  if (bare !== text)
    return /^(?:mrs?|ms|miss|dr)\b/i.test(text) || !lower.some((word) => isKnown(word) || /.{3}ing$/.test(word));
  return !isKnown(lower[0]) && !lower.some(isCharacterNoun);
}

/** The words of a description that are neither known nouns nor adjectives, and so may be a name. */
function guessName(text: string): Name | undefined {
  if (HAN.test(text)) return text.length <= 3 ? parseName(text) : undefined;
  const words = text.split(" ");
  if (words.some((word) => LINKING_WORDS.has(word.toLowerCase()))) return undefined;
  const unknown = words.filter((word) => !isCharacterNoun(word.toLowerCase()) && !isDescribingWord(word.toLowerCase()));
  // Accepts "Heiress Mara" and "Amy Cook", but not "Gu Family Butler".
  if (words.length > 2 && !unknown.includes(words[words.length - 1])) return undefined;
  return unknown.length > 0 ? parseName(unknown.join(" ")) : undefined;
}

function parseDescription(text: string): Label {
  const description = text
    .toLowerCase()
    .replace(/^(?:an?|the|another) /, "")
    .replace(NUMBERING, "")
    .replace(/\bprotagonist\b/, "lead");
  const words = tokenize(description);
  const isChinese = HAN.test(description);
  // English puts further description after the noun, and Chinese before 的.
  const end = words.findIndex(
    (word, at) => at > 0 && (LINKING_WORDS.has(word) || (/.{3}ing$/.test(word) && isCharacterNoun(words[at - 1]))),
  );
  const phrase = isChinese ? words.slice(words.lastIndexOf("的") + 1) : words.slice(0, end < 0 ? undefined : end);
  return {
    description,
    stems: words
      .filter((word) => /[\p{L}\p{N}]/u.test(word) && !ARTICLES.has(word) && !LINKING_WORDS.has(word) && word !== "的")
      .map(stem),
    head: isChinese ? phrase.slice(-2).join("") : (phrase.at(-1) ?? ""),
    traits: traitsOf(phrase, words),
    antonyms: findAntonyms(description, words.map(stem)),
    name: undefined,
    possibleName: undefined,
    owner: undefined,
    hasFamilyTitle: false,
    isSeveral: false,
  };
}
