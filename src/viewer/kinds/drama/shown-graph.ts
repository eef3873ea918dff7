import type { AlignedItem, AlignedPair, Alignment } from "../../../drama/graph/align/alignment.js";
import { Timeline } from "../../../drama/graph/align/timeline.js";
import { normalizeGraph } from "../../../drama/graph/normalize-graph.js";
import { checkGraph } from "../../../drama/graph/schema.js";
import type { ShownAlignment, ShownGraph, ShownPair } from "./details.js";

const KIND_ORDER = ["character", "prop", "scene", "other"];
/** The separator that an alignment puts between several events that match as one. */
const SEPARATOR = " + ";

/** Normalises a scene graph and orders it for display. If it is malformed, the error thrown calls it `graphName`. */
export function toShownGraph(graph: unknown, graphName: string): ShownGraph {
  const { nodes, edges } = normalizeGraph(checkGraph(graph, graphName));
  const events = nodes.filter(({ kind }) => kind === "event");
  const steps = edges.flatMap(({ from, relation, to }): [number, number][] =>
    relation === "NEXT_EVENT" && from.kind === "event" && to.kind === "event"
      ? [[events.indexOf(from), events.indexOf(to)]]
      : [],
  );
  const timeline = new Timeline(events.length, steps);
  const earlierCounts = events.map((_, event) => events.filter((_, other) => timeline.precedes(other, event)).length);
  const ordered = [
    ...KIND_ORDER.flatMap((kind) => nodes.filter((node) => node.kind === kind)),
    ...[...events.keys()].sort((a, b) => earlierCounts[a] - earlierCounts[b]).map((event) => events[event]),
  ];
  const indexes = new Map(ordered.map((node, index) => [node, index]));
  const indexOf = (node: (typeof nodes)[number]): number => indexes.get(node) ?? 0;
  return {
    nodes: ordered.map(({ kind, text, action }) => ({ kind, text, action })),
    edges: edges.map(({ from, relation, to }) => ({ from: indexOf(from), relation, to: indexOf(to) })),
  };
}

/** An alignment (a matching of two graphs) names nodes by text. This finds their indexes, taking duplicates in order. */
export function resolveMatches(
  alignment: Alignment,
  reference: ShownGraph,
  candidate: ShownGraph,
): Pick<ShownAlignment, "pairs" | "links"> {
  const [findInReference, findInCandidate] = [nodeFinder(reference), nodeFinder(candidate)];
  const misordered = new Set(alignment.outOfOrder.flatMap(({ earlier, later }) => [earlier, later]));
  const pairs = alignment.matched
    .filter(({ kind }) => kind !== "link")
    .map((pair): ShownPair => {
      const nodes = findInReference(pair.kind, pair.reference);
      return {
        reference: nodes,
        candidate: findInCandidate(pair.kind, pair.candidate),
        credit: pair.credit,
        note: pair.note,
        isOutOfOrder: pair.kind === "event" && nodes.some((node) => misordered.has(reference.nodes[node].text)),
      };
    });
  const links = (items: AlignedItem[]): string[] => items.flatMap(({ kind, text }) => (kind === "link" ? text : []));
  const matched = alignment.matched.flatMap((pair) =>
    pair.kind === "link" ? `${pair.reference} ≈ ${pair.candidate}` : [],
  );
  return { pairs, links: { matched, missing: links(alignment.missing), invented: links(alignment.invented) } };
}

/** Returns a function that finds the nodes behind a matched text, which may join several. Each node is used once. */
function nodeFinder({ nodes }: ShownGraph): (kind: AlignedPair["kind"], text: string) => number[] {
  const unused = new Set(nodes.keys());
  const take = (kind: string, text: string): number[] => {
    const isOfKind = (node: number): boolean => (nodes[node].kind === "event") === (kind === "event");
    const candidates = [...unused].filter(
      (node) => isOfKind(node) && `${text}${SEPARATOR}`.startsWith(`${nodes[node].text}${SEPARATOR}`),
    );
    const [node] = candidates.sort(
      (a, b) =>
        nodes[b].text.length - nodes[a].text.length || Number(nodes[b].kind === kind) - Number(nodes[a].kind === kind),
    );
    if (node === undefined) return [];
    unused.delete(node);
    const rest = text.slice(nodes[node].text.length + SEPARATOR.length);
    return [node, ...(rest === "" ? [] : take(kind, rest))];
  };
  return take;
}
