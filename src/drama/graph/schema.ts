import { describeFields, isRow, type Row } from "../../datasets/rows.js";
import { RecapkitError } from "../../support/errors.js";
import { withStandardFields, wordKey } from "./field-names.js";

export interface SceneNode {
  id: string | number;
  /** `Character`, `Event`, `Prop` or `Scene`. */
  type?: string;
  /** For a character, `Role (Name)` or either part alone. For an event, a bare verb phrase. */
  name?: string | null;
  /** For an event, one sentence that describes it. */
  semantic_context?: string | null;
}

export interface SceneEdge {
  source: string | number;
  /** `AGENT_OF`, `TARGET_OF`, `LOCATED_IN`, `HAS_PROP` or `NEXT_EVENT`. */
  relation?: string;
  target: string | number;
}

/** A story's characters, events, props and scenes, as in M-Drama's `gt_graphs.json`. An absent list is empty. */
export interface SceneGraph {
  nodes?: readonly SceneNode[];
  edges?: readonly SceneEdge[];
}

export type NodeKind = "character" | "event" | "prop" | "scene" | "other";

export const GRAPH_LIMITS = { nodes: 1000, edges: 4000, textChars: 4000 } as const;

/** The fields of a row that are searched for its clip's id, in order. */
export const ID_FIELDS = ["video_id", "vid", "clip_id", "id"];

const LISTS = ["nodes", "edges"] as const;

export function badGraph(side: string, reason: string): RecapkitError {
  return new RecapkitError("bad_graph", `The ${side} graph ${reason}.`);
}

export function looksLikeGraph(value: unknown): value is Row {
  return isRow(value) && Object.keys(value).some((key) => ["nodes", "edges"].includes(wordKey(key)));
}

/** Validates a graph after normalising the names of its fields. `side` is "reference" or "candidate", for messages. */
export function checkGraph(graph: unknown, side: string): Required<SceneGraph> {
  if (!isRow(graph)) return checkGraphAsWritten(graph, side);
  const normalized = { ...withStandardFields(graph, "graph") };
  for (const name of LISTS) {
    const list = normalized[name];
    if (Array.isArray(list) && list.length <= GRAPH_LIMITS[name])
      normalized[name] = list.map((row) => (isRow(row) ? withStandardFields(row, name) : row));
  }
  return checkGraphAsWritten(normalized, side);
}

/** Validates a graph's structure and size, with its field names as written. Each profile checks the values itself. */
export function checkGraphAsWritten(graph: unknown, side: string): Required<SceneGraph> {
  if (!isRow(graph)) throw badGraph(side, 'must be an object such as {"nodes": […], "edges": […]}');
  if (!("nodes" in graph || "edges" in graph) && Object.keys(graph).length > 0)
    throw badGraph(side, `has neither "nodes" nor "edges", but ${describeFields(graph)}`);
  const { nodes = [], edges = [] } = graph;
  const checked = { nodes, edges } as Required<SceneGraph>;
  for (const name of LISTS) {
    const list: unknown = checked[name];
    if (!Array.isArray(list) || !list.every(isRow)) throw badGraph(side, `must have a list of objects as its ${name}`);
    if (list.length > GRAPH_LIMITS[name])
      throw badGraph(side, `has ${list.length} ${name}, and the limit is ${GRAPH_LIMITS[name]}`);
  }
  const isMisnamed =
    checked.edges.length > 0
      ? checked.edges.every((edge) => !("source" in edge || "target" in edge))
      : ["links", "relations", "relationships"].some((name) => name in graph);
  if (isMisnamed) throw badGraph(side, 'must list its edges as "edges": [{"source", "relation", "target"}]');
  const isLong = (text: unknown): boolean => typeof text === "string" && text.length > GRAPH_LIMITS.textChars;
  if (checked.nodes.some((node) => isLong(node.name) || isLong(node.semantic_context)))
    throw badGraph(side, `has a node of over ${GRAPH_LIMITS.textChars} characters`);
  return checked;
}
