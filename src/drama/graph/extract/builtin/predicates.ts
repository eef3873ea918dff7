import { wordSet } from "../../language/words.js";
import type { Token } from "./tokens.js";
import { isAdverb } from "./verb-evidence.js";
import { AUXILIARIES, BE, BODY_PARTS, hasNoun, PARTICLES } from "./vocabulary.js";

export interface Predicate {
  /** The main verb: "leading" in "is not seen leading". */
  verb: Token;
  /** A modal verb, such as "can" or "will". */
  modal: string | undefined;
  isNegated: boolean;
  isPassive: boolean;
  /** What follows the verb. */
  rest: Token[];
}

const INTRODUCING_VERBS = wordSet(
  "begin start continue proceed manage reach turn lower raise lift tilt bend lean stoop extend stretch use",
);

/** Parses a verb with its auxiliaries. `followsPassive` marks a verb like "dragged" in "is seized and dragged away". */
export function readPredicate(
  tokens: readonly Token[],
  startsNegated: boolean,
  isTensed: boolean,
  followsPassive: boolean,
): Predicate {
  let [at, isNegated] = [0, startsNegated];
  let isPassive = tokens[0].form === "past" && (!isTensed || (followsPassive && tokens[1]?.tag !== "DET"));
  let modal: string | undefined;
  for (;;) {
    let nextAt = at + 1;
    while (tokens[nextAt] && (isAdverb(tokens[nextAt]) || /^(?:no|longer)$/.test(tokens[nextAt].word))) nextAt++;
    const [auxiliary, next] = [tokens[at], tokens[nextAt]];
    if (!next || !isAuxiliaryOf(auxiliary, next, isPassive)) break;
    isNegated ||= tokens.slice(at, nextAt).some(({ word }) => /^(?:not|never|no)$/.test(word));
    if (/^(?:can|could|will|would|may|might|must|should)$/.test(auxiliary.word)) modal = auxiliary.word;
    isPassive = next.form !== "ing" && (BE.has(auxiliary.word) || auxiliary.lemma === "get");
    at = nextAt;
  }
  const isSeen = isPassive && /^(?:seen|shown)$/.test(tokens[at].word);
  if (modal === "can" && (isSeen || !isNegated)) modal = undefined;
  tokens[at].tag = "VERB";
  if (!isPassive) at = findMainVerb(tokens, at);
  // In "has his hand caught by Mara", he is the one caught.
  const participleAt =
    tokens[at].lemma === "have" ? tokens.findIndex(({ form }, place) => place > at + 1 && form === "past") : -1;
  if (participleAt > 0 && tokens.some(({ word }, place) => place > participleAt && word === "by"))
    [at, isPassive] = [participleAt, true];
  return { verb: tokens[at], modal, isNegated, isPassive, rest: tokens.slice(at + 1) };
}

/** Skips a verb that only introduces another, and so finds "take" in "reaches out to take" or "eating" in "starts eating". */
function findMainVerb(tokens: readonly Token[], at: number): number {
  const { lemma } = tokens[at];
  if (/^(?:begin|start|continue|keep)$/.test(lemma) && tokens[at + 1]?.form === "ing") return at + 1;
  if (!INTRODUCING_VERBS.has(lemma)) return at;
  const to = tokens.findIndex(({ word }, place) => place > at && word === "to");
  const isGestureWord = ({ word, tag }: Token): boolean =>
    PARTICLES.has(word) || hasNoun(BODY_PARTS, word) || /^(?:DET|ADJ|ADV)$/.test(tag) || word === "with";
  const isGesture = tokens.slice(at + 1, to).every(isGestureWord);
  return to > 0 && isGesture && tokens[to + 1]?.form === "base" ? to + 1 : at;
}

function isAuxiliaryOf(auxiliary: Token, next: Token, isPassive: boolean): boolean {
  const isParticiple =
    next.form === "past" || /^(?:been|being|put|hit|cut|set|shut|hurt|split|spread|fed|run|come)$/.test(next.word);
  if (BE.has(auxiliary.word))
    return isParticiple || next.form === "ing" || (/^[a-z]{3,}(?:ing|ed)$/.test(next.word) && next.tag === "VERB");
  if (auxiliary.lemma === "have") return isParticiple;
  if (auxiliary.lemma === "get") return isParticiple && next.tag === "VERB";
  if (/^(?:seen|shown|pictured|depicted)$/.test(auxiliary.word)) return isPassive && next.form === "ing";
  return (
    AUXILIARIES.has(auxiliary.word) &&
    (next.form === "base" || next.word === "be" || (next.tags.size === 0 && next.tag === "NOUN"))
  );
}

/** Puts the verb in the simple present, so that tense never makes two captions differ. */
export function conjugate({ verb, modal, isNegated }: Predicate, isMany: boolean, isPassive: boolean): string {
  const not = isNegated ? " not" : "";
  const isBe = BE.has(verb.word);
  const lemma = isBe ? "be" : verb.lemma;
  if (modal) return `${modal}${not} ${isPassive ? `be ${verb.word}` : lemma}`;
  if (isPassive || isBe || (!verb.form && /(?:ing|ed)$/.test(lemma)))
    return `${isMany ? "are" : "is"}${not}${isBe ? "" : ` ${verb.word}`}`;
  if (isNegated) return `${isMany ? "do" : "does"} not ${lemma}`;
  if (isMany) return lemma;
  if (verb.form === "s" || (!verb.form && lemma.endsWith("s"))) return verb.word;
  if (lemma === "have") return "has";
  return /[^aeiou]y$/.test(lemma)
    ? `${lemma.slice(0, -1)}ies`
    : `${lemma}${/(?:[sxz]|[cs]h|[^o]o)$/.test(lemma) ? "es" : "s"}`;
}
