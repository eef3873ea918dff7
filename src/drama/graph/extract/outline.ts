import type { SceneEdge, SceneGraph, SceneNode } from "../schema.js";

export interface OutlineEntity {
  id: string;
  name: string;
}

/** One event. `agents` do it, `targets` undergo it, and `scenes` locate it; all three hold ids. */
export interface OutlineEvent {
  agents: string[];
  action: string;
  targets: string[];
  scenes: string[];
  sentence: string;
}

/** A caption's entities, and its events in story order: a simpler form of a scene graph, whose timeline is one chain. */
export interface Outline {
  characters: OutlineEntity[];
  props: OutlineEntity[];
  scenes: OutlineEntity[];
  holders: [character: string, prop: string][];
  events: OutlineEvent[];
}

export function outlineToGraph({ characters, props, scenes, holders, events }: Outline): Required<SceneGraph> {
  const typed = (list: OutlineEntity[], type: string): SceneNode[] => list.map(({ id, name }) => ({ id, type, name }));
  const nodes = [...typed(characters, "Character"), ...typed(props, "Prop"), ...typed(scenes, "Scene")];
  const edges: SceneEdge[] = holders.map(([source, target]) => ({ source, relation: "HAS_PROP", target }));
  for (const [index, event] of events.entries()) {
    const id = `e${index + 1}`;
    nodes.push({ id, type: "Event", name: event.action, semantic_context: event.sentence });
    for (const source of new Set(event.agents)) edges.push({ source, relation: "AGENT_OF", target: id });
    for (const target of new Set(event.targets)) edges.push({ source: id, relation: "TARGET_OF", target });
    for (const target of new Set(event.scenes)) edges.push({ source: id, relation: "LOCATED_IN", target });
    if (index > 0) edges.push({ source: `e${index}`, relation: "NEXT_EVENT", target: id });
  }
  return { nodes, edges };
}
