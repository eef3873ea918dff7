import { Timeline } from "../../../drama/graph/align/timeline.js";
import { normalizeGraph } from "../../../drama/graph/normalize-graph.js";
import { checkGraph } from "../../../drama/graph/schema.js";
import type { ShownGraph } from "./details.js";

const KIND_ORDER = ["character", "prop", "scene", "other"];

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
    nodes: ordered.map(({ id, kind, text, action }) => ({ id, kind, text, action })),
    edges: edges.map(({ from, relation, to }) => ({ from: indexOf(from), relation, to: indexOf(to) })),
  };
}
