import { ANY_NAME, lookUp, tagWords } from "../language/lexicon.js";
import { splitCaption } from "../language/sentences.js";
import { normalizeText } from "../language/words.js";
import type { Outline, OutlineEntity } from "./outline.js";

/** Someone or something that a sentence speaks of: by a name, by a noun, or by both. */
interface Mention {
  name: string;
  noun: string;
}

interface Clause {
  agent: Mention | undefined;
  action: string;
  target: Mention | undefined;
}

/** A quotation, a title with its full stop, a possessive ending, a word, or a mark that parts clauses. */
const TOKEN = /["“][^"“”]{0,300}["”]|\b[DM][rs]{1,2}\.|'s\b|[\p{L}\p{N}\p{M}]+(?:-[\p{L}\p{N}]+|'t\b)*|[,;:()]/gu;
/** Only so many tokens of a sentence are read, which bounds the time that `CLAUSE` can take. */
const MAX_TOKENS = 80;
const MIN_ENGLISH_SHARE = 0.7;

/** One letter for each part of speech, so that a regular expression can match phrases. `N` is for a name. */
const LETTERS: Record<string, string> = {
  ...{ NOUN: "n", PROPN: "n", PRON: "o", DET: "d", ADJ: "j", NUM: "j" },
  ...{ VERB: "v", AUX: "a", ADV: "r", PART: "r", ADP: "p", CCONJ: "c", SCONJ: "c" },
};
const ROLE = "(?:[do]|N+')?j*n+";
const PHRASE = String.raw`${ROLE}(?:N+|\(N+\)|,N+(?=,|$))?|N+(?:,dj*n+(?=,|$))?|o`;
const CLAUSE = new RegExp(
  `(?<=^|[,c])(?<subject>${PHRASE})(?:p${ROLE}){0,2},?r*(?<verb>(?:ar*)*v)(?:(?<link>r?p{0,2})(?<object>${PHRASE})(?![N']))?`,
  "dg",
);

/** Every event is located here. SAGA's scorer compares only edges, and takes two graphs with none for equal. */
const CLIP: OutlineEntity = { id: "s1", name: "the clip" };

/**
 * The built-in extractor. Each of the author's sentences is one event, in any language. In an English sentence, the
 * subjects and objects of plain clauses are linked to the event. Pronouns are not resolved.
 */
export function outlineCaption(caption: string): Outline {
  const passages = splitCaption(caption);
  const tokens = passages.map(({ text }) => (text.match(TOKEN) ?? []).slice(0, MAX_TOKENS));
  // A capital says little at the start of a sentence, unless the word has one elsewhere too.
  const capitalised = new Set(tokens.flatMap((words) => words.filter((_, at) => /^[^:;"“]/.test(words[at - 1] ?? ""))));
  const clauses = tokens.map((words) => (hasKnownWords(words) ? readClauses(words, capitalised) : []));
  const { characters, props, idsOf } = listEntities(clauses.flat());
  const events = passages.map(({ written, text }, at) => {
    // Where there was no markup to strip, the author's own punctuation is kept.
    const sentence = normalizeText(written) === text ? written.replace(/\s+/g, " ") : text;
    const [agents, targets] = [clauses[at].map(({ agent }) => agent), clauses[at].map(({ target }) => target)];
    const action = clauses[at][0]?.action ?? sentence;
    return { agents: idsOf(agents), action, targets: idsOf(targets), scenes: [CLIP.id], sentence };
  });
  return { characters, props, scenes: events.length > 0 ? [CLIP] : [], holders: [], events };
}

/** Whether the English lexicon knows enough of a sentence's words to tag its clauses. */
function hasKnownWords(words: string[]): boolean {
  const plain = words.filter((word) => /^[\p{Ll}\p{Lo}][^'-]*$/u.test(word));
  return plain.filter((word) => lookUp(word).tags.size > 0).length >= MIN_ENGLISH_SHARE * Math.max(1, plain.length);
}

function readClauses(words: string[], capitalised: Set<string>): Clause[] {
  const letters = tagLetters(words, capitalised);
  return Array.from(letters.matchAll(CLAUSE), ({ indices }) => {
    const wordsOf = (group: string, kinds = /./): string[] => {
      const [start, end] = indices?.groups?.[group] ?? [0, 0];
      return words.slice(start, end).filter((_, at) => kinds.test(letters[start + at]));
    };
    const [subject, object] = ["subject", "object"].map((group) => {
      const [name, noun] = [wordsOf(group, /N/).join(" "), wordsOf(group, /n/).join(" ").toLowerCase()];
      if (wordsOf(group, /'/).length > 0) return { name: "", noun: `${name}'s ${noun}` };
      return name || noun ? { name, noun } : undefined;
    });
    const [verbs, link] = [wordsOf("verb"), wordsOf("link")];
    const action = [...verbs, ...link, ...wordsOf("object", /[^,()]/)].join(" ").replace(" 's", "'s");
    const isPassive =
      lookUp(verbs[verbs.length - 1]).form === "past" && verbs.some((word) => lookUp(word).lemma === "be");
    if (isPassive) return { agent: link.at(-1) === "by" ? object : undefined, action, target: subject };
    // After a preposition, a noun is more often a place than a target.
    return { agent: subject, action, target: link.length === 0 || object?.name ? object : undefined };
  });
}

function tagLetters(words: string[], capitalised: Set<string>): string {
  const entries = words.map((word) => lookUp(word.toLowerCase()));
  const isName = (at: number): boolean => {
    if (!/^\p{Lu}[\p{Ll}.]/u.test(words[at] ?? "")) return false;
    const [word, { tags }] = [words[at], entries[at]];
    if (["DET", "PRON", "ADP", "CCONJ", "SCONJ"].some((tag) => tags.has(tag))) return false;
    if (capitalised.has(word) || (tags.size === 0 && !/.{4}ly$/.test(word))) return true;
    return !tags.has("ADV") && !word.endsWith("ing") && (isName(at + 1) || entries[at + 1]?.form === "s");
  };
  const names = words.map((_, at) => isName(at));
  const tags = tagWords(
    words.map((word, at) => (names[at] ? ANY_NAME : word.toLowerCase().replace(/^\w+n't$/, "could"))),
    (word) => (lookUp(word).form === "s" ? "holds" : word.endsWith("ly") ? "slowly" : "door"),
  );
  const letters = words.map((word, at) => {
    if (/^[,()']/.test(word)) return word[0];
    if (/^[;:"“]/.test(word)) return /^[;:]/.test(word) ? "c" : "x";
    return names[at] ? "N" : (LETTERS[tags[at]] ?? "x");
  });
  // The tagger takes many verbs for nouns, as in "Mara slaps Theo" and "the guests cheer".
  for (let at = 1; at < words.length; at++) {
    if (/v[^,c]*$/.test(letters.slice(0, at).join(""))) continue;
    const agrees = entries[at].form === (letters[at - 1] === "n" && words[at - 1].endsWith("s") ? "base" : "s");
    if (agrees && /^[Nn)]n[^va]?$/.test(letters.slice(at - 1, at + 2).join(""))) letters[at] = "v";
  }
  return letters.join("");
}

/** Whoever has a name or does something is a character, and the other targets are props. */
function listEntities(clauses: Clause[]): Pick<Outline, "characters" | "props"> & {
  idsOf(mentions: (Mention | undefined)[]): string[];
} {
  const mentions = clauses.flatMap(({ agent, target }) => [agent ?? [], target ?? []].flat());
  // A given name or a role stands for a full name, if only one person has it.
  const owners = new Map<string, string | null>();
  for (const { name, noun } of mentions)
    for (const part of name.includes(" ") ? [...name.split(" "), noun] : name ? [noun] : [])
      owners.set(part, !owners.has(part) || owners.get(part) === name ? name : null);
  const keyOf = ({ name, noun }: Mention): string => owners.get(name || noun) ?? (name || noun);
  const roles = new Map(mentions.filter(({ name, noun }) => name && noun).map((both) => [keyOf(both), both.noun]));
  const people = clauses.flatMap(({ agent, target }) => [agent ?? [], target?.name ? target : []].flat()).map(keyOf);
  const entities = new Map<string, OutlineEntity>();
  const list = (keys: string[], prefix: string): OutlineEntity[] =>
    [...new Set(keys.filter((key) => !entities.has(key)))].map((key, at) => {
      const entity = { id: `${prefix}${at + 1}`, name: roles.has(key) ? `${roles.get(key)} (${key})` : key };
      entities.set(key, entity);
      return entity;
    });
  return {
    characters: list(people, "c"),
    props: list(mentions.map(keyOf), "p"),
    idsOf: (found) => found.flatMap((mention) => (mention && entities.get(keyOf(mention))?.id) ?? []),
  };
}
