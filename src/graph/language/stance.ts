import { memoized } from "../../support/memo.js";
import { HAN, stem, tokenize, wordSet } from "./words.js";

/** What an embedding barely sees in a sentence: whether it is denied, and which way its action goes. */
export interface Stance {
  denials: Denial[];
  /** It may say "not" in other words, as "ignores" does. */
  isNegativeInSense: boolean;
  /** English stems and Chinese characters. */
  words: Set<string>;
  /** For each pair of `OPPOSITES`, a bit if the sentence has that side. */
  sides: [number, number];
}

interface Denial {
  word: string | undefined;
  /** Of what the sentence says happens, and not of what someone says or thinks. */
  isMain: boolean;
}

const DENIES = wordSet("not never cannot neither nobody");
const DENIES_BEFORE_TO = new Set(["fail", "refuse", "unable", "decline", "neglect", "unwilling", "forget"].map(stem));
const DENIES_A_PART = wordSet("no without nothing");
const NOT_A_DENIAL =
  /\bnot only\b|\bnot just\b|\bnot far\b|\bnot long\b|\b(?:can't|cannot|can not|couldn't|could not) (?:help(?= but| \w+ing)|stop|wait|resist)\b|\bno (?:sooner|doubt|matter)\b/g;
const SKIPPED = wordSet(
  "to even yet ever really be been being longer one manage able a an the any his him he quite seem",
);
const OPENS_CLAUSE = wordSet(
  `that because if when while since although but who which until so , : " “ say says said tell tells told`,
);
const NEGATIVE_IN_SENSE = new Set(
  `refuse fail reject decline deny ignore disregard overlook miss avoid dodge stop cease quit remain stay keep still silent
  doubt dislike hate lack lose withhold resist prevent forbid unaware unable unsuccessful vain barely hardly spurn rebuff
  distrust disagree disobey`
    .split(/\s+/)
    .map(stem),
);

const CHINESE_DENIAL = /(?:没有?|未|不|无法|拒绝(?![了他。])|无人)[能肯愿再曾会去敢想把将被向对给朝在往从他]*/g;
const CHINESE_NOT_A_DENIAL =
  /不得不|不(?:停|断|久|料|禁|由|住|时|慎|小心|安|满|屑|远|少|同|过|仅|但|已|耐烦|舍|幸|经意|一会|约而同|知所措|好意思|紧不慢|慌不忙|解|悦|稳)|[忍禁止]不住|迫不及待|毫不|目不转睛|一动不动|一言不发|措手不及|猝不及防|[淹沉吞埋出隐]没|没入|没想到|没[了有]?办法|未(?:婚|来|知)|(.)不\1/g;
const CHINESE_NEGATIVE_IN_SENSE = /拒|否认|无视|忽[视略]|停|避|躲|错过|失败|沉默|保持|仍|落空|一动不动|一言不发/;

/** At most 32. */
const OPPOSITES = [
  "open unlock 打开|推开|开门|睁 / close shut lock 关上|关闭|关门|闭上|合上",
  "enter arrive 走进|进入|到达 / exit leave depart 走出|离开|离去",
  "stand rise 站起|起身 / sit kneel 坐下|跪下",
  "push shove 推 / pull tug 拉",
  "raise lift 举起|抬起 / lower 放下|低下",
  "accept agree approve 接受|同意|答应 / reject refuse decline 拒绝|回绝",
  "admit confess 承认 / deny 否认",
  "win 赢|获胜 / lose 输|落败",
  "buy 买 / sell 卖",
  "hire 雇|录用 / fire dismiss sack 解雇|开除",
  "love 爱上 / hate 恨",
  "laugh smile 笑 / cry weep sob 哭",
  "start begin 开始 / stop finish 停止|结束",
  "appear emerge 出现 / disappear vanish 消失",
  "hide conceal 藏|隐瞒 / reveal expose 揭露|揭穿",
  "catch grab seize capture 抓住|接住 / release drop 放开|松开|释放",
  "save rescue protect 救|保护 / kill attack 杀|攻击",
  "marry 结婚 / divorce 离婚",
  "praise 称赞|表扬 / scold insult 责骂|辱骂",
  "remember 记得|想起 / forget 忘",
  "wake 醒 / asleep 睡着",
  "ascend 上楼 / descend 下楼",
  "approach advance 走近|靠近 / retreat 后退|退后",
  "tie 绑 / untie 解开",
  "succeed 成功 / fail 失败",
].map((pair) =>
  pair.split(" / ").map((side) => {
    const words = side.split(" ");
    return { stems: words.slice(0, -1).map(stem), chinese: new RegExp(words[words.length - 1]) };
  }),
);

const SIDES_OF_STEM = new Map<string, [side: number, bit: number][]>();
for (const [bit, pair] of OPPOSITES.entries())
  for (const [side, { stems }] of pair.entries())
    for (const word of stems) SIDES_OF_STEM.set(word, [...(SIDES_OF_STEM.get(word) ?? []), [side, bit]]);

export const readStance: (sentence: string) => Stance = memoized((sentence) => {
  const lower = sentence.toLowerCase();
  const tokens = tokenize(lower.replace(NOT_A_DENIAL, ""));
  const stems = tokens.map(stem);
  const isChinese = HAN.test(sentence);
  const sides: Stance["sides"] = [0, 0];
  for (const word of stems) for (const [side, bit] of SIDES_OF_STEM.get(word) ?? []) sides[side] |= 1 << bit;
  if (isChinese) {
    for (const [bit, pair] of OPPOSITES.entries())
      for (const side of [0, 1]) if (pair[side].chinese.test(sentence)) sides[side] |= 1 << bit;
  }
  return {
    denials: [...englishDenials(tokens, stems), ...(isChinese ? chineseDenials(sentence) : [])],
    isNegativeInSense:
      stems.some((word) => NEGATIVE_IN_SENSE.has(word)) ||
      /turns? \S* ?down/.test(lower) ||
      CHINESE_NEGATIVE_IN_SENSE.test(sentence),
    words: new Set(stems),
    sides,
  };
});

function englishDenials(tokens: string[], stems: string[]): Denial[] {
  const denials: Denial[] = [];
  let isMain = true;
  for (const [at, token] of tokens.entries()) {
    const next = tokens[at + 1];
    const isWhole =
      DENIES.has(token) ||
      token.endsWith("n't") ||
      (next === "to" && DENIES_BEFORE_TO.has(stems[at])) ||
      (token === "no" && (next === "longer" || next === "one"));
    if (isWhole || DENIES_A_PART.has(token)) {
      const denied = tokens.findIndex((word, place) => place > at && !SKIPPED.has(word));
      denials.push({ word: /\w/.test(tokens[denied] ?? "") ? stems[denied] : undefined, isMain: isMain && isWhole });
    }
    if (OPENS_CLAUSE.has(token)) isMain = false;
  }
  return denials;
}

function chineseDenials(sentence: string): Denial[] {
  const text = sentence.replace(CHINESE_NOT_A_DENIAL, "");
  const clauseEnd = text.search(/[,:“"]|说|告诉|声称|表示|认为|发现|$/);
  return [...text.matchAll(CHINESE_DENIAL)].map(({ 0: denial, index }) => {
    const word = text[index + denial.length] ?? "";
    return { word: HAN.test(word) ? word : undefined, isMain: index < clauseEnd };
  });
}

/** Whether one sentence denies what the other says, or says that its opposite happens. */
export function conflictOf(a: Stance, b: Stance): "negated" | "opposite" | undefined {
  const only = ({ sides }: Stance, side: number): number => sides[side] & ~sides[1 - side];
  const isOpposite = ((only(a, 0) & only(b, 1)) | (only(a, 1) & only(b, 0))) !== 0;
  if (a.denials.length === b.denials.length) return isOpposite ? "opposite" : undefined;
  const [more, fewer] = a.denials.length > b.denials.length ? [a, b] : [b, a];
  const extra = more.denials.filter(({ word }) => !fewer.denials.some((other) => other.word === word));
  // "Does not refuse to sign" is "signs".
  if (extra.length === 2 && DENIES_BEFORE_TO.has(extra[0].word ?? "")) return undefined;
  if (extra.some(({ word }) => word !== undefined && fewer.words.has(word))) {
    return fewer.isNegativeInSense && !more.isNegativeInSense && !extra.some(({ isMain }) => isMain)
      ? undefined
      : "negated";
  }
  const deniesMain = extra.some(({ isMain }) => isMain) && !fewer.denials.some(({ isMain }) => isMain);
  return deniesMain && !isOpposite && !fewer.isNegativeInSense ? "negated" : undefined;
}
