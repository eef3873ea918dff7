import model from "wink-eng-lite-web-model";
import winkNLP, { type WinkMethods } from "wink-nlp";
import { memoized } from "../../../support/memo.js";

/** A lower-case word's dictionary entry, which does not depend on its context. */
export interface LexiconEntry {
  /** Universal POS tags. Empty for a name, a foreign word or nonsense. */
  tags: ReadonlySet<string>;
  /** Its inflection as a verb. Undefined if it cannot be a verb. */
  form: "base" | "s" | "ing" | "past" | undefined;
  /** Its base form as a verb. */
  lemma: string;
}

/** The internals of wink-nlp's model that list all the possible tags of a word, which its API does not expose. */
interface Core {
  lexicon: Uint32Array;
  packing: { size: number; layout: Record<string, [slot: number, mask: number, shift: number]> };
  features: { lexeme: { hash: Record<string, number | undefined> }; posClusters: { list: Set<number>[] } };
  pos: { list: string[] };
}

type Lemmatize = (word: string, tag: string, lexicon: { hasSamePOS: (word: string) => boolean }) => string;

/** A stand-in for every personal name during tagging, so that it is the only new word that wink-nlp ever sees. */
export const ANY_NAME = "Mara";
const NEVER_REPLACED = new Set([ANY_NAME, "'s", ",", ";"]);
const NO_TAGS: ReadonlySet<string> = new Set();
let loaded: { nlp: WinkMethods; core: Core } | undefined;

function wink(): { nlp: WinkMethods; core: Core } {
  if (!loaded) {
    const core = (model.core as () => Core)();
    loaded = { nlp: winkNLP({ ...model, core: () => core }, ["pos"]), core };
  }
  return loaded;
}

function tagsOf(word: string): ReadonlySet<string> {
  const { lexicon, packing, features, pos } = wink().core;
  const index = features.lexeme.hash[word];
  if (index === undefined || index * packing.size >= lexicon.length) return NO_TAGS;
  const field = (name: string): number => {
    const [slot, mask, shift] = packing.layout[name];
    return (lexicon[index * packing.size + slot] & mask) >>> shift;
  };
  // wink-nlp would split "gonna" in two, and its tags would no longer line up with our tokens.
  if (field("isContraction")) return NO_TAGS;
  const tags = [...features.posClusters.list[field("lexemeCID")]].map((tag) => pos.list[tag]);
  return new Set(tags.filter((tag) => !["UNK", "PROPN", "X"].includes(tag)));
}

/** `isKnown` says whether wink-nlp lists this very word, and not only its lemma. */
export const lookUp: (word: string) => LexiconEntry & { isKnown: boolean } = memoized((word) => {
  const isVerb = (text: string): boolean => tagsOf(text).has("VERB");
  const found = (model.addons.lemmatize as Lemmatize)(word, "VERB", { hasSamePOS: isVerb });
  // The lemmatizer finds "star" in "staring", though that would be spelt "starring".
  const hasLostE =
    /(?:ing|ed)$/.test(word) && /^[^aeiou]*[aeiou][^aeiouwxy]$/.test(found) && word.length - found.length <= 3;
  const isDoubled = word[found.length] === found.at(-1);
  const restored = hasLostE && !isDoubled && isVerb(`${found}e`) ? `${found}e` : found;
  const lemma = /^(?:bed|feed|need|seed|speed|wed|shed|bus|ground|lay)$/.test(word) ? word : restored;
  const tags = tagsOf(word);
  const isKnown = tags.size > 0;
  if (lemma === word) return { tags, lemma, form: tags.has("VERB") ? "base" : undefined, isKnown };
  const form = word.endsWith("s") ? "s" : word.endsWith("ing") ? "ing" : "past";
  return { tags: isKnown ? tags : new Set(["VERB"]), lemma, form, isKnown };
});

/**
 * POS-tags a sentence. wink-nlp remembers each new word, which changes later results, so every word that it does not
 * know is first replaced by `substitute(word)`.
 */
export function tagWords(words: readonly string[], substitute: (word: string) => string): string[] {
  const { nlp } = wink();
  const text = words
    .map((word) =>
      NEVER_REPLACED.has(word) || (/^[a-z]+$/.test(word) && lookUp(word).isKnown) ? word : substitute(word),
    )
    .join(" ");
  return nlp.readDoc(text).tokens().out(nlp.its.pos);
}
