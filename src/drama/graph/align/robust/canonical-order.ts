import { contentKey, type NormalizedGraph, type NormalizedNode } from "../../tidy.js";

/** Nodes that a few steps along the edges cannot tell apart are as good as alike. */
const MOST_ROUNDS = 8;

const byText = (a: string, b: string): number => (a < b ? -1 : Number(a > b));

/** Sorts nodes by what they say, and equal ones by their surroundings, so that no tie is broken by the order of a list. */
export function canonicalOrder({ nodes, edges }: NormalizedGraph): NormalizedNode[] {
  let colours = new Map(nodes.map((node) => [node, contentKey(node)]));
  let distinct = 0;
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const palette = new Set(colours.values());
    if (palette.size === nodes.length || palette.size === distinct) break;
    distinct = palette.size;
    const ranks = new Map([...palette].sort(byText).map((colour, rank) => [colour, String(rank).padStart(4, "0")]));
    const rankOf = (node: NormalizedNode): string | undefined => ranks.get(colours.get(node) as string);
    const around = new Map(nodes.map((node): [NormalizedNode, string[]] => [node, []]));
    for (const { from, relation, to } of edges) {
      around.get(from)?.push(`${relation}>${rankOf(to)}`);
      around.get(to)?.push(`${relation}<${rankOf(from)}`);
    }
    colours = new Map(nodes.map((node) => [node, `${rankOf(node)} ${around.get(node)?.sort(byText)}`]));
  }
  return nodes.toSorted((a, b) => byText(colours.get(a) as string, colours.get(b) as string) || byText(a.id, b.id));
}
