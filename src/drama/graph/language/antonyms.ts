import { HAN, stem } from "./words.js";

/** Each antonym pair, such as open / close, has two sides. Bit i of each mask says that a text uses that side of pair i. */
export type AntonymBits = readonly [number, number];

/** Each side has English words, then one Chinese pattern. There can be at most 32 pairs, one for each bit. */
const ANTONYM_PAIRS = [
  "open unlock 打开|推开|开门|睁 / close shut lock 关上|关闭|关门|闭上|合上",
  "enter arrive 走进|进入|到达 / exit leave depart 走出|离开|离去",
  "stand rise 站起|起身 / sit kneel 坐下|跪下",
  "push shove 推 / pull tug 拉",
  "raise lift 举起|抬起 / lower 放下|低下",
  "accept agree approve 接受|同意|答应 / reject refuse decline 拒绝|回绝",
  "admit confess 承认 / deny 否认",
  "win 赢|获胜 / lose 输|落败",
  "buy 买 / sell 卖",
  "hire (?<!解)雇|录用 / fire dismiss sack 解雇|开除",
  "love 爱上 / hate 恨",
  "laugh smile 笑 / cry weep sob 哭",
  "start begin 开始 / stop finish 停止|结束",
  "appear emerge 出现 / disappear vanish 消失",
  "hide conceal 藏|隐瞒 / reveal expose 揭露|揭穿",
  "catch grab seize capture 抓住|接住 / release drop 放开|松开|释放",
  "save rescue protect 救|保护 / kill attack 杀|攻击",
  "marry marriage wedding 结婚 / divorce 离婚",
  "praise 称赞|表扬 / scold insult 责骂|辱骂",
  "remember 记得|想起 / forget 忘",
  "wake 醒 / asleep 睡着",
  "ascend 上楼 / descend 下楼",
  "approach advance 走近|靠近 / retreat 后退|退后",
  "tie 绑 / untie 解开",
  "succeed 成功 / fail 失败",
  "stay 留下 / leave 离开",
  "left [向往朝]左 / right [向往朝]右",
].map((pair) =>
  pair.split(" / ").map((side) => {
    const words = side.split(" ");
    return { stems: words.slice(0, -1).map(stem), chinese: new RegExp(words[words.length - 1]) };
  }),
);

const SIDES_OF_STEM = new Map<string, [side: number, bit: number][]>();
for (const [bit, pair] of ANTONYM_PAIRS.entries())
  for (const [side, { stems }] of pair.entries())
    for (const word of stems) SIDES_OF_STEM.set(word, [...(SIDES_OF_STEM.get(word) ?? []), [side, bit]]);

const MOVEMENT = /\b(?:walk|run|go|get|step|come|rush|climb)(?:e?s)? (into|inside|out|outside)\b/;
const VERB_FOR_DIRECTION: Record<string, string> = { into: "enter", inside: "enter", out: "exit", outside: "exit" };

export function findAntonyms(text: string, stems: Iterable<string>): AntonymBits {
  const sides: [number, number] = [0, 0];
  const direction = MOVEMENT.exec(text)?.[1];
  for (const word of direction ? [...stems, stem(VERB_FOR_DIRECTION[direction])] : stems)
    for (const [side, bit] of SIDES_OF_STEM.get(word) ?? []) sides[side] |= 1 << bit;
  if (HAN.test(text)) {
    for (const [bit, pair] of ANTONYM_PAIRS.entries())
      for (const side of [0, 1]) if (pair[side].chinese.test(text)) sides[side] |= 1 << bit;
  }
  return sides;
}

export function areOpposite(a: AntonymBits, b: AntonymBits): boolean {
  return ((a[0] & ~a[1] & b[1] & ~b[0]) | (a[1] & ~a[0] & b[0] & ~b[1])) !== 0;
}

/** Whether both texts use the same side of some pair, as "fires" and "dismisses" do. */
export function shareSide(a: AntonymBits, b: AntonymBits): boolean {
  return ((a[0] & b[0]) | (a[1] & b[1])) !== 0;
}
