import { codeOf, type Fault, messageOf } from "../../support/errors.js";
import { excerpt } from "../../support/text.js";
import { checkGraph } from "../graph/schema.js";
import { tidyNode } from "../graph/tidy.js";

export const NO_GRAPH: Fault = {
  cause: "no_graph",
  message: "Its clip has no graph. To make one: recapkit drama graph",
};

/** Why a clip's graph cannot serve as a reward's reference at all. */
export function unusableGraph(graph: unknown): Fault | undefined {
  if (graph === undefined || graph === null) return NO_GRAPH;
  try {
    const { nodes } = checkGraph(graph, "clip's");
    return nodes.some((node) => tidyNode(node).kind === "event") ? undefined : broken("has no event");
  } catch (error) {
    if (codeOf(error) !== "bad_graph") throw error;
    return { cause: "bad_graph", message: messageOf(error) };
  }
}

/** That, or a flaw for which the scorer leaves part of the graph out. */
export function graphFault(graph: unknown): Fault | undefined {
  const unusable = unusableGraph(graph);
  if (unusable) return unusable;
  const { nodes, edges } = checkGraph(graph, "clip's");
  const ids = new Set<string>();
  for (const { id, type } of nodes) {
    if (id === undefined || id === null || !type) return broken("has a node with no id or no type");
    if (ids.has(String(id))) return broken(`has two nodes with the id "${excerpt(String(id))}"`);
    ids.add(String(id));
  }
  for (const { source, relation, target } of edges) {
    const stray = [source, target].map(String).find((end) => !ids.has(end));
    if (stray !== undefined) return broken(`has an edge to "${excerpt(stray)}", which is no node`);
    if (typeof relation !== "string") return broken("has an edge with no relation");
  }
  return undefined;
}

function broken(reason: string): Fault {
  return { cause: "bad_graph", message: `The clip's graph ${reason}.` };
}
