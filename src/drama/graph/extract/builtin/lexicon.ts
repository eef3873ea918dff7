import model from "wink-eng-lite-web-model";
import winkNLP, { type WinkMethods } from "wink-nlp";
import { memoized } from "../../../../support/memo.js";

/** What a lower-case word can be, whatever its context. */
export interface Entry {
  /** Universal POS tags. Empty for a name, a foreign word or nonsense. */
  tags: ReadonlySet<string>;
  /** Undefined if it cannot be a verb. */
  form: "base" | "s" | "ing" | "past" | undefined;
  /** As a verb. */
  lemma: string;
}

/** The parts of wink's model that list every tag of a word, which its API does not. */
interface Core {
  lexicon: Uint32Array;
  packing: { size: number; layout: Record<string, [slot: number, mask: number, shift: number]> };
  features: { lexeme: { hash: Record<string, number | undefined> }; posClusters: { list: Set<number>[] } };
  pos: { list: string[] };
}

type Lemmatize = (word: string, tag: string, lexicon: { hasSamePOS: (word: string) => boolean }) => string;

/** Stands in for every name, and so is the one word that wink has to learn. */
export const ANY_NAME = "Mara";
const ALWAYS_SHOWN = new Set([ANY_NAME, "'s", ",", ";"]);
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
  // Wink would split "gonna" in two, and its tags would fall out of step with our tokens.
  if (field("isContraction")) return NO_TAGS;
  const tags = [...features.posClusters.list[field("lexemeCID")]].map((tag) => pos.list[tag]);
  return new Set(tags.filter((tag) => !["UNK", "PROPN", "X"].includes(tag)));
}

export const lookUp: (word: string) => Entry & { isKnown: boolean } = memoized((word) => ({
  ...entryOf(word),
  isKnown: tagsOf(word).size > 0,
}));

function entryOf(word: string): Entry {
  const isVerb = (text: string): boolean => tagsOf(text).has("VERB");
  const found = (model.addons.lemmatize as Lemmatize)(word, "VERB", { hasSamePOS: isVerb });
  // The lemmatizer finds "star" in "staring", though that would be spelt "starring".
  const hasLostE =
    /(?:ing|ed)$/.test(word) && /^[^aeiou]*[aeiou][^aeiouwxy]$/.test(found) && word.length - found.length <= 3;
  const isDoubled = word[found.length] === found.at(-1);
  const restored = hasLostE && !isDoubled && isVerb(`${found}e`) ? `${found}e` : found;
  const lemma = !/^(?:bed|feed|need|seed|speed|wed|shed|bus|ground|lay)$/.test(word) ? restored : word;
  const tags = tagsOf(word);
  if (lemma === word) return { tags, lemma, form: tags.has("VERB") ? "base" : undefined };
  const form = word.endsWith("s") ? "s" : word.endsWith("ing") ? "ing" : "past";
  return { tags: tags.size > 0 ? tags : new Set(["VERB"]), lemma, form };
}

/**
 * Tags the words of a sentence. Wink keeps each new word for ever and lets it change later results, so it is shown
 * only words that it knows: `standIn` gives one for any other.
 */
export function tagWords(words: readonly string[], standIn: (word: string) => string): string[] {
  const { nlp } = wink();
  const text = words.map((word) => (ALWAYS_SHOWN.has(word) || lookUp(word).isKnown ? word : standIn(word))).join(" ");
  return nlp.readDoc(text).tokens().out(nlp.its.pos);
}
