import { HAN, stem, tokenize, wordSet } from "./words.js";

export interface Denial {
  /** The stem or character that is denied. */
  word: string | undefined;
  /** `main` denies what happens; `clause`, what someone says or wants; `aside`, a detail such as "without a word". */
  scope: "main" | "clause" | "aside";
}

const MOST_DENIALS = 8;

const DENIES = wordSet("not never cannot neither nobody");
const DENIES_BEFORE_TO = new Set(["fail", "refuse", "unable", "decline", "neglect", "unwilling", "forget"].map(stem));
/** What is only pretended or threatened does not happen, but a reworded sentence may well leave these out. */
const UNREAL_BEFORE_TO = new Set(["pretend", "threaten"].map(stem));
const ASIDES = wordSet("no without nothing almost nearly");
const NOT_A_DENIAL =
  /\bnot (?:only|just|far|long)\b|\b(?:can't|cannot|can not|couldn't|could not) (?:help(?= but| \w+ing)|stop|wait|resist)\b|\bno (?:sooner|doubt|matter)\b/g;
const SKIPPED = wordSet(
  "to even yet ever really be been being longer one manage able a an the any his him he it quite seem",
);
const OPENS_CLAUSE = wordSet(
  `that because if when while since although but who which until so , : " “ say says said tell tells told`,
);

const CHINESE_DENIAL =
  /(?:(?<firm>没有?|未|无法|无人|拒绝(?![了他。])|不[能肯愿再曾会敢想])|(?<request>不要|(?<![告分道离特区性级类个])别(?![人的墅过处]))|不|差点儿?|险些|假装)[能去把将被向对给朝在往从他]*/g;
const CHINESE_NOT_A_DENIAL =
  /不得不|不(?:停|断|久|料|禁|由|住|时|慎|小心|安|满|屑|远|少|同|过|仅|但|已|舍|幸|一会|解|悦|稳)|[忍禁止]不住|[不没无]\p{Script=Han}{1,4}地(?![上面板下方])|[淹沉吞埋出隐]没|没入|没想到|没[了有]?办法|未(?:婚|来|知)|(.)不\1/gu;

/** Of a lower-case sentence whose cast is masked. */
export function denialsOf(sentence: string): Denial[] {
  return [...englishDenials(sentence), ...(HAN.test(sentence) ? chineseDenials(sentence) : [])].slice(0, MOST_DENIALS);
}

/** Whether a denial is itself of a way to deny, as in "does not refuse to". */
export function deniesARefusal({ word }: Denial): boolean {
  return DENIES_BEFORE_TO.has(word ?? "");
}

function englishDenials(sentence: string): Denial[] {
  const tokens = tokenize(sentence.replace(NOT_A_DENIAL, ""));
  // "Unable to stay calm, he leaves" starts with an aside.
  const comma = tokens.indexOf(",");
  const mainStart = comma > 0 && tokens.indexOf("he") === comma + 1 ? comma + 1 : 0;
  const denials: Denial[] = [];
  let scope: Denial["scope"] = "aside";
  for (const [at, token] of tokens.entries()) {
    if (at === mainStart) scope = "main";
    const [previous, next] = [tokens[at - 1] ?? "", tokens[at + 1]];
    const deny = (level: Denial["scope"], word = deniedAfter(tokens, at)): number =>
      denials.push({ word, scope: level });
    if (token === "not" && next === "to") deny(scope === "main" ? "clause" : scope);
    else if (DENIES.has(token) || token.endsWith("n't")) deny(scope);
    else if (next === "to" && DENIES_BEFORE_TO.has(stem(token))) deny(scope);
    else if (token === "no" && (next === "longer" || next === "one")) deny(scope);
    // "Says nothing" and "pays no heed" deny their verb.
    else if ((token === "no" || token === "nothing") && tokens[at - 2] === "he")
      deny(at === mainStart + 2 ? "main" : scope, stem(previous));
    else if (ASIDES.has(token) || (next === "to" && UNREAL_BEFORE_TO.has(stem(token)))) deny("aside");
    if (scope === "main" && OPENS_CLAUSE.has(token)) scope = "clause";
  }
  return denials;
}

/** The next word that says something or, as in "it is not his", the last. */
function deniedAfter(tokens: readonly string[], at: number): string | undefined {
  let place = at + 1;
  while (SKIPPED.has(tokens[place]) && /\w/.test(tokens[place + 1] ?? "")) place++;
  return /\w/.test(tokens[place] ?? "") ? stem(tokens[place]) : undefined;
}

/** A bare 不 is part of too many idioms to be trusted, unless the other sentence has the very word that it denies. */
function chineseDenials(sentence: string): Denial[] {
  const text = sentence.replace(CHINESE_NOT_A_DENIAL, "");
  const clauseEnd = text.search(/[,:“"]|说|告诉|声称|表示|认为|发现|$/);
  return [...text.matchAll(CHINESE_DENIAL)].map(({ 0: denial, index, groups }) => {
    const word = text[index + denial.length] ?? "";
    const scope = groups?.firm && index < clauseEnd ? "main" : groups?.firm || groups?.request ? "clause" : "aside";
    return { word: HAN.test(word) ? word : undefined, scope };
  });
}
