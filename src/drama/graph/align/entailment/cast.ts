import { lookUp } from "../../language/lexicon.js";
import { HAN } from "../../language/words.js";
import type { NormalizedGraph } from "../../normalize-graph.js";

/** Someone in a story. A caption gives only names, while a graph's label `Role (Name)` may give both. */
export interface Character {
  /** The id of its node. */
  id?: string;
  name?: string;
  role?: string;
  /** How a sentence would refer to it: "Mara", or "the heiress". */
  mention: string;
}

const LABEL = /^([^([【]*)[([【]([^)\]】]*)[)\]】]$/;
const NO_NAME =
  /^(?:name )?(?:un(?:known|named|identified|specified)|not \w+|no name|none|null|n\/?a|\W*|未知|不详|未命名|无名?)$/iu;
/** A run of capitalised words, with a title's full stop. */
const CAPITALISED =
  /(?<![\p{L}'’-])(?:(?:Mrs?|Ms|Dr)\. )?\p{Lu}[\p{Ll}\p{M}]+(?:[ -]\p{Lu}[\p{Ll}\p{M}]+){0,2}(?![\p{L}-])/gu;
/** No clip has more people. The limit keeps the comparison of two casts quick. */
const MAX_CAST = 40;

const chineseWords = new Intl.Segmenter("zh", { granularity: "word" });

export function castOfGraph({ nodes }: NormalizedGraph): Character[] {
  const told = nodes.flatMap(({ kind, text }) => (kind === "event" ? [text] : [])).join(" ");
  return nodes
    .filter(({ kind }) => kind === "character")
    .sort((a, b) => Number(a.text > b.text) - Number(a.text < b.text))
    .slice(0, MAX_CAST)
    .map(({ id, text }) => {
      const [, outer = text, inner = ""] = LABEL.exec(text) ?? [];
      const parts = [inner.trim(), outer.trim()].filter(
        (part) => !NO_NAME.test(part) || (HAN.test(part) && !/^(?:未知|不详|未命名|无名?)$/.test(part)),
      );
      const name =
        parts.find((part) => isName(part, told)) ??
        (parts.length === 2 && !/^\p{Ll}/u.test(parts[0]) ? parts[0] : undefined);
      const role = parts
        .find((part) => part !== name)
        ?.toLowerCase()
        .replace(/^(?:an?|the) /, "");
      return { id, name, role, mention: name ?? (role ? describe(role) : text) };
    });
}

export function describe(role: string): string {
  return HAN.test(role) ? role : `the ${role}`;
}

function isName(label: string, told: string): boolean {
  // A Chinese name is no word, so a dictionary breaks it into single characters.
  if (HAN.test(label))
    return label.length <= 4 && label.length > 1 && [...chineseWords.segment(label)].length === label.length;
  if (label.match(CAPITALISED)?.[0] !== label || told.includes(`he ${label.toLowerCase()}`)) return false;
  return label.split(" ").some(isNoWord) || new RegExp(`(?<!he)(?<=[^.] )${label}\\b`).test(told);
}

function isNoWord(word: string): boolean {
  return lookUp(word.toLowerCase()).tags.size === 0 && !lookUp(word.toLowerCase().replace(/s$/, "")).isKnown;
}

/** Finds names by their capitals. A sentence's first word counts if it is in no dictionary, or is a name elsewhere. */
export function castOfCaption(sentences: string[]): Character[] {
  const names = new Set<string>();
  for (const sentence of sentences) {
    for (const { 0: found, index } of sentence.matchAll(CAPITALISED)) {
      const before = sentence.slice(Math.max(0, index - 5), index);
      // "The Whitmore mansion" names no one.
      if (/\b(?:the|an?) $/i.test(before) || /^(?:The|An?) /.test(found)) continue;
      const words = found.split(" ");
      const isFirst = index === 0 || /["“:] ?$/.test(before);
      if (isFirst && !isNoWord(words[0]) && !words[0].endsWith(".")) {
        const { tags } = lookUp(words[0].toLowerCase());
        if (words.length === 1 || [...tags].some((tag) => tag !== "NOUN")) words.shift();
      }
      if (words.length > 0 && names.size < MAX_CAST) names.add(words.join(" "));
    }
  }
  // "Alpha Kael" and "Kael" are one person.
  const isShortest = (name: string): boolean => !name.split(" ").some((word) => word !== name && names.has(word));
  return [...names].filter(isShortest).map((name) => ({ name, mention: name }));
}
