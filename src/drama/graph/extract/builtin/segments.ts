import { wordSet } from "../../language/words.js";
import { isPerson, phraseAt } from "./phrases.js";
import { isNoun, type Token } from "./tokens.js";
import { AUXILIARIES, PARTICLES, REPORTING_VERBS } from "./vocabulary.js";

/** A span of a sentence between commas or conjunctions. It holds at most one clause. */
export interface Segment {
  /** The commas and conjunctions before it. */
  connectors: Token[];
  tokens: Token[];
}

export const SUBORDINATORS: Set<string> = wordSet(
  "as while whilst when after before until because although though once where whereupon upon",
);
export const RELATIVES: Set<string> = wordSet("who which that");
const CONNECTORS = new Set([...SUBORDINATORS, ...wordSet(", ; and but or nor then so yet who which")]);
/** Limits the work on one segment in text that has no punctuation. */
const MAX_TOKENS = 50;

export const hasConnector = ({ connectors }: Segment, words: Set<string> | string): boolean =>
  connectors.some(({ word }) => (typeof words === "string" ? word === words : words.has(word)));

export function splitSegments(sentence: readonly Token[]): Segment[] {
  let current: Segment = { connectors: [], tokens: [] };
  const segments = [current];
  const open = (): void => {
    if (current.tokens.length === 0) return;
    current = { connectors: [], tokens: [] };
    segments.push(current);
  };
  for (const [at, token] of sentence.entries()) {
    if (isConnector(sentence, at)) {
      open();
      if (current.connectors.length < 4) current.connectors.push(token);
      continue;
    }
    if (current.tokens.length >= MAX_TOKENS || startsRunOn(current, sentence, at)) open();
    current.tokens.push(token);
  }
  return segments.filter(({ tokens }) => tokens.length > 0);
}

function isConnector(sentence: readonly Token[], at: number): boolean {
  const [before, { word, tag }, after] = [sentence[at - 1], sentence[at], sentence[at + 1]];
  if (word === "that")
    return (
      isNoun(before) && !isPerson(before) && (after?.form === "s" || after?.tag === "VERB" || after?.tag === "AUX")
    );
  if (word === "with") {
    // "With a donkey following her" is an event of its own.
    const phrase = phraseAt(sentence, at + 1);
    return (
      phrase !== undefined && (isPerson(phrase.head) || before?.word === ",") && sentence[phrase.end]?.form === "ing"
    );
  }
  if (!CONNECTORS.has(word) || tag === "PROPN") return false;
  if (word === "once" || word === "so") return after?.tag !== "ADV" && after?.tag !== "ADJ";
  if (word === "while" && before?.tag === "DET") return false;
  if (word === "which" && before?.tag === "ADP" && before.word !== "after") return false;
  if (word === "as" && /^(?:dressed|disguised|such|same|far|serves|works)$/.test(before?.word ?? "")) return false;
  if ((word === "after" || word === "before") && before && before.tag !== "PUNCT") {
    // In "chases after the boy" it is a preposition.
    const phrase = phraseAt(sentence, at + 1);
    if (phrase && phrase.head.form !== "s" && /^(?:PUNCT)?$/.test(sentence[phrase.end]?.tag ?? "")) return false;
  }
  if (word === "upon") return after?.form === "ing";
  if (word === "as" && /^(?:well|if|though)$/.test(after?.word ?? "")) return false;
  if (word !== "and" && word !== ",") return true;
  const joinsAdjectives = before?.tag === "ADJ" && after?.tag === "ADJ" && isNoun(sentence[at + 2]);
  return !joinsAdjectives && !(PARTICLES.has(before?.word) && /^(?:forth|down|out)$/.test(after?.word ?? ""));
}

/** Whether a new clause starts here without a comma or a conjunction, as in a run-on sentence. */
function startsRunOn(segment: Segment, sentence: readonly Token[], at: number): boolean {
  const { tokens } = segment;
  const [before, token] = [tokens.at(-1), sentence[at]];
  if (!before) return false;
  // In "the man who holds the baby smiles", the main clause resumes at "smiles".
  if (hasConnector(segment, RELATIVES) && !hasConnector(segment, ","))
    return (
      tokens.length > 1 &&
      (PARTICLES.has(before.word) || !/^(?:DET|ADP|AUX|PART)$/.test(before.tag)) &&
      tokens.some(({ form }) => form) &&
      isSureVerb(sentence, at)
    );
  const isPronoun = /^(?:he|she|they)$/.test(token.word);
  if (!isPronoun && !/^(?:the|an?|another)$/.test(token.word) && (token.tag !== "PROPN" || isPerson(before)))
    return false;
  if (!isPronoun && before.tag === "ADP" && !PARTICLES.has(before.word) && !/^(?:in|on)$/.test(before.word))
    return false;
  const phrase = phraseAt(sentence, at);
  const last = isPronoun ? at : sentence.slice(at, phrase?.end ?? at).findIndex(isPerson) + at;
  if (last < at) return false;
  const verbAt = sentence[last].tag === "PROPN" && phrase && !isPronoun ? phrase.end : last + 1;
  // "The box he has opened" is one noun phrase, since nothing follows its verb.
  const next = sentence[verbAt + (sentence[verbAt]?.tag === "AUX" ? 2 : 1)];
  const endsAfterVerb = !next || next.tag === "PUNCT" || (next.form === "ing" && !sentence[verbAt + 2]);
  if (isNoun(before) && !isPerson(before) && isPronoun && endsAfterVerb) return false;
  if (!isPronoun && !isSureVerb(sentence, verbAt)) return false;
  const isVerb = (other: Token, place: number): boolean =>
    AUXILIARIES.has(other.word) ||
    (other.form === "s" &&
      (other.tag === "VERB" || place === 0 || tokens[place - 1].tag === "PRON" || isPerson(tokens[place - 1]))) ||
    (isPronoun && other.tag === "VERB");
  const isEmbedding = ({ lemma, word }: Token): boolean =>
    REPORTING_VERBS.has(lemma) || /^(?:that|if|whether|what|how|why)$/.test(word);
  return tokens.some(isVerb) && !tokens.some(isEmbedding);
}

function isSureVerb(sentence: readonly Token[], at: number): boolean {
  const [token, next] = [sentence[at], sentence[at + 1]];
  if (!token) return false;
  if (/^(?:is|are|was|were|does)$/.test(token.word)) return true;
  if (token.form === "past") return /^(?:his|her|the|an?)$/.test(next?.word ?? "");
  const isAfterSomeone = isPerson(sentence[at - 1]) && next?.tag === "ADP" && /^(?:at|into|towards?)$/.test(next.word);
  const hasComplement = /^(?:DET|PRON|PROPN)$/.test(next?.tag ?? "") || PARTICLES.has(next?.word);
  return token.form === "s" && (token.tag === "VERB" || isAfterSomeone || hasComplement);
}
