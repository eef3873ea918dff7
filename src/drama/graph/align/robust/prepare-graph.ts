import { type ContentWords, findContentWords } from "../../language/content-words.js";
import { EntityMasker } from "../../language/entity-masker.js";
import { type Label, parseCharacterLabel, parseObjectLabel, parseRoleLabel } from "../../language/labels.js";
import { findCues, type MeaningCues } from "../../language/meaning-cues.js";
import { HAN } from "../../language/words.js";
import { type NormalizedGraph, type NormalizedNode, normalizeGraph } from "../../normalize-graph.js";
import type { NodeKind, SceneGraph } from "../../schema.js";
import { Timeline } from "../timeline.js";
import { byText, canonicalOrder } from "./canonical-order.js";

/** A character, prop or scene. Here and below, a field that ends in `At` indexes the graph's `texts` and their vectors. */
export interface Entity {
  index: number;
  kind: Exclude<NodeKind, "event">;
  text: string;
  label: Label;
  descriptionAt: number | undefined;
  nameAt: number | undefined;
  links: Link[];
}

export interface GraphEvent {
  index: number;
  kind: "event";
  text: string;
  /** The event's sentence, with its characters replaced by pronouns. */
  sentenceAt: number;
  /** The same with props and scenes replaced too. Undefined if the sentence names none. */
  actionAt: number | undefined;
  isChinese: boolean;
  cues: MeaningCues;
  content: ContentWords;
  /** The characters that the sentence refers to, in order. An entry is undefined where the referent is unclear. */
  mentioned: (Entity | undefined)[];
  agents: Entity[];
  targets: Entity[];
  /** Its place on the timeline, from 0 to 1. */
  position: number;
  links: Link[];
}

export type GraphNode = Entity | GraphEvent;

/** An edge that is not part of the timeline. */
export interface Link {
  from: GraphNode;
  relation: string;
  to: GraphNode;
  /** How many times the graph lists this edge. */
  times: number;
}

/** A graph prepared for the robust profile. Its order depends only on its content, not on how its lists were ordered. */
export interface PreparedGraph {
  entities: Entity[];
  events: GraphEvent[];
  links: Link[];
  timeline: Timeline;
  texts: string[];
}

export function prepareGraph(graph: Required<SceneGraph>): PreparedGraph {
  const normalized = mergeDuplicateNodes(normalizeGraph(graph));
  const nodes = canonicalOrder(normalized);
  const texts = new Map<string, number>();
  const textIndex = (text: string): number => {
    if (!texts.has(text)) texts.set(text, texts.size);
    return texts.get(text) as number;
  };
  const prepared = new Map<NormalizedNode, GraphNode>();
  const eventNodes = nodes.filter(({ kind }) => kind === "event");
  const eventText = eventNodes.map(({ text }) => text).join("\n");

  const entities: Entity[] = [];
  for (const node of nodes) {
    const { kind, text } = node;
    if (kind === "event") continue;
    const label = kind === "character" ? characterLabel(text, eventText) : parseObjectLabel(text);
    const descriptionAt = label.description === "" ? undefined : textIndex(label.description);
    const nameAt = label.name && textIndex(label.name.text);
    const entity = { index: entities.length, kind, text, label, descriptionAt, nameAt, links: [] };
    entities.push(entity);
    prepared.set(node, entity);
  }

  const masker = new EntityMasker(entities);
  const events = eventNodes.map((node, index): GraphEvent => {
    const { sentence, bare, characters } = masker.apply(node.text);
    const event: GraphEvent = {
      index,
      kind: "event",
      text: node.text,
      sentenceAt: textIndex(sentence),
      actionAt: bare === sentence ? undefined : textIndex(bare),
      isChinese: HAN.test(sentence),
      cues: findCues(sentence),
      content: findContentWords(bare),
      mentioned: characters.map((place) => entities[place]),
      agents: [],
      targets: [],
      position: 0,
      links: [],
    };
    prepared.set(node, event);
    return event;
  });

  const steps: [number, number][] = [];
  const listed: Link[] = [];
  for (const edge of normalized.edges) {
    const [from, to] = [prepared.get(edge.from) as GraphNode, prepared.get(edge.to) as GraphNode];
    if (edge.relation === "NEXT_EVENT" && from.kind === "event" && to.kind === "event")
      steps.push([from.index, to.index]);
    else listed.push({ from, relation: edge.relation, to, times: 1 });
  }
  const links = mergeDuplicateLinks(listed, entities.length);
  for (const link of links) attachLink(link);
  steps.sort((a, b) => a[0] - b[0] || a[1] - b[1]);
  const timeline = new Timeline(events.length, steps);
  for (const event of events) {
    let earlierMinusLater = 0;
    for (let other = 0; other < events.length; other++)
      earlierMinusLater += Number(timeline.hasPath(other, event.index)) - Number(timeline.hasPath(event.index, other));
    event.position = 0.5 + earlierMinusLater / (2 * Math.max(1, events.length - 1));
  }
  return { entities, events, links, timeline, texts: [...texts.keys()] };
}

/** Sorts links, and merges equal ones by counting them in `times`. */
function mergeDuplicateLinks(listed: Link[], entityCount: number): Link[] {
  const rank = ({ kind, index }: GraphNode): number => (kind === "event" ? entityCount + index : index);
  const compare = (a: Link, b: Link): number =>
    rank(a.from) - rank(b.from) || rank(a.to) - rank(b.to) || byText(a.relation, b.relation);
  const links: Link[] = [];
  for (const link of listed.sort(compare)) {
    if (links.length > 0 && compare(links[links.length - 1], link) === 0) links[links.length - 1].times++;
    else links.push(link);
  }
  return links;
}

/** Records a link on its two ends, and a character's role on its event. */
function attachLink(link: Link): void {
  const { from, relation, to } = link;
  from.links.push(link);
  to.links.push(link);
  if (relation === "AGENT_OF" && from.kind === "character" && to.kind === "event") to.agents.push(from);
  if (relation === "TARGET_OF" && from.kind === "event" && to.kind === "character") from.targets.push(to);
}

/** A label alone cannot tell a name (Rose) from a noun (Rooster). An event that says "the rooster" shows it is a noun. */
function characterLabel(text: string, eventText: string): Label {
  const label = parseCharacterLabel(text);
  if (label.name?.text !== text || label.name.isHan) return label;
  const escaped = [text, text.toLowerCase()].map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const afterArticle = new RegExp(`\\b(?:[Tt]he|[Aa]n?) (?:${escaped.join("|")})\\b`);
  return afterArticle.test(eventText) ? parseRoleLabel(text) : label;
}

/** Merges nodes with the same text if they are props, scenes or named characters. Two "Guard" nodes may be two people. */
function mergeDuplicateNodes({ nodes, edges }: NormalizedGraph): NormalizedGraph {
  const firstByText = new Map<string, NormalizedNode>();
  const canonical = new Map<NormalizedNode, NormalizedNode>();
  for (const node of nodes) {
    const isUnique =
      node.kind !== "event" && (node.kind !== "character" || parseCharacterLabel(node.text).name !== undefined);
    const key = `${node.kind} ${node.text}`;
    if (isUnique && !firstByText.has(key)) firstByText.set(key, node);
    canonical.set(node, (isUnique && firstByText.get(key)) || node);
  }
  const joined = edges.map(({ from, relation, to }) => ({
    from: canonical.get(from) as NormalizedNode,
    relation,
    to: canonical.get(to) as NormalizedNode,
  }));
  return {
    nodes: nodes.filter((node) => canonical.get(node) === node),
    edges: joined.filter(({ from, to }) => from !== to),
  };
}
