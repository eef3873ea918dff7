import type { Token } from "./tokens.js";
import { isAdverb } from "./verb-evidence.js";
import { BE, BODY_PARTS, FINITE_HELPERS, hasNoun, PARTICLES } from "./vocabulary.js";

export interface Predicate {
  /** The verb that carries the meaning: "leading" in "is not seen leading". */
  verb: Token;
  /** As "can" or "will". */
  modal: string | undefined;
  isDenied: boolean;
  isPassive: boolean;
  /** What follows the verb. */
  rest: Token[];
}

/** Reads a verb with its helpers. `followsPassive` is for the "dragged" of "is seized and dragged away". */
export function readPredicate(
  tokens: readonly Token[],
  denied: boolean,
  isTensed: boolean,
  followsPassive: boolean,
): Predicate {
  let [at, isDenied] = [0, denied];
  let isPassive = tokens[0].form === "past" && (!isTensed || (followsPassive && tokens[1]?.tag !== "DET"));
  let modal: string | undefined;
  for (;;) {
    let nextAt = at + 1;
    while (tokens[nextAt] && (isAdverb(tokens[nextAt]) || /^(?:no|longer)$/.test(tokens[nextAt].word))) nextAt++;
    const [helper, next] = [tokens[at], tokens[nextAt]];
    if (!next || !helps(helper, next, isPassive)) break;
    isDenied ||= tokens.slice(at, nextAt).some(({ word }) => /^(?:not|never|no)$/.test(word));
    if (/^(?:can|could|will|would|may|might|must|should)$/.test(helper.word)) modal = helper.word;
    isPassive = next.form !== "ing" && (BE.has(helper.word) || helper.lemma === "get");
    at = nextAt;
  }
  const isSeen = isPassive && /^(?:seen|shown)$/.test(tokens[at].word);
  if (isSeen && modal === "can") modal = undefined;
  tokens[at].tag = "VERB";
  if (!isPassive) at = pointOf(tokens, at);
  // In "has his hand caught by Mara", he is the one caught.
  const done =
    tokens[at].lemma === "have" ? tokens.findIndex(({ form }, place) => place > at + 1 && form === "past") : -1;
  if (done > 0 && tokens.some(({ word }, place) => place > done && word === "by")) [at, isPassive] = [done, true];
  return {
    verb: tokens[at],
    modal: modal === "can" && !isDenied ? undefined : modal,
    isDenied,
    isPassive,
    rest: tokens.slice(at + 1),
  };
}

/** The verb that another only leads up to: "take" in "reaches out to take", and "eating" in "starts eating". */
function pointOf(tokens: readonly Token[], at: number): number {
  const { lemma } = tokens[at];
  if (/^(?:begin|start|continue|keep)$/.test(lemma) && tokens[at + 1]?.form === "ing") return at + 1;
  if (
    !/^(?:begin|start|continue|proceed|manage|reach|turn|lower|raise|lift|tilt|bend|lean|stoop|extend|stretch|use)$/.test(
      lemma,
    )
  )
    return at;
  const to = tokens.findIndex(({ word }, place) => place > at && word === "to");
  const isGesture = tokens
    .slice(at + 1, to)
    .every(
      ({ word, tag }) =>
        PARTICLES.has(word) || hasNoun(BODY_PARTS, word) || /^(?:DET|ADJ|ADV)$/.test(tag) || word === "with",
    );
  return to > 0 && isGesture && tokens[to + 1]?.form === "base" ? to + 1 : at;
}

function helps(helper: Token, next: Token, isPassive: boolean): boolean {
  const isParticiple =
    next.form === "past" || /^(?:been|being|put|hit|cut|set|shut|hurt|split|spread|fed|run|come)$/.test(next.word);
  if (BE.has(helper.word))
    return isParticiple || next.form === "ing" || (/^[a-z]{3,}(?:ing|ed)$/.test(next.word) && next.tag === "VERB");
  if (helper.lemma === "have") return isParticiple;
  if (helper.lemma === "get") return isParticiple && next.tag === "VERB";
  if (/^(?:seen|shown|pictured|depicted)$/.test(helper.word)) return isPassive && next.form === "ing";
  return (
    FINITE_HELPERS.has(helper.word) &&
    (next.form === "base" || next.word === "be" || (next.tags.size === 0 && next.tag === "NOUN"))
  );
}

/** The verb in the simple present, so that tense never sets two tellings apart. */
export function conjugate({ verb, modal, isDenied }: Predicate, isMany: boolean, isPassive: boolean): string {
  const not = isDenied ? " not" : "";
  const isBe = BE.has(verb.word);
  const lemma = isBe ? "be" : verb.lemma;
  if (modal) return `${modal}${not} ${isPassive ? `be ${verb.word}` : lemma}`;
  if (isPassive || isBe || (!verb.form && /(?:ing|ed)$/.test(lemma)))
    return `${isMany ? "are" : "is"}${not}${isBe ? "" : ` ${verb.word}`}`;
  if (isDenied) return `${isMany ? "do" : "does"} not ${lemma}`;
  if (isMany) return lemma;
  if (verb.form === "s" || (!verb.form && lemma.endsWith("s"))) return verb.word;
  if (lemma === "have") return "has";
  return /[^aeiou]y$/.test(lemma)
    ? `${lemma.slice(0, -1)}ies`
    : `${lemma}${/(?:[sxz]|[cs]h|[^o]o)$/.test(lemma) ? "es" : "s"}`;
}
