import { findNames, isName } from "../../language/find-names.js";
import { mentions } from "../../language/phrases.js";
import { HAN } from "../../language/words.js";
import type { NormalizedGraph } from "../../normalize-graph.js";

/** Someone in a story. A caption gives only names, while a graph's label `Role (Name)` may give both. */
export interface Character {
  /** The id of its node. */
  id?: string;
  name?: string;
  /** In lower case, with no article. */
  role?: string;
  /** How a sentence would refer to it: "Mara", or "the heiress". */
  mention: string;
}

const LABEL = /^([^([【]*)[([【]([^)\]】]*)[)\]】]$/;
const PLACEHOLDER =
  /^(?:(?:name )?(?:un(?:known|named|identified|specified)|not \w+)|no name|none|null|n\/?a|\P{L}*|未知|不详|未命名|无名?)$/iu;
/** No clip has more people, and no label is longer. The limits keep the comparison of two casts quick. */
const MAX_CAST = 40;
const MAX_LABEL_CHARS = 100;

export function castOfCaption(sentences: string[]): Character[] {
  return findNames(sentences, MAX_CAST).map((name) => ({ name, mention: name }));
}

export function castOfGraph({ nodes }: NormalizedGraph): Character[] {
  const sentences = nodes.flatMap(({ kind, text }) => (kind === "event" ? [text] : [])).sort();
  const told = sentences.join(". ");
  const listed = nodes
    .filter(({ kind, text }) => kind === "character" && text.length <= MAX_LABEL_CHARS)
    .sort((a, b) => Number(a.text > b.text) - Number(a.text < b.text))
    .slice(0, MAX_CAST)
    .map(({ id, text }) => {
      const [, outer = text, inner = ""] = LABEL.exec(text) ?? [];
      const parts = [inner.trim(), outer.trim()].filter((part) => !PLACEHOLDER.test(part));
      // Where neither part is plainly a name, the one in brackets is, unless it alone is in lower case.
      const bracketed =
        parts.length === 2 && (!/^\p{Ll}/u.test(parts[0]) || /^\p{Ll}/u.test(parts[1])) ? parts[0] : undefined;
      const name = parts.find((part) => isName(part, told)) ?? bracketed;
      const role = parts
        .find((part) => part !== name)
        ?.toLowerCase()
        .replace(/^(?:an?|the) /, "");
      return { id, name, role, mention: name ?? (role ? describe(role) : text) };
    });
  // A sentence may name someone who has no node.
  const labels = nodes.flatMap(({ kind, text }) => (kind === "event" ? [] : [text])).join(", ");
  const unlisted = castOfCaption(sentences).filter(
    ({ mention }) => !mention.split(" ").some((word) => mentions(labels, word)),
  );
  return [...listed, ...unlisted].slice(0, MAX_CAST);
}

export function describe(role: string): string {
  return HAN.test(role) ? role : `the ${role}`;
}
