import { memoized } from "../../support/memo.js";
import { wordKey } from "./field-names.js";
import { normalizeText } from "./language/words.js";
import type { NodeKind, SceneGraph, SceneNode } from "./schema.js";

export interface NormalizedNode {
  id: string;
  kind: NodeKind;
  /** An event's sentence, or another node's label. Never empty. */
  text: string;
  /** An event's verb phrase if it also has a sentence, and otherwise "". */
  action: string;
}

export interface NormalizedEdge {
  from: NormalizedNode;
  relation: string;
  to: NormalizedNode;
}

export interface NormalizedGraph {
  nodes: NormalizedNode[];
  edges: NormalizedEdge[];
}

function synonyms<Name extends string>(table: Record<Name, string>): Map<string, Name> {
  const entries = Object.entries<string>(table);
  return new Map(
    entries.flatMap(([name, words]) => [wordKey(name), ...words.split(" ")].map((word) => [word, name as Name])),
  );
}

const KINDS = synonyms({
  character: "characters person persons people human animal role 人物 角色",
  event: "events action actions 事件",
  prop: "props object objects item items thing 道具 物品",
  scene: "scenes location locations place setting time 场景 地点 場景 地點",
});

const RELATIONS = synonyms({
  AGENT_OF: "agent agentin performs",
  TARGET_OF: "target targets",
  LOCATED_IN: "locatedat occursin occursat",
  HAS_PROP: "has holds owns",
  NEXT_EVENT: "next followedby",
});

/** Reads a node's type. It also accepts `Main Character`, `Event 2`, `SceneNode`, `Prop (ring)` and `Character/Person`. */
const parseKind = memoized((type: string): NodeKind => {
  const head = normalizeText(type)
    .replace(/^\P{L}+/u, "")
    .split(/[^\p{L}\s_-]/u, 1)[0];
  const words = head.replace(/node\s*$/i, "").split(/[\s_-]+/);
  return [type, head, words.findLast(Boolean) ?? ""].map((text) => KINDS.get(wordKey(text))).find(Boolean) ?? "other";
});

/** Reads an edge's relation, such as `is agent of`. An unknown relation is kept, in UPPER_SNAKE_CASE. */
const parseRelation = memoized((written: string): string => {
  const upperCase = normalizeText(written).toUpperCase();
  const words = upperCase.match(/[\p{L}\p{N}\p{M}]+/gu) ?? [];
  return RELATIONS.get(wordKey(written).replace(/^is/, "")) ?? words.join("_");
});

/**
 * Fixes a graph's unambiguous faults: case, character width and punctuation in types, relations and ids; synonyms for
 * types and relations; reversed edges; duplicate nodes; nodes with no text; and dangling edges. The result does not
 * depend on the order of the lists.
 */
export function normalizeGraph(graph: Required<SceneGraph>): NormalizedGraph {
  const byId = new Map<string, NormalizedNode>();
  for (const raw of graph.nodes) {
    const node = normalizeNode(raw);
    if (node.text === "") continue;
    // A node with no id can have no edges, but it still counts in the score.
    const id = raw.id === undefined || raw.id === null ? `\0${contentKey(node)}` : node.id;
    const duplicate = byId.get(id);
    if (!duplicate || contentKey(node) < contentKey(duplicate)) byId.set(id, { ...node, id });
  }
  const ids = new Set(graph.nodes.map(({ id }) => textOf(id)));
  const byBareId = new Map<string, NormalizedNode | undefined>();
  for (const id of ids)
    if (wordKey(id)) byBareId.set(wordKey(id), byBareId.has(wordKey(id)) ? undefined : byId.get(id));
  const nodeAt = (end: string): NormalizedNode | undefined =>
    ids.has(end) ? byId.get(end) : byBareId.get(wordKey(end));
  const edges: NormalizedEdge[] = [];
  for (const edge of graph.edges) {
    const [from, to] = [nodeAt(textOf(edge.source)), nodeAt(textOf(edge.target))];
    if (!from || !to || from === to) continue;
    const relation = parseRelation(textOf(edge.relation));
    edges.push(isBackwards(from.kind, relation, to.kind) ? { from: to, relation, to: from } : { from, relation, to });
  }
  return { nodes: [...byId.values()], edges };
}

/** A key that is equal for nodes that say the same thing. */
export function contentKey({ kind, text, action }: NormalizedNode): string {
  return `${kind}\0${text}\0${action}`;
}

function textOf(value: unknown): string {
  return typeof value === "string" ? value.trim() : typeof value === "number" ? String(value) : "";
}

export function normalizeNode(node: SceneNode): NormalizedNode {
  const [name, sentence] = [normalizeText(textOf(node.name)), normalizeText(textOf(node.semantic_context))];
  const named = parseKind(textOf(node.type));
  const kind = named === "other" && sentence !== "" ? "event" : named;
  const hasSentence = kind === "event" && sentence !== "";
  return { id: textOf(node.id), kind, text: hasSentence ? sentence : name, action: hasSentence ? name : "" };
}

function isBackwards(from: NodeKind, relation: string, to: NodeKind): boolean {
  if (relation === "AGENT_OF") return from === "event" && to !== "event";
  if (relation === "TARGET_OF" || relation === "LOCATED_IN") return to === "event" && from !== "event";
  return relation === "HAS_PROP" && from === "prop" && to !== "prop";
}
