import type { Row } from "../../datasets/rows.js";
import { memoized } from "../../support/memo.js";

/** Reduces a word to its lower-case letters and digits, so that `Character.`, `**character**` and `Ｃｈａｒａｃｔｅｒ` are equal. */
export const wordKey: (text: string) => string = memoized((text) =>
  text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, ""),
);

/** The fields of a graph, of its nodes and of its edges, each with the aliases that models use for it. */
const FIELD_ALIASES = {
  graph: { nodes: [], edges: [] },
  nodes: { id: ["nodeid"], type: ["nodetype", "kind", "category"], name: ["label"], semantic_context: ["context"] },
  edges: {
    source: [],
    target: [],
    relation: ["relationtype", "edgetype", "relationship", "predicate", "type", "label"],
  },
} satisfies Record<string, Record<string, string[]>>;

/** Adds each standard field that a row lacks, copied from a key that is an alias or another spelling of it. */
export function withStandardFields(row: Row, part: keyof typeof FIELD_ALIASES): Row {
  let normalized = row;
  for (const [name, aliases] of Object.entries<string[]>(FIELD_ALIASES[part])) {
    if (name in row) continue;
    const keys = Object.keys(row);
    const key = [wordKey(name), ...aliases]
      .map((word) => keys.find((written) => wordKey(written) === word))
      .find(Boolean);
    if (key) normalized = { ...normalized, [name]: row[key] };
  }
  return normalized;
}
