import { badGraph, type SceneGraph } from "../../schema.js";
import { Timeline } from "../timeline.js";
import { type Label, readLabel, trim } from "./labels.js";

/** Nodes of one type and text are the same to the published scorer. */
export interface Vertex {
  type: string;
  text: string;
  /** Its place among the graph's distinct texts. */
  textIndex: number;
  label: Label | undefined;
}

export interface Triplet {
  head: Vertex;
  relation: string;
  tail: Vertex;
}

export type Neighbourhood = Map<string, Vertex[]>;

export interface SagaGraph {
  texts: string[];
  semantic: Triplet[];
  hasStructure: boolean;
  /** By `textIndex`. */
  neighbourhoods: (Neighbourhood | undefined)[];
  /** The vertices that the timeline orders. */
  ordered: Vertex[];
  timeline: Timeline;
  orderedPairs: number;
}

const PYTHON_NAMES: Record<string, string> = { null: "None", undefined: "None", true: "True", false: "False" };

function idOf(id: unknown): string {
  return typeof id === "string" ? id : (PYTHON_NAMES[String(id)] ?? JSON.stringify(id));
}

/** Reads a graph as the published scorer does, and refuses what makes that one throw. */
export function readSagaGraph({ nodes, edges }: Required<SceneGraph>, side: string): SagaGraph {
  const text = (value: unknown, absent: string, name: string): string => {
    if (value === undefined || typeof value === "string") return trim(value ?? absent);
    throw badGraph(side, `has a ${name} that is not text, which the saga profile cannot read. Use the robust profile`);
  };
  const texts = new Map<string, number>();
  const vertices = new Map<string, Vertex>();
  const entries = new Map<string, [type: string, text: string]>();
  for (const node of nodes) {
    const type = text(node.type, "Unknown", "type");
    const context =
      type === "Event" && !["[]", "{}"].includes(JSON.stringify(node.semantic_context)) && node.semantic_context;
    const shown = context ? text(context, "", "semantic_context") : text(node.name, "", "name");
    if (shown !== "") entries.set(idOf(node.id), [type, shown]);
  }
  const table = new Map<string, Vertex>();
  for (const [id, [type, shown]] of entries) {
    const key = `${type.length} ${type}${shown}`;
    const textIndex = texts.get(shown) ?? texts.size;
    const vertex = vertices.get(key) ?? {
      type,
      text: shown,
      textIndex,
      label: type === "Event" ? undefined : readLabel(shown),
    };
    texts.set(shown, textIndex);
    vertices.set(key, vertex);
    table.set(id, vertex);
  }

  const around = new Map(
    [...table].filter(([, { type }]) => type === "Event").map(([id]): [string, Neighbourhood] => [id, new Map()]),
  );
  const semantic: Triplet[] = [];
  const structural: Triplet[] = [];
  for (const edge of edges) {
    const relation = text(edge.relation, "", "relation").toUpperCase();
    const [source, target] = [idOf(edge.source), idOf(edge.target)];
    const [head, tail] = [table.get(source), table.get(target)];
    if (!head || !tail) continue;
    if (relation !== "") (relation === "NEXT_EVENT" ? structural : semantic).push({ head, relation, tail });
    if (relation === "NEXT_EVENT" || around.has(source) === around.has(target)) continue;
    const lists = (around.get(source) ?? around.get(target)) as Neighbourhood;
    lists.set(relation, [...(lists.get(relation) ?? []), around.has(source) ? tail : head]);
  }
  const neighbourhoods: SagaGraph["neighbourhoods"] = [];
  for (const [id, lists] of around) neighbourhoods[(table.get(id) as Vertex).textIndex] = lists;

  const steps = structural.filter(({ head, tail }) => head !== tail);
  const ordered = [...new Set(steps.flatMap(({ head, tail }) => [head, tail]))];
  const timeline = new Timeline(
    ordered.length,
    steps.map(({ head, tail }) => [ordered.indexOf(head), ordered.indexOf(tail)]),
  );
  const hasStructure = structural.length > 0;
  return {
    texts: [...texts.keys()],
    semantic,
    hasStructure,
    neighbourhoods,
    ordered,
    timeline,
    orderedPairs: timeline.countPaths(),
  };
}
