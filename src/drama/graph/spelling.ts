import type { Row } from "../../datasets/rows.js";
import { memoized } from "../../support/memo.js";

/** `Character.`, `**character**` and `Ｃｈａｒａｃｔｅｒ` are one word. */
export const bareWord: (text: string) => string = memoized((text) =>
  text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, ""),
);

/** The fields of each part of a graph, with the other names that models give them. */
const FIELDS = {
  graph: { nodes: [], edges: [] },
  node: { id: ["nodeid"], type: ["nodetype", "kind", "category"], name: ["label"], semantic_context: ["context"] },
  edge: {
    source: [],
    target: [],
    relation: ["relationtype", "edgetype", "relationship", "predicate", "type", "label"],
  },
} satisfies Record<string, Record<string, string[]>>;

/** Gives a row each field that it lacks, if it has the field under another spelling or name. */
export function respelt(row: Row, part: keyof typeof FIELDS): Row {
  let mended = row;
  for (const [name, others] of Object.entries<string[]>(FIELDS[part])) {
    if (name in row) continue;
    const keys = Object.keys(row);
    const key = [bareWord(name), ...others].map((word) => keys.find((one) => bareWord(one) === word)).find(Boolean);
    if (key) mended = { ...mended, [name]: row[key] };
  }
  return mended;
}
