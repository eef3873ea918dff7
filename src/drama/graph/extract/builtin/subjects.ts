import type { Verb } from "./find-verb.js";
import { isPerson, phraseAt } from "./phrases.js";
import type { Segment } from "./segments.js";
import type { Token } from "./tokens.js";
import { isAdverb } from "./verb-evidence.js";
import { BODY_PARTS, CLOTHES, hasNoun, PARTICLES } from "./vocabulary.js";

/** False for "in a tool shed" and "arms folded", which have a possible verb but are not clauses. */
export function isClause({ tokens }: Segment, { at }: Verb): boolean {
  const beforeVerb = tokens.slice(0, at);
  const isPose = at > 0 && at <= 2 && beforeVerb[0].tag !== "DET" && hasNoun(BODY_PARTS, beforeVerb[at - 1].word);
  return subjectStart(beforeVerb) >= 0 && !(isPose && /^(?:ing|past)$/.test(tokens[at].form ?? ""));
}

/** Picks the subjects from the phrases around "and". In "a man in a hat and coat walks", the coat is not one. */
export function joinSubjects(beforeAnd: Token[][], afterAnd: Token[], verb: Token): Token[][] {
  const head = phraseAt(afterAnd, 0)?.head;
  if (beforeAnd.length === 0 || !head) return [afterAnd];
  if (hasNoun(CLOTHES, head.word)) return beforeAnd;
  // Only a verb that is not singular can have both as its subjects.
  if (verb.form !== "s" && verb.word !== "was") return [...beforeAnd, afterAnd];
  return isPerson(head) || afterAnd[0].word === "the" ? [afterAnd] : beforeAnd;
}

export function trimAdverbs(tokens: Token[]): Token[] {
  const isKept = (token: Token): boolean => !isAdverb(token) || token.appositive !== undefined;
  if (tokens.length === 1 && tokens[0].word === "both") return tokens;
  const kept = tokens.slice(Math.max(0, tokens.findIndex(isKept)));
  const last = kept.findLastIndex((token) => isKept(token) || (PARTICLES.has(token.word) && kept.some(isKept)));
  return kept.slice(0, last + 1);
}

/** Where the subject starts, as after "in the office" in "in the office a man waits". -1 if that phrase takes every word. */
export function subjectStart(beforeVerb: readonly Token[]): number {
  const first = beforeVerb.findIndex((token) => !isAdverb(token));
  if (beforeVerb[0]?.word === "that" && beforeVerb[1]?.tag !== "VERB" && beforeVerb.length > 1) return 1;
  if (beforeVerb[first]?.tag !== "ADP") return 0;
  const end = phraseAt(beforeVerb, first + 1)?.end ?? first + 1;
  const start = beforeVerb.findIndex(
    ({ tag }, at) => at >= end && /^(?:DET|PRON|PROPN|NUM)$/.test(tag) && beforeVerb[at - 1].tag !== "ADP",
  );
  if (beforeVerb[first + 1]?.word === "which") return first + 2;
  return start < 0 && first < beforeVerb.length - 1 ? -1 : Math.max(start, 0) || beforeVerb.length;
}
