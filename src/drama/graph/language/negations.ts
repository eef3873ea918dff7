import { HAN, stem, tokenize, wordSet } from "./words.js";

export interface Negation {
  /** The stem or Chinese character that is negated. */
  word: string | undefined;
  /** `main` negates the event itself; `clause`, what someone says or wants; `aside`, a detail such as "without a word". */
  scope: "main" | "clause" | "aside";
}

const MAX_NEGATIONS = 8;

const NEGATORS = wordSet("not never cannot neither nobody");
const NEGATIVE_VERBS = new Set(["fail", "refuse", "unable", "decline", "neglect", "unwilling", "forget"].map(stem));
/** A pretended or threatened action does not happen. These count only as asides, since a paraphrase may omit them. */
const UNREAL_VERBS = new Set(["pretend", "threaten"].map(stem));
const WEAK_NEGATORS = wordSet("no without nothing almost nearly");
const NOT_A_NEGATION =
  /\bnot (?:only|just|far|long)\b|\b(?:can't|cannot|can not|couldn't|could not) (?:help(?= but| \w+ing)|stop|wait|resist)\b|\bno (?:sooner|doubt|matter)\b/g;
/** Words that may stand between a negator and the word that it negates. */
const SKIPPED = wordSet(
  "to even yet ever really be been being longer one manage able a an the any his him he it quite seem",
);
const OPENS_CLAUSE = wordSet(
  `that because if when while since although but who which until so , : " “ say says said tell tells told`,
);

const CHINESE_NEGATION =
  /(?:(?<firm>没有?|未|无法|无人|拒绝(?![了他。])|不[能肯愿再曾会敢想])|(?<request>不要|(?<![告分道离特区性级类个])别(?![人的墅过处]))|不|差点儿?|险些|假装)[能去把将被向对给朝在往从他]*/g;
const CHINESE_NOT_A_NEGATION =
  /不得不|不(?:停|断|久|料|禁|由|住|时|慎|小心|安|满|屑|远|少|同|过|仅|但|已|舍|幸|一会|解|悦|稳)|[忍禁止]不住|[不没无]\p{Script=Han}{1,4}地(?![上面板下方])|[淹沉吞埋出隐]没|没入|没想到|没[了有]?办法|未(?:婚|来|知)|(.)不\1/gu;

/** Finds the negations in a lower-case sentence whose characters have been replaced by pronouns. */
export function findNegations(sentence: string): Negation[] {
  const chinese = HAN.test(sentence) ? chineseNegations(sentence) : [];
  return [...englishNegations(sentence), ...chinese].slice(0, MAX_NEGATIONS);
}

/** Whether the negated word is itself negative, as in "does not refuse to". */
export function isDoubleNegative({ word }: Negation): boolean {
  return NEGATIVE_VERBS.has(word ?? "");
}

function englishNegations(sentence: string): Negation[] {
  const tokens = tokenize(sentence.replace(NOT_A_NEGATION, ""));
  // "Unable to stay calm, he leaves" starts with an aside.
  const comma = tokens.indexOf(",");
  const mainStart = comma > 0 && tokens.indexOf("he") === comma + 1 ? comma + 1 : 0;
  const negations: Negation[] = [];
  let scope: Negation["scope"] = "aside";
  for (const [at, token] of tokens.entries()) {
    if (at === mainStart) scope = "main";
    const [previous, next] = [tokens[at - 1] ?? "", tokens[at + 1]];
    const add = (level: Negation["scope"], word = negatedWord(tokens, at)): number =>
      negations.push({ word, scope: level });
    if (token === "not" && next === "to") add(scope === "main" ? "clause" : scope);
    else if (NEGATORS.has(token) || token.endsWith("n't")) add(scope);
    else if (next === "to" && NEGATIVE_VERBS.has(stem(token))) add(scope);
    else if (token === "no" && (next === "longer" || next === "one")) add(scope);
    // "Says nothing" and "pays no heed" negate the verb before them.
    else if ((token === "no" || token === "nothing") && tokens[at - 2] === "he")
      add(at === mainStart + 2 ? "main" : scope, stem(previous));
    else if (WEAK_NEGATORS.has(token) || (next === "to" && UNREAL_VERBS.has(stem(token)))) add("aside");
    if (scope === "main" && OPENS_CLAUSE.has(token)) scope = "clause";
  }
  return negations;
}

/** The stem of the next content word, or of the last word if there is none, as in "it is not his". */
function negatedWord(tokens: readonly string[], at: number): string | undefined {
  let place = at + 1;
  while (SKIPPED.has(tokens[place]) && /\w/.test(tokens[place + 1] ?? "")) place++;
  return /\w/.test(tokens[place] ?? "") ? stem(tokens[place]) : undefined;
}

/** A bare 不 occurs in many idioms, so it is only an aside: it counts if the other sentence has the word that it negates. */
function chineseNegations(sentence: string): Negation[] {
  const text = sentence.replace(CHINESE_NOT_A_NEGATION, "");
  const clauseEnd = text.search(/[,:“"]|说|告诉|声称|表示|认为|发现|$/);
  return [...text.matchAll(CHINESE_NEGATION)].map(({ 0: negation, index, groups }) => {
    const word = text[index + negation.length] ?? "";
    const scope = groups?.firm && index < clauseEnd ? "main" : groups?.firm || groups?.request ? "clause" : "aside";
    return { word: HAN.test(word) ? word : undefined, scope };
  });
}
