import { memoized } from "../../support/memo.js";
import { plain } from "./language/words.js";
import type { Kind, SceneGraph, SceneNode } from "./schema.js";
import { bareWord } from "./spelling.js";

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
    entries.flatMap(([name, words]) => [bareWord(name), ...words.split(" ")].map((word) => [word, name as Name])),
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

/** Also reads `Main Character`, `Event 2`, `SceneNode`, `Prop (ring)` and `Character/Person`. */
const kindOf = memoized((type: string): Kind => {
  const head = plain(type)
    .replace(/^\P{L}+/u, "")
    .split(/[^\p{L}\s_-]/u, 1)[0];
  const lastWord =
    head
      .replace(/node\s*$/i, "")
      .split(/[\s_-]+/)
      .findLast(Boolean) ?? "";
  return [type, head, lastWord].map((words) => KINDS.get(bareWord(words))).find(Boolean) ?? "other";
});

/** Also reads `is agent of`. */
const relationOf = memoized(
  (written: string): string =>
    RELATIONS.get(bareWord(written).replace(/^is/, "")) ??
    (
      plain(written)
        .toUpperCase()
        .match(/[\p{L}\p{N}\p{M}]+/gu) ?? []
    ).join("_"),
);

/**
 * Mends what has one reading: letter case, width and punctuation in a type, relation or id, other words for a type or
 * relation, an edge that points the wrong way, a node listed twice, a node with no text, and an edge to nowhere. The
 * result does not depend on the order of the lists.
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
  const ids = new Set(graph.nodes.map(({ id }) => textOf(id)));
  const byBareId = new Map<string, TidyNode | undefined>();
  for (const id of ids)
    if (bareWord(id)) byBareId.set(bareWord(id), byBareId.has(bareWord(id)) ? undefined : byId.get(id));
  const nodeAt = (end: string): TidyNode | undefined => (ids.has(end) ? byId.get(end) : byBareId.get(bareWord(end)));
  const edges: TidyEdge[] = [];
  for (const edge of graph.edges) {
    const [from, to] = [nodeAt(textOf(edge.source)), nodeAt(textOf(edge.target))];
    if (!from || !to || from === to) continue;
    const relation = relationOf(textOf(edge.relation));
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
  const named = kindOf(textOf(node.type));
  const kind = named === "other" && sentence !== "" ? "event" : named;
  const isTold = kind === "event" && sentence !== "";
  return { id: textOf(node.id), kind, text: isTold ? sentence : name, action: isTold ? name : "" };
}

function isBackwards(from: Kind, relation: string, to: Kind): boolean {
  if (relation === "AGENT_OF") return from === "event" && to !== "event";
  if (relation === "TARGET_OF" || relation === "LOCATED_IN") return to === "event" && from !== "event";
  return relation === "HAS_PROP" && from === "prop" && to !== "prop";
}
