import { Timeline } from "../../graph/align/timeline.js";
import { badGraph, type SceneGraph } from "../../graph/schema.js";
import { type Label, parseLabel, trim } from "./labels.js";

/** A node as SAGA's scorer sees it. Nodes with the same type and text are one vertex. */
export interface Vertex {
  type: string;
  text: string;
  /** Its index in the graph's `texts`. */
  textIndex: number;
  /** `text` split into a role and a name, for comparing. Undefined for an event. */
  label: Label | undefined;
}

/** An edge, from `head` to `tail`. */
export interface Triplet {
  head: Vertex;
  relation: string;
  tail: Vertex;
}

/** The entities that are linked to an event, by relation. */
export type Neighbourhood = Map<string, Vertex[]>;

export interface SagaGraph {
  texts: string[];
  /** The edges other than NEXT_EVENT. */
  semantic: Triplet[];
  /** Whether there is any NEXT_EVENT edge. */
  hasOrderEdges: boolean;
  /** Each event's linked entities, by its `textIndex`. */
  neighbourhoods: (Neighbourhood | undefined)[];
  /** The vertices on the timeline, indexed as `timeline` numbers them. */
  ordered: Vertex[];
  timeline: Timeline;
  /** How many pairs of events the timeline puts in an order. */
  orderedPairs: number;
}

const PYTHON_NAMES: Record<string, string> = { null: "None", undefined: "None", true: "True", false: "False" };

/** Converts an id to text as Python's `str` does. */
function pythonStr(id: unknown): string {
  return typeof id === "string" ? id : (PYTHON_NAMES[String(id)] ?? JSON.stringify(id));
}

/** Reads graphs as SAGA's published scorer does, and rejects those on which it throws. `graphName` is for errors. */
export function readSagaGraph({ nodes, edges }: Required<SceneGraph>, graphName: string): SagaGraph {
  const text = (value: unknown, fallback: string, name: string): string => {
    if (value === undefined || typeof value === "string") return trim(value ?? fallback);
    throw badGraph(
      graphName,
      `has a ${name} that is not text, which the saga profile cannot read. Use the robust profile`,
    );
  };
  const texts = new Map<string, number>();
  const vertices = new Map<string, Vertex>();
  const entries = new Map<string, [type: string, text: string]>();
  for (const node of nodes) {
    const type = text(node.type, "Unknown", "type");
    const context =
      type === "Event" && !["[]", "{}"].includes(JSON.stringify(node.semantic_context)) && node.semantic_context;
    const nodeText = context ? text(context, "", "semantic_context") : text(node.name, "", "name");
    if (nodeText !== "") entries.set(pythonStr(node.id), [type, nodeText]);
  }
  const vertexById = new Map<string, Vertex>();
  for (const [id, [type, nodeText]] of entries) {
    const key = `${type.length} ${type}${nodeText}`;
    const textIndex = texts.get(nodeText) ?? texts.size;
    const vertex = vertices.get(key) ?? {
      type,
      text: nodeText,
      textIndex,
      label: type === "Event" ? undefined : parseLabel(nodeText),
    };
    texts.set(nodeText, textIndex);
    vertices.set(key, vertex);
    vertexById.set(id, vertex);
  }

  const neighbourhoodById = new Map(
    [...vertexById].filter(([, { type }]) => type === "Event").map(([id]): [string, Neighbourhood] => [id, new Map()]),
  );
  const semantic: Triplet[] = [];
  const orderEdges: Triplet[] = [];
  for (const edge of edges) {
    const relation = text(edge.relation, "", "relation").toUpperCase();
    const [source, target] = [pythonStr(edge.source), pythonStr(edge.target)];
    const [head, tail] = [vertexById.get(source), vertexById.get(target)];
    if (!head || !tail) continue;
    if (relation !== "") (relation === "NEXT_EVENT" ? orderEdges : semantic).push({ head, relation, tail });
    if (relation === "NEXT_EVENT" || neighbourhoodById.has(source) === neighbourhoodById.has(target)) continue;
    const neighbourhood = (neighbourhoodById.get(source) ?? neighbourhoodById.get(target)) as Neighbourhood;
    neighbourhood.set(relation, [...(neighbourhood.get(relation) ?? []), neighbourhoodById.has(source) ? tail : head]);
  }
  const neighbourhoods: SagaGraph["neighbourhoods"] = [];
  for (const [id, neighbourhood] of neighbourhoodById)
    neighbourhoods[(vertexById.get(id) as Vertex).textIndex] = neighbourhood;

  const steps = orderEdges.filter(({ head, tail }) => head !== tail);
  const ordered = [...new Set(steps.flatMap(({ head, tail }) => [head, tail]))];
  const links = steps.map(({ head, tail }) => [ordered.indexOf(head), ordered.indexOf(tail)] as const);
  const timeline = new Timeline(ordered.length, links);
  const hasOrderEdges = orderEdges.length > 0;
  const orderedPairs = timeline.countPaths();
  return { texts: [...texts.keys()], semantic, hasOrderEdges, neighbourhoods, ordered, timeline, orderedPairs };
}
