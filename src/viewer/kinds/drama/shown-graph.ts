import type { AlignedItem, AlignedPair, Alignment } from "../../../drama/graph/align/alignment.js";
import { Timeline } from "../../../drama/graph/align/timeline.js";
import { checkGraph } from "../../../drama/graph/schema.js";
import { tidyGraph } from "../../../drama/graph/tidy.js";
import type { ShownAlignment, ShownGraph, ShownPair } from "./details.js";

const KIND_ORDER = ["character", "prop", "scene", "other"];
/** The separator that an alignment puts between several events that match as one. */
const JOINT = " + ";

/** Normalises a graph as the reward does, and orders it for display. Throws a `RecapkitError` if it is malformed. */
export function shownGraph(graph: unknown, side: string): ShownGraph {
  const { nodes, edges } = tidyGraph(checkGraph(graph, side));
  const events = nodes.filter(({ kind }) => kind === "event");
  const steps = edges.flatMap(({ from, relation, to }): [number, number][] =>
    relation === "NEXT_EVENT" && from.kind === "event" && to.kind === "event"
      ? [[events.indexOf(from), events.indexOf(to)]]
      : [],
  );
  const timeline = new Timeline(events.length, steps);
  const before = events.map((_, event) => events.filter((_, other) => timeline.precedes(other, event)).length);
  const ordered = [
    ...KIND_ORDER.flatMap((kind) => nodes.filter((node) => node.kind === kind)),
    ...[...events.keys()].sort((a, b) => before[a] - before[b]).map((event) => events[event]),
  ];
  const places = new Map(ordered.map((node, place) => [node, place]));
  return {
    nodes: ordered.map(({ kind, text, action }) => ({ kind, text, action })),
    edges: edges.map(({ from, relation, to }) => ({ from: places.get(from) ?? 0, relation, to: places.get(to) ?? 0 })),
  };
}

/** An alignment names nodes by text. This turns the texts into node indexes, taking duplicate texts in order. */
export function placed(
  alignment: Alignment,
  reference: ShownGraph,
  candidate: ShownGraph,
): Pick<ShownAlignment, "pairs" | "links"> {
  const [ours, theirs] = [finder(reference), finder(candidate)];
  const pairs = alignment.matched
    .filter(({ kind }) => kind !== "link")
    .map((pair) => ({
      ...pair,
      reference: ours(pair.kind, pair.reference),
      candidate: theirs(pair.kind, pair.candidate),
    }));
  const isLate = ({ kind, reference: own }: (typeof pairs)[number]): boolean =>
    kind === "event" &&
    alignment.outOfOrder.some(({ earlier, later }) =>
      own.some((node) => [earlier, later].includes(reference.nodes[node].text)),
    );
  const links = (items: AlignedItem[]): string[] => items.flatMap(({ kind, text }) => (kind === "link" ? text : []));
  return {
    pairs: pairs.map(
      (pair): ShownPair => ({
        reference: pair.reference,
        candidate: pair.candidate,
        credit: pair.credit,
        note: pair.note,
        isOutOfOrder: isLate(pair),
      }),
    ),
    links: {
      matched: alignment.matched.flatMap((pair) =>
        pair.kind === "link" ? `${pair.reference} ≈ ${pair.candidate}` : [],
      ),
      missing: links(alignment.missing),
      invented: links(alignment.invented),
    },
  };
}

function finder({ nodes }: ShownGraph): (kind: AlignedPair["kind"], text: string) => number[] {
  const free = new Set(nodes.keys());
  const take = (kind: string, text: string): number[] => {
    const isOfKind = (node: number): boolean => (nodes[node].kind === "event") === (kind === "event");
    const fitting = [...free].filter(
      (node) => isOfKind(node) && `${text}${JOINT}`.startsWith(`${nodes[node].text}${JOINT}`),
    );
    const [node] = fitting.sort(
      (a, b) =>
        nodes[b].text.length - nodes[a].text.length || Number(nodes[b].kind === kind) - Number(nodes[a].kind === kind),
    );
    if (node === undefined) return [];
    free.delete(node);
    const rest = text.slice(nodes[node].text.length + JOINT.length);
    return [node, ...(rest === "" ? [] : take(kind, rest))];
  };
  return take;
}
