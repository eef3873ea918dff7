import { fieldKey } from "../datasets/rows.js";
import { memoized } from "../support/memo.js";
import { plain } from "./language/words.js";
import type { Kind, SceneGraph, SceneNode } from "./schema.js";

export interface TidyNode {
  id: string;
  kind: Kind;
  /** An event's sentence, or another node's label. Never empty. */
  text: string;
  /** An event's verb phrase, where it has a sentence too. */
  action: string;
}

export interface TidyEdge {
  from: TidyNode;
  relation: string;
  to: TidyNode;
}

export interface TidyGraph {
  nodes: TidyNode[];
  edges: TidyEdge[];
}

function synonyms<Name extends string>(table: Record<Name, string>): Map<string, Name> {
  const entries = Object.entries<string>(table);
  return new Map(
    entries.flatMap(([name, words]) => [fieldKey(name), ...words.split(" ")].map((word) => [word, name as Name])),
  );
}

const keyOf = memoized(fieldKey);

const KINDS = synonyms({
  character: "characters person people human animal role 人物 角色",
  event: "events action 事件",
  prop: "props object item thing 道具 物品",
  scene: "scenes location place setting time 场景 地点",
});

const RELATIONS = synonyms({
  AGENT_OF: "agent agentin performs",
  TARGET_OF: "target targets",
  LOCATED_IN: "locatedat occursin occursat",
  HAS_PROP: "has holds owns",
  NEXT_EVENT: "next followedby",
});

/**
 * Mends what has one reading: letter case, other words for a type or relation, an edge that points the wrong way, a
 * node listed twice, a node with no text, and an edge to nowhere. The result does not depend on the order of the lists.
 */
export function tidyGraph(graph: Required<SceneGraph>): TidyGraph {
  const byId = new Map<string, TidyNode>();
  for (const raw of graph.nodes) {
    const node = tidyNode(raw);
    if (node.text === "") continue;
    // A node with no id has no edges, but is still a claim.
    const id = raw.id === undefined || raw.id === null ? `\0${contentOf(node)}` : node.id;
    const twin = byId.get(id);
    if (!twin || contentOf(node) < contentOf(twin)) byId.set(id, { ...node, id });
  }
  const edges: TidyEdge[] = [];
  for (const edge of graph.edges) {
    const [from, to] = [byId.get(textOf(edge.source)), byId.get(textOf(edge.target))];
    if (!from || !to || from === to) continue;
    const written = textOf(edge.relation);
    const relation = RELATIONS.get(keyOf(written)) ?? written.toUpperCase().replace(/[\s-]+/g, "_");
    edges.push(isBackwards(from.kind, relation, to.kind) ? { from: to, relation, to: from } : { from, relation, to });
  }
  return { nodes: [...byId.values()], edges };
}

export function contentOf({ kind, text, action }: TidyNode): string {
  return `${kind}\0${text}\0${action}`;
}

function textOf(value: unknown): string {
  return typeof value === "string" ? value.trim() : typeof value === "number" ? String(value) : "";
}

export function tidyNode(node: SceneNode): TidyNode {
  const [name, sentence] = [plain(textOf(node.name)), plain(textOf(node.semantic_context))];
  const kind = KINDS.get(keyOf(textOf(node.type))) ?? (sentence === "" ? "other" : "event");
  const isTold = kind === "event" && sentence !== "";
  return { id: textOf(node.id), kind, text: isTold ? sentence : name, action: isTold ? name : "" };
}

function isBackwards(from: Kind, relation: string, to: Kind): boolean {
  if (relation === "AGENT_OF") return from === "event" && to !== "event";
  if (relation === "TARGET_OF" || relation === "LOCATED_IN") return to === "event" && from !== "event";
  return relation === "HAS_PROP" && from === "prop" && to !== "prop";
}
