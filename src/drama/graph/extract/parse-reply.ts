import { jsonrepair } from "jsonrepair";
import { field, firstField, isRow, parseIfJson, type Row } from "../../../datasets/rows.js";
import { RowError } from "../../../support/errors.js";
import { excerpt } from "../../../support/text.js";
import { withStandardFields } from "../field-names.js";
import { contentKey, normalizeGraph, normalizeNode } from "../normalize-graph.js";
import { GRAPH_LIMITS, type SceneGraph } from "../schema.js";
import { parseLines } from "./line-format.js";
import { outlineToGraph } from "./outline.js";

const TYPES = { character: "Character", event: "Event", prop: "Prop", scene: "Scene", other: "Other" };
const TOO_LARGE = "the graph is far too large";
/** JSON repair takes quadratic time, so longer replies are rejected instead. */
const MAX_REPAIRED_CHARS = 30_000;

/** Parses a model's graph, in the line format or as JSON. Throws a `RowError` that tells the model what to fix. */
export function parseGraphReply(reply: string): Required<SceneGraph> {
  const graph = /\bnodes["'“”]?\s*:\s*\[/i.test(reply)
    ? graphFromJson(parseJson(reply))
    : outlineToGraph(parseLines(reply));
  const isLong = graph.nodes.some(
    ({ name, semantic_context }) => `${name}${semantic_context}`.length > GRAPH_LIMITS.textChars,
  );
  if (isLong) throw badReply(TOO_LARGE);
  checkSize(graph.nodes, graph.edges);
  return graph;
}

function checkSize(nodes: readonly unknown[], edges: readonly unknown[]): void {
  if (nodes.length > GRAPH_LIMITS.nodes || edges.length > GRAPH_LIMITS.edges) throw badReply(TOO_LARGE);
}

function parseJson(reply: string): unknown {
  const fenced = Array.from(reply.matchAll(/```[a-z]{0,20}([\s\S]*?)```/gi), (fence) => fence[1]);
  const body = fenced.find((text) => /nodes/i.test(text)) ?? reply;
  // Reject truncated JSON, since repairing it would silently drop the end of the story.
  const withoutStrings = body.replace(/"[^"\\\n]*(?:\\.[^"\\\n]*)*("?)/g, (text, closer) => (closer ? "" : text));
  if (withoutStrings.split(/[{[]/).length > withoutStrings.split(/[}\]]/).length)
    throw badReply("the JSON is unfinished");
  const json = body.slice(body.indexOf("{"), body.lastIndexOf("}") + 1);
  const value = parseIfJson(json);
  if (typeof value !== "string") return value;
  try {
    if (json.length <= MAX_REPAIRED_CHARS) return parseIfJson(jsonrepair(json));
  } catch {}
  throw badReply("the JSON is broken");
}

/** Converts parsed JSON to a graph. Unambiguous faults are fixed, and the others throw. */
function graphFromJson(value: unknown): Required<SceneGraph> {
  const containers = [value, ...(isRow(value) ? Object.values(value) : [])];
  const root = containers.find((container) => Array.isArray(field(container, "nodes")));
  const rawNodes = field(root, "nodes");
  const rawEdges = firstField(root, ["edges", "relations", "relationships", "links"])?.value;
  if (!Array.isArray(rawNodes) || !Array.isArray(rawEdges)) throw badReply('it needs the lists "nodes" and "edges"');
  checkSize(rawNodes, rawEdges);
  if (![...rawNodes, ...rawEdges].every(isRow)) throw badReply("every node and edge must be an object");
  const text = (row: Row, ...names: string[]): string => {
    const found = firstField(row, names)?.value;
    return typeof found === "string" || typeof found === "number" ? String(found).trim() : "";
  };

  const nodes = rawNodes
    .map((row: Row) => withStandardFields(row, "nodes"))
    .map((node) => ({
      id: text(node, "id") || text(node, "name", "label"),
      type: text(node, "type"),
      name: text(node, "name", "label"),
      semantic_context: text(node, "semantic_context", "context"),
    }));
  const contents = new Map<string, string>();
  for (const node of nodes.map(normalizeNode).filter((item) => item.text !== "")) {
    if ((contents.get(node.id) ?? contentKey(node)) !== contentKey(node))
      throw badReply(`two nodes have the id "${excerpt(node.id)}"`);
    contents.set(node.id, contentKey(node));
  }
  const idOf = (end: string): string => {
    if (contents.has(end)) return end;
    const named = nodes.filter(({ id, name }) => name === end || id.toLowerCase() === end.toLowerCase());
    return named.length === 1 ? named[0].id : end;
  };
  const edges = rawEdges
    .map((row: Row) => withStandardFields(row, "edges"))
    .map((edge) => ({
      source: idOf(text(edge, "source", "from")),
      relation: text(edge, "relation", "type", "label"),
      target: idOf(text(edge, "target", "to")),
    }));

  const normalized = normalizeGraph({ nodes, edges });
  const validEdges = normalized.edges.filter(({ relation }) => relation !== "");
  if (normalized.nodes.length < nodes.length / 2) throw badReply("most nodes have no name");
  if (edges.length - validEdges.length > Math.max(1, edges.length / 4))
    throw badReply("many edges lack a relation, or name an id that no node has");
  const kept = validEdges.map(({ from, relation, to }) => ({ source: from.id, relation, target: to.id }));
  const distinct = new Map(kept.map((edge) => [`${edge.source}\0${edge.relation}\0${edge.target}`, edge]));
  return {
    nodes: normalized.nodes.map(({ id, kind, text, action }) =>
      kind === "event"
        ? { id, type: TYPES.event, name: action || text, semantic_context: text }
        : { id, type: TYPES[kind], name: text },
    ),
    edges: [...distinct.values()],
  };
}

function badReply(reason: string): RowError {
  return new RowError("bad_reply", `${reason}.`);
}
