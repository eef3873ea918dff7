import { cosineTable, dot, type Vector } from "../../../../models/embeddings/cosines.js";
import { shareSide } from "../../language/antonyms.js";
import { overlapBesidesVerb } from "../../language/content-words.js";
import type { Embedded } from "../alignment.js";
import type { Calibration } from "../thresholds.js";
import type { GraphEvent, GraphNode, PreparedGraph } from "./prepare-graph.js";

/** Reference nodes and the candidate nodes that correspond to them. Only events can have several on one side. */
export interface Match<Matched extends GraphNode = GraphNode> {
  ref: Matched[];
  cand: Matched[];
  credit: number;
  note: string | null;
}

/** How much rewording a prop or scene may lower a sentence's cosine, as a fraction of `actionFull - actionFloor`. */
const OBJECT_ALLOWANCE = 0.25;

/** The fraction of the gap to a cosine of 1 that two texts close merely by sharing nearly all their words. */
const OVERLAP_BOOST = 0.6;

/** Removes the part of a cosine that comes from shared words, which make "hotel room" look like "hospital room". */
export function discountOverlap(cosine: number, wordOverlap: number): number {
  return 1 - (1 - cosine) / (1 - OVERLAP_BOOST * wordOverlap);
}

/** A reference and a candidate graph with their embeddings. In this folder, `r` is a reference node and `c` a candidate. */
export class Comparison {
  readonly ref: PreparedGraph;
  readonly cand: PreparedGraph;
  private readonly sentences: Float64Array;

  constructor(
    readonly reference: Embedded<PreparedGraph>,
    readonly candidate: Embedded<PreparedGraph>,
    readonly calibration: Calibration,
  ) {
    this.ref = reference.graph;
    this.cand = candidate.graph;
    const sentencesOf = ({ graph, vectors }: Embedded<PreparedGraph>): Vector[] =>
      graph.events.map(({ sentenceAt }) => vectors[sentenceAt]);
    this.sentences = cosineTable(sentencesOf(reference), sentencesOf(candidate));
  }

  /** The arguments index each graph's `texts`, as do an event's `sentenceAt` and `actionAt`. */
  cosine(refText: number, candText: number): number {
    if (this.ref.texts[refText] === this.cand.texts[candText]) return 1;
    return Math.min(1, dot(this.reference.vectors[refText], this.candidate.vectors[candText]));
  }

  /**
   * The similarity of two events' actions, on the scale of a cosine. The sentences are compared with their objects, so
   * that the object counts, and also without them, so that a shared object cannot hide a different action.
   */
  similarity(r: GraphEvent, c: GraphEvent): number {
    let similarity = this.sentences[r.index * this.cand.events.length + c.index];
    if (similarity > 0.99999 || this.ref.texts[r.sentenceAt] === this.cand.texts[c.sentenceAt]) return 1;
    const { actionFloor, actionFull, chineseShift } = this.calibration;
    const shift = r.isChinese && c.isChinese ? chineseShift : 0;
    const allowed = similarity + OBJECT_ALLOWANCE * (actionFull - actionFloor);
    if (r.actionAt !== undefined && c.actionAt !== undefined && allowed - shift > actionFloor)
      similarity = Math.min(allowed, this.cosine(r.actionAt, c.actionAt), 0.999);
    if (similarity - shift <= actionFloor) return similarity - shift;
    const shared = shareSide(r.cues.antonyms, c.cues.antonyms) ? 0 : overlapBesidesVerb(r.content, c.content);
    return discountOverlap(similarity, shared) - shift;
  }
}

/** A tiny weight that favours equal indices among otherwise equal pairs, so that a graph maps onto itself. */
export function tieBreak(r: GraphNode, c: GraphNode): number {
  return 1e-7 / (1 + Math.abs(r.index - c.index));
}
