import { codeOf, type Fault, messageOf } from "../../support/errors.js";
import { excerpt } from "../../support/text.js";
import { normalizeNode } from "../graph/normalize-graph.js";
import { checkGraph } from "../graph/schema.js";

export const NO_GRAPH: Fault = {
  cause: "no_graph",
  message: "Its clip has no graph. To make one: recapkit drama graph",
};

/** Throws if the graph is malformed. `whose` names it in that error. */
export function hasEvent(graph: unknown, whose: string): boolean {
  return checkGraph(graph, whose).nodes.some((node) => normalizeNode(node).kind === "event");
}

/** Returns a fault if no caption can be scored against this scene graph: it is absent, malformed or has no event. */
export function findFatalGraphFault(graph: unknown): Fault | undefined {
  if (graph === undefined || graph === null) return NO_GRAPH;
  try {
    return hasEvent(graph, "clip's") ? undefined : badGraph("has no event");
  } catch (error) {
    if (codeOf(error) !== "bad_graph") throw error;
    return { cause: "bad_graph", message: messageOf(error) };
  }
}

/** Like `findFatalGraphFault`, but also reports flaws that make the scorer ignore part of the graph. */
export function findGraphFault(graph: unknown): Fault | undefined {
  const unusable = findFatalGraphFault(graph);
  if (unusable) return unusable;
  const { nodes, edges } = checkGraph(graph, "clip's");
  const ids = new Set<string>();
  for (const { id, type } of nodes) {
    if (id === undefined || id === null || !type) return badGraph("has a node with no id or no type");
    if (ids.has(String(id))) return badGraph(`has two nodes with the id "${excerpt(String(id))}"`);
    ids.add(String(id));
  }
  for (const { source, relation, target } of edges) {
    const dangling = [source, target].map(String).find((end) => !ids.has(end));
    if (dangling !== undefined) return badGraph(`has an edge to "${excerpt(dangling)}", which is no node`);
    if (typeof relation !== "string") return badGraph("has an edge with no relation");
  }
  return undefined;
}

function badGraph(reason: string): Fault {
  return { cause: "bad_graph", message: `The clip's graph ${reason}.` };
}
