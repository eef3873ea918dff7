import { contentKey, type NormalizedGraph, type NormalizedNode } from "../../normalize-graph.js";

/** Nodes that are still equal after looking this many edges away are treated as interchangeable. */
const MAX_ROUNDS = 8;

export const byText = (a: string, b: string): number => (a < b ? -1 : Number(a > b));

/**
 * Sorts nodes by their content, and equal ones by their neighbours (Weisfeiler-Lehman colour refinement), so that the
 * order of a graph's lists never affects its score.
 */
export function canonicalOrder({ nodes, edges }: NormalizedGraph): NormalizedNode[] {
  let colours = new Map(nodes.map((node) => [node, contentKey(node)]));
  let distinct = 0;
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const palette = new Set(colours.values());
    if (palette.size === nodes.length || palette.size === distinct) break;
    distinct = palette.size;
    const ranks = new Map([...palette].sort(byText).map((colour, rank) => [colour, String(rank).padStart(4, "0")]));
    const rankOf = (node: NormalizedNode): string | undefined => ranks.get(colours.get(node) as string);
    const neighbours = new Map(nodes.map((node): [NormalizedNode, string[]] => [node, []]));
    for (const { from, relation, to } of edges) {
      neighbours.get(from)?.push(`${relation}>${rankOf(to)}`);
      neighbours.get(to)?.push(`${relation}<${rankOf(from)}`);
    }
    colours = new Map(nodes.map((node) => [node, `${rankOf(node)} ${neighbours.get(node)?.sort(byText)}`]));
  }
  return nodes.toSorted((a, b) => byText(colours.get(a) as string, colours.get(b) as string) || byText(a.id, b.id));
}
