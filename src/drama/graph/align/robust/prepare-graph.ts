import { type Frame, readFrame } from "../../language/content-words.js";
import { Mask } from "../../language/entity-masker.js";
import { type Label, readCharacter, readRole, readThing } from "../../language/labels.js";
import { readStance, type Stance } from "../../language/meaning-cues.js";
import { HAN } from "../../language/words.js";
import type { Kind, SceneGraph } from "../../schema.js";
import { type NormalizedGraph, type NormalizedNode, tidyGraph } from "../../tidy.js";
import { Timeline } from "../timeline.js";
import { canonicalOrder } from "./canonical-order.js";

/** Fields that end in `At` are places in the story's `texts`, and so in its vectors. */
export interface Entity {
  index: number;
  kind: Exclude<Kind, "event">;
  text: string;
  label: Label;
  descriptionAt: number | undefined;
  nameAt: number | undefined;
  links: Link[];
}

export interface Happening {
  index: number;
  kind: "event";
  text: string;
  /** With the cast masked. */
  sentenceAt: number;
  /** With props and scenes masked too, where it names any. */
  bareAt: number | undefined;
  isChinese: boolean;
  stance: Stance;
  frame: Frame;
  /** Whom the sentence names, in order; undefined for a pronoun. */
  mentioned: (Entity | undefined)[];
  doers: Entity[];
  recipients: Entity[];
  /** From 0 to 1 along the timeline. */
  position: number;
  links: Link[];
}

export type Part = Entity | Happening;

/** An edge off the timeline. */
export interface Link {
  from: Part;
  relation: string;
  to: Part;
  /** How often the graph lists it. */
  times: number;
}

/** A graph as the robust profile sees it, in an order that follows from its content alone. */
export interface Story {
  entities: Entity[];
  events: Happening[];
  links: Link[];
  timeline: Timeline;
  texts: string[];
}

export function readStory(graph: Required<SceneGraph>): Story {
  const tidy = withoutTwins(tidyGraph(graph));
  const nodes = canonicalOrder(tidy);
  const texts = new Map<string, number>();
  const placeOf = (text: string): number => {
    if (!texts.has(text)) texts.set(text, texts.size);
    return texts.get(text) as number;
  };
  const parts = new Map<NormalizedNode, Part>();
  const eventNodes = nodes.filter(({ kind }) => kind === "event");
  const prose = eventNodes.map(({ text }) => text).join("\n");

  const entities: Entity[] = [];
  for (const node of nodes) {
    const { kind, text } = node;
    if (kind === "event") continue;
    const label = kind === "character" ? characterLabel(text, prose) : readThing(text);
    const descriptionAt = label.description === "" ? undefined : placeOf(label.description);
    const entity = {
      index: entities.length,
      kind,
      text,
      label,
      descriptionAt,
      nameAt: label.name && placeOf(label.name.text),
      links: [],
    };
    entities.push(entity);
    parts.set(node, entity);
  }

  const mask = new Mask(entities);
  const events = eventNodes.map((node, index): Happening => {
    const { sentence, bare, cast } = mask.apply(node.text);
    const stance = readStance(sentence);
    const event: Happening = {
      index,
      kind: "event",
      text: node.text,
      sentenceAt: placeOf(sentence),
      bareAt: bare === sentence ? undefined : placeOf(bare),
      isChinese: HAN.test(sentence),
      stance,
      frame: readFrame(bare),
      mentioned: cast.map((place) => entities[place]),
      doers: [],
      recipients: [],
      position: 0,
      links: [],
    };
    parts.set(node, event);
    return event;
  });

  const steps: [number, number][] = [];
  const listed: Link[] = [];
  for (const edge of tidy.edges) {
    const link = {
      from: parts.get(edge.from) as Part,
      relation: edge.relation,
      to: parts.get(edge.to) as Part,
      times: 1,
    };
    if (link.relation === "NEXT_EVENT" && link.from.kind === "event" && link.to.kind === "event")
      steps.push([link.from.index, link.to.index]);
    else listed.push(link);
  }
  const links = withoutRepeats(listed, entities.length);
  for (const link of links) attach(link);
  const timeline = new Timeline(
    events.length,
    steps.sort((a, b) => a[0] - b[0] || a[1] - b[1]),
  );
  for (const event of events) {
    let lead = 0;
    for (let other = 0; other < events.length; other++)
      lead += Number(timeline.hasPath(other, event.index)) - Number(timeline.hasPath(event.index, other));
    event.position = 0.5 + lead / (2 * Math.max(1, events.length - 1));
  }
  return { entities, events, links, timeline, texts: [...texts.keys()] };
}

/** Sorted, each with the number of times that it was listed. */
function withoutRepeats(listed: Link[], entityCount: number): Link[] {
  const rank = (part: Part): number => (part.kind === "event" ? entityCount + part.index : part.index);
  const compare = (a: Link, b: Link): number =>
    rank(a.from) - rank(b.from) ||
    rank(a.to) - rank(b.to) ||
    (a.relation < b.relation ? -1 : Number(a.relation > b.relation));
  const links: Link[] = [];
  for (const link of listed.sort(compare)) {
    if (links.length > 0 && compare(links[links.length - 1], link) === 0) links[links.length - 1].times++;
    else links.push(link);
  }
  return links;
}

function attach(link: Link): void {
  const { from, relation, to } = link;
  from.links.push(link);
  to.links.push(link);
  if (relation === "AGENT_OF" && from.kind === "character" && to.kind === "event") to.doers.push(from);
  if (relation === "TARGET_OF" && from.kind === "event" && to.kind === "character") from.recipients.push(to);
}

/** A label alone cannot tell Rose from Rooster. Events that say "the rooster" can. */
function characterLabel(text: string, prose: string): Label {
  const label = readCharacter(text);
  if (label.name?.text !== text || label.name.isHan) return label;
  const isCommon = new RegExp(`\\b(?:[Tt]he|[Aa]n?) (?:${escaped(text)}|${escaped(text.toLowerCase())})\\b`).test(
    prose,
  );
  return isCommon ? readRole(text) : label;
}

function escaped(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/** Two nodes for one office, or for one named person, are one. Two guards may be two. */
function withoutTwins({ nodes, edges }: NormalizedGraph): NormalizedGraph {
  const firsts = new Map<string, NormalizedNode>();
  const same = new Map<NormalizedNode, NormalizedNode>();
  for (const node of nodes) {
    const isUnique =
      node.kind !== "event" && (node.kind !== "character" || readCharacter(node.text).name !== undefined);
    const key = `${node.kind} ${node.text}`;
    if (isUnique && !firsts.has(key)) firsts.set(key, node);
    same.set(node, (isUnique && firsts.get(key)) || node);
  }
  const joined = edges.map(({ from, relation, to }) => ({
    from: same.get(from) as NormalizedNode,
    relation,
    to: same.get(to) as NormalizedNode,
  }));
  return {
    nodes: nodes.filter((node) => same.get(node) === node),
    edges: joined.filter(({ from, to }) => from !== to),
  };
}
