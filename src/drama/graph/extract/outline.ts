import type { SceneEdge, SceneGraph, SceneNode } from "../schema.js";

export interface OutlineEntity {
  id: string;
  name: string;
}

/** One event. `agents` do it, `targets` undergo it, and `scenes` locate it; all three hold ids. */
export interface OutlineEvent {
  doers: string[];
  action: string;
  recipients: string[];
  scenes: string[];
  sentence: string;
}

/** What both extractors produce: entities, and events in story order. Its timeline cannot have a gap or a cycle. */
export interface Outline {
  characters: OutlineEntity[];
  props: OutlineEntity[];
  scenes: OutlineEntity[];
  holders: [character: string, prop: string][];
  beats: OutlineEvent[];
}

export function outlineToGraph({ characters, props, scenes, holders, beats }: Outline): Required<SceneGraph> {
  const typed = (list: OutlineEntity[], type: string): SceneNode[] => list.map(({ id, name }) => ({ id, type, name }));
  const nodes = [...typed(characters, "Character"), ...typed(props, "Prop"), ...typed(scenes, "Scene")];
  const edges: SceneEdge[] = holders.map(([source, target]) => ({ source, relation: "HAS_PROP", target }));
  for (const [index, beat] of beats.entries()) {
    const id = `e${index + 1}`;
    nodes.push({ id, type: "Event", name: beat.action, semantic_context: beat.sentence });
    for (const source of new Set(beat.doers)) edges.push({ source, relation: "AGENT_OF", target: id });
    for (const target of new Set(beat.recipients)) edges.push({ source: id, relation: "TARGET_OF", target });
    for (const target of new Set(beat.scenes)) edges.push({ source: id, relation: "LOCATED_IN", target });
    if (index > 0) edges.push({ source: `e${index}`, relation: "NEXT_EVENT", target: id });
  }
  return { nodes, edges };
}
