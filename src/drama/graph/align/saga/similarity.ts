import { cosineTable } from "../../../../models/embeddings/cosines.js";
import { sum } from "../../../../support/numbers.js";
import type { Embedded } from "../alignment.js";
import { bestMatching } from "../assignment.js";
import { characterSimilarity, type Label, plainSimilarity } from "./labels.js";
import type { SagaGraph, Vertex } from "./read-graph.js";

const RELATION_WEIGHTS = Object.entries({ AGENT_OF: 1.5, TARGET_OF: 1.2, LOCATED_IN: 0.8, HAS_PROP: 0.5 });
const TEXT_SHARE = 0.65;
const NEIGHBOURHOOD_SHARE = 0.35;

/** The published similarities between a reference's vertices and a candidate's, each worked out once. */
export class Similarity {
  private readonly cosines: Float64Array;
  private readonly events: Float64Array;
  private readonly characters: Float64Array;

  constructor(
    private readonly reference: Embedded<SagaGraph>,
    private readonly candidate: Embedded<SagaGraph>,
  ) {
    this.cosines = cosineTable(reference.vectors, candidate.vectors);
    this.events = new Float64Array(this.cosines.length).fill(Number.NaN);
    this.characters = this.events.slice();
  }

  cosine(r: Vertex, c: Vertex): number {
    return this.cosines[this.cell(r, c)];
  }

  /** Of two vertices of one type. */
  of(r: Vertex, c: Vertex): number {
    if (r.type === "Event") return this.asEvents(r, c);
    if (r.type !== "Character") return plainSimilarity(r.label as Label, c.label as Label, this.cosine(r, c));
    const cell = this.cell(r, c);
    if (Number.isNaN(this.characters[cell]))
      this.characters[cell] = characterSimilarity(r.label as Label, c.label as Label, this.cosine(r, c));
    return this.characters[cell];
  }

  /** Whether `of` might reach a threshold, at the cost of a cosine alone. */
  mayReach(r: Vertex, c: Vertex, threshold: number): boolean {
    return r.type !== "Event" || TEXT_SHARE * this.cosine(r, c) + NEIGHBOURHOOD_SHARE + 1e-6 >= threshold;
  }

  asEvents(r: Vertex, c: Vertex): number {
    const cell = this.cell(r, c);
    if (Number.isNaN(this.events[cell])) this.events[cell] = this.eventSimilarity(r, c);
    return this.events[cell];
  }

  private eventSimilarity(r: Vertex, c: Vertex): number {
    const ours = this.reference.graph.neighbourhoods[r.textIndex];
    const theirs = this.candidate.graph.neighbourhoods[c.textIndex];
    if (!ours?.size && !theirs?.size) return this.cosine(r, c);
    let [total, weights] = [0, 0];
    for (const [relation, weight] of RELATION_WEIGHTS) {
      const [x, y] = [ours?.get(relation), theirs?.get(relation)];
      if (x || y) weights += weight;
      if (x && y) total += weight * this.listSimilarity(x, y);
    }
    return TEXT_SHARE * this.cosine(r, c) + NEIGHBOURHOOD_SHARE * (weights > 0 ? total / weights : 0.5);
  }

  private listSimilarity(x: Vertex[], y: Vertex[]): number {
    const worthOf = (r: Vertex, c: Vertex): number => (r.type === c.type ? this.of(r, c) : 0);
    if (x.length === 1 && y.length === 1) return worthOf(x[0], y[0]);
    const pairs = x.flatMap((r, row) => y.map((c, column) => ({ row, column, worth: worthOf(r, c) })));
    // The bonus keeps negative pairs in, as the published scorer does.
    return sum(bestMatching(pairs, 2).map(({ worth }) => worth)) / Math.max(x.length, y.length);
  }

  private cell(r: Vertex, c: Vertex): number {
    return r.textIndex * this.candidate.vectors.length + c.textIndex;
  }
}
