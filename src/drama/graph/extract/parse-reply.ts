import { jsonrepair } from "jsonrepair";
import { field, firstField, isRow, type Row, structured } from "../../../datasets/rows.js";
import { RowError } from "../../../support/errors.js";
import { excerpt } from "../../../support/text.js";
import { GRAPH_LIMITS, type SceneGraph } from "../schema.js";
import { respelt } from "../spelling.js";
import { contentOf, tidyGraph, tidyNode } from "../tidy.js";
import { parseLines } from "./line-format.js";
import { graphOfOutline } from "./outline.js";

const TYPES = { character: "Character", event: "Event", prop: "Prop", scene: "Scene", other: "Other" };
const TOO_LARGE = "the graph is far too large";
/** Repairing takes time that grows with the square of the length. */
const MAX_REPAIRED_CHARS = 30_000;

/** Reads a model's graph, as lines or as JSON. Throws a `RowError` whose message tells the model what to mend. */
export function parseGraphReply(reply: string): Required<SceneGraph> {
  const graph = /\bnodes["'“”]?\s*:\s*\[/i.test(reply) ? repaired(parseJson(reply)) : graphOfOutline(parseLines(reply));
  const isLong = graph.nodes.some(
    ({ name, semantic_context }) => `${name}${semantic_context}`.length > GRAPH_LIMITS.textChars,
  );
  if (isLong) throw unusable(TOO_LARGE);
  requireFew(graph.nodes, graph.edges);
  return graph;
}

function requireFew(nodes: readonly unknown[], edges: readonly unknown[]): void {
  if (nodes.length > GRAPH_LIMITS.nodes || edges.length > GRAPH_LIMITS.edges) throw unusable(TOO_LARGE);
}

function parseJson(reply: string): unknown {
  const body =
    [...reply.matchAll(/```[a-z]{0,20}([\s\S]*?)```/gi)].map((fence) => fence[1]).find((text) => /nodes/i.test(text)) ??
    reply;
  // Closing an unfinished object would drop the end of the story in silence.
  const outline = body.replace(/"[^"\\\n]*(?:\\.[^"\\\n]*)*("?)/g, (text, closer) => (closer ? "" : text));
  if (outline.split(/[{[]/).length > outline.split(/[}\]]/).length) throw unusable("the JSON is unfinished");
  const json = body.slice(body.indexOf("{"), body.lastIndexOf("}") + 1);
  const value = structured(json);
  if (typeof value !== "string") return value;
  try {
    if (json.length <= MAX_REPAIRED_CHARS) return structured(jsonrepair(json));
  } catch {}
  throw unusable("the JSON is broken");
}

/** Mends what has one reading, and refuses the rest. */
function repaired(value: unknown): Required<SceneGraph> {
  const root = [value, ...(isRow(value) ? Object.values(value) : [])].find((part) =>
    Array.isArray(field(part, "nodes")),
  );
  const [rawNodes, rawEdges] = [
    field(root, "nodes"),
    firstField(root, ["edges", "relations", "relationships", "links"])?.value,
  ];
  if (!Array.isArray(rawNodes) || !Array.isArray(rawEdges)) throw unusable('it needs the lists "nodes" and "edges"');
  requireFew(rawNodes, rawEdges);
  if (![...rawNodes, ...rawEdges].every(isRow)) throw unusable("every node and edge must be an object");
  const text = (row: Row, ...names: string[]): string => {
    const found = firstField(row, names)?.value;
    return typeof found === "string" || typeof found === "number" ? String(found).trim() : "";
  };

  const nodes = rawNodes
    .map((row: Row) => respelt(row, "node"))
    .map((node) => ({
      id: text(node, "id") || text(node, "name", "label"),
      type: text(node, "type"),
      name: text(node, "name", "label"),
      semantic_context: text(node, "semantic_context", "context"),
    }));
  const contents = new Map<string, string>();
  for (const node of nodes.map(tidyNode).filter((one) => one.text !== "")) {
    if ((contents.get(node.id) ?? contentOf(node)) !== contentOf(node))
      throw unusable(`two nodes have the id "${excerpt(node.id)}"`);
    contents.set(node.id, contentOf(node));
  }
  const idOf = (end: string): string => {
    const named = contents.has(end)
      ? []
      : nodes.filter(({ id, name }) => name === end || id.toLowerCase() === end.toLowerCase());
    return named.length === 1 ? named[0].id : end;
  };
  const edges = rawEdges
    .map((row: Row) => respelt(row, "edge"))
    .map((edge) => ({
      source: idOf(text(edge, "source", "from")),
      relation: text(edge, "relation", "type", "label"),
      target: idOf(text(edge, "target", "to")),
    }));

  const tidy = tidyGraph({ nodes, edges });
  const live = tidy.edges.filter(({ relation }) => relation !== "");
  if (tidy.nodes.length < nodes.length / 2) throw unusable("most nodes have no name");
  if (edges.length - live.length > Math.max(1, edges.length / 4))
    throw unusable("many edges lack a relation, or name an id that no node has");
  const distinct = new Map(
    live.map(({ from, relation, to }) => [
      `${from.id}\0${relation}\0${to.id}`,
      { source: from.id, relation, target: to.id },
    ]),
  );
  return {
    nodes: tidy.nodes.map(({ id, kind, text, action }) =>
      kind === "event"
        ? { id, type: TYPES.event, name: action || text, semantic_context: text }
        : { id, type: TYPES[kind], name: text },
    ),
    edges: [...distinct.values()],
  };
}

function unusable(reason: string): RowError {
  return new RowError("bad_reply", `${reason}.`);
}
