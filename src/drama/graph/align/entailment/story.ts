import { CONNECTIVES, splitClauses } from "../../language/clauses.js";
import { splitCaption, withoutMarkup } from "../../language/sentences.js";
import { estimateWords } from "../../language/words.js";
import { type Character, castOfCaption } from "./cast.js";

/** A caption or a graph, in the one form in which both are scored. */
export interface Story {
  isGraph: boolean;
  /** A caption's sentences, or a graph's events, in the order in which they are told. */
  sentences: Sentence[];
  claims: Claim[];
  cast: Character[];
  /** Whether the story puts one claim before another. It may leave two in neither order. */
  precedes(earlier: number, later: number): boolean;
  /** How far it departs from having them in that order, from 0 to 1. */
  disorder(earlier: number, later: number): number;
}

/** `written` is what the author wrote, and is what results quote. `text` is what the models read. */
export interface Sentence {
  written: string;
  text: string;
  /** The id of its event node. */
  event: string | null;
  /** The event's edges give it other doers than its sentence does. */
  hasWrongEdges?: boolean;
}

/** One clause, or a few short ones. It is the unit that is checked. */
export interface Claim {
  written: string;
  text: string;
  /** Its index in `Story.sentences`. */
  sentence: number;
}

/** Each claim costs one run of the classifier, so short clauses are joined to keep to this many claims in 120 words. */
const CLAIMS_PER_120_WORDS = 13;
/** A clause this short, such as "and nods", says too little to be checked alone. */
const TINY_WORDS = 2;
const MAX_JOINED_WORDS = 40;
/** "He leaves after she cries" tells the later event first, so claims this near in one sentence are in neither order. */
const UNORDERED_CLAIMS = 2;

export function storyOfCaption(caption: string): Story {
  const sentences = splitCaption(caption).map((passage) => ({ ...passage, event: null }));
  const claims = claimsOf(sentences, () => true);
  const precedes = (earlier: number, later: number): boolean =>
    later - earlier > (claims[earlier].sentence === claims[later].sentence ? UNORDERED_CLAIMS : 0);
  const cast = castOfCaption(sentences.map(({ text }) => text));
  return {
    isGraph: false,
    sentences,
    claims,
    cast,
    precedes,
    disorder: (earlier, later) => Number(precedes(later, earlier)),
  };
}

/** A graph leaves out details by design, so a caption's claim that it does not support may well be true. */
export function mayLackDetails(reference: Story, candidate: Story): boolean {
  return reference.isGraph && !candidate.isGraph;
}

export function fullText({ sentences }: Story): string {
  return sentences.map(({ text }) => text).join(" ");
}

/** Cuts the sentences that `isDivisible` selects into their clauses. Any other is one claim. */
export function claimsOf(sentences: Sentence[], isDivisible: (sentence: number) => boolean): Claim[] {
  let clauses = sentences.flatMap(({ written }, sentence) =>
    (isDivisible(sentence) ? splitClauses(written) : [{ start: 0, end: written.length }]).map((clause) => ({
      ...clause,
      sentence,
      words: estimateWords(written.slice(clause.start, clause.end)),
    })),
  );
  const words = clauses.reduce((total, clause) => total + clause.words, 0);
  const most = Math.ceil(CLAIMS_PER_120_WORDS * Math.max(1, words / 120));
  // Each pass allows a longer result, so the shortest neighbours are joined first.
  for (let limit = 6; limit === 6 || (clauses.length > most && limit <= MAX_JOINED_WORDS); limit++) {
    let excess = clauses.length - most;
    const joined: typeof clauses = [];
    for (const clause of clauses.toReversed()) {
      const last = joined.at(-1);
      const fits = (later: typeof clause): boolean => {
        if (Math.min(later.words, clause.words) <= TINY_WORDS) return later.words + clause.words <= MAX_JOINED_WORDS;
        return excess > 0 && later.words + clause.words <= limit;
      };
      if (last?.sentence === clause.sentence && fits(last)) {
        excess--;
        last.start = clause.start;
        last.words += clause.words;
      } else joined.push({ ...clause });
    }
    clauses = joined.reverse();
  }
  return clauses.map(({ start, end, sentence }) => {
    if (end - start === sentences[sentence].written.length) return { ...sentences[sentence], sentence };
    const written = sentences[sentence].written.slice(start, end);
    const words = withoutMarkup(written).split(" ");
    while (words.length > 1 && CONNECTIVES.has(words[0].toLowerCase())) words.shift();
    return { written, text: words.join(" "), sentence };
  });
}
