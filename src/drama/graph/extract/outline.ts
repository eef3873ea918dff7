import type { SceneEdge, SceneGraph, SceneNode } from "../schema.js";

export interface Named {
  id: string;
  name: string;
}

/** Its lists hold ids. */
export interface Beat {
  doers: string[];
  action: string;
  recipients: string[];
  scenes: string[];
  sentence: string;
}

/** A graph without its plumbing: the beats are in order, so the timeline can have no gap and no ring. */
export interface Outline {
  characters: Named[];
  props: Named[];
  scenes: Named[];
  holders: [character: string, prop: string][];
  beats: Beat[];
}

export function graphOfOutline({ characters, props, scenes, holders, beats }: Outline): Required<SceneGraph> {
  const typed = (list: Named[], type: string): SceneNode[] => list.map(({ id, name }) => ({ id, type, name }));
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
