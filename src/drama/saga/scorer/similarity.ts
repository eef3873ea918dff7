import type { Vector } from "../../../models/embeddings/cosines.js";
import { cosineTable } from "../../../models/embeddings/cosines.js";
import { sum } from "../../../support/numbers.js";
import { bestMatching } from "./assignment.js";
import { characterSimilarity, type Label, plainSimilarity } from "./labels.js";
import type { SagaGraph, Vertex } from "./read-graph.js";

/** A graph, with a vector for each of its `texts`. */
export interface EmbeddedGraph {
  graph: SagaGraph;
  vectors: Vector[];
}

const RELATION_WEIGHTS = Object.entries({ AGENT_OF: 1.5, TARGET_OF: 1.2, LOCATED_IN: 0.8, HAS_PROP: 0.5 });
/** The weights of an event's sentence, and of its linked entities, in the similarity of two events. */
const TEXT_SHARE = 0.65;
const NEIGHBOURHOOD_SHARE = 0.35;

/** The SAGA paper's similarities between a node of the reference scene graph (`r`) and a candidate's (`c`), memoised. */
export class Similarity {
  private readonly cosines: Float64Array;
  private readonly events: Float64Array;
  private readonly characters: Float64Array;

  constructor(
    private readonly reference: EmbeddedGraph,
    private readonly candidate: EmbeddedGraph,
  ) {
    this.cosines = cosineTable(reference.vectors, candidate.vectors);
    this.events = new Float64Array(this.cosines.length).fill(Number.NaN);
    this.characters = this.events.slice();
  }

  cosine(r: Vertex, c: Vertex): number {
    return this.cosines[this.cell(r, c)];
  }

  /** The similarity of two vertices of the same type. */
  between(r: Vertex, c: Vertex): number {
    if (r.type === "Event") return this.asEvents(r, c);
    if (r.type !== "Character") return plainSimilarity(r.label as Label, c.label as Label, this.cosine(r, c));
    const cell = this.cell(r, c);
    if (Number.isNaN(this.characters[cell]))
      this.characters[cell] = characterSimilarity(r.label as Label, c.label as Label, this.cosine(r, c));
    return this.characters[cell];
  }

  /** A cheap upper bound: whether `between` could reach `threshold`, judging by the cosine alone. */
  mayReach(r: Vertex, c: Vertex, threshold: number): boolean {
    return r.type !== "Event" || TEXT_SHARE * this.cosine(r, c) + NEIGHBOURHOOD_SHARE + 1e-6 >= threshold;
  }

  asEvents(r: Vertex, c: Vertex): number {
    const cell = this.cell(r, c);
    if (Number.isNaN(this.events[cell])) this.events[cell] = this.eventSimilarity(r, c);
    return this.events[cell];
  }

  /** Mixes the cosine of two events' sentences with how well their linked entities match. */
  private eventSimilarity(r: Vertex, c: Vertex): number {
    const ref = this.reference.graph.neighbourhoods[r.textIndex];
    const cand = this.candidate.graph.neighbourhoods[c.textIndex];
    if (!ref?.size && !cand?.size) return this.cosine(r, c);
    let [total, weights] = [0, 0];
    for (const [relation, weight] of RELATION_WEIGHTS) {
      const [x, y] = [ref?.get(relation), cand?.get(relation)];
      if (x || y) weights += weight;
      if (x && y) total += weight * this.listSimilarity(x, y);
    }
    return TEXT_SHARE * this.cosine(r, c) + NEIGHBOURHOOD_SHARE * (weights > 0 ? total / weights : 0.5);
  }

  private listSimilarity(x: Vertex[], y: Vertex[]): number {
    const weightOf = (r: Vertex, c: Vertex): number => (r.type === c.type ? this.between(r, c) : 0);
    if (x.length === 1 && y.length === 1) return weightOf(x[0], y[0]);
    const pairs = x.flatMap((r, row) => y.map((c, column) => ({ row, column, weight: weightOf(r, c) })));
    // The bonus keeps pairs of negative similarity in the matching, as the published scorer does.
    return sum(bestMatching(pairs, 2).map(({ weight }) => weight)) / Math.max(x.length, y.length);
  }

  private cell(r: Vertex, c: Vertex): number {
    return r.textIndex * this.candidate.vectors.length + c.textIndex;
  }
}
