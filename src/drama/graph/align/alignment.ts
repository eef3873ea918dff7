import type { Vector } from "../../../models/embeddings/cosines.js";
import type { NodeKind, SceneGraph } from "../schema.js";
import type { Thresholds } from "./thresholds.js";

/** A node, or an edge if `kind` is `link`. */
export interface AlignedItem {
  kind: NodeKind | "link";
  text: string;
}

export interface AlignedPair {
  kind: AlignedItem["kind"];
  reference: string;
  candidate: string;
  /** How well the two items match, from 0 to 1. */
  credit: number;
  /** Why a rule reduced the credit, if one did. */
  note: string | null;
}

export interface Alignment {
  /** 0.725 × `semanticF1` (what happens) + 0.275 × `structuralF1` (in what order). All three have four decimals. */
  reward: number;
  semanticF1: number;
  structuralF1: number;
  matched: AlignedPair[];
  /** What only the reference has. */
  missing: AlignedItem[];
  /** What only the candidate has. */
  invented: AlignedItem[];
  /** Consecutive reference events that the candidate does not put in that order. */
  outOfOrder: { earlier: string; later: string }[];
}

export const SEMANTIC_WEIGHT = 0.725;
export const STRUCTURAL_WEIGHT = 0.275;

/** A method of scoring graphs. A graph is prepared once, and can then be compared any number of times. */
export interface Profile<Prepared> {
  /** Validates a graph. `side` is "reference" or "candidate", for error messages. */
  check(graph: unknown, side: string): Required<SceneGraph>;
  prepare(graph: Required<SceneGraph>, side: string): Prepared;
  /** The texts to embed, in the order in which `align` expects their vectors. */
  texts(graph: Prepared): string[];
  /** The result if it needs no embeddings, as when a graph is empty. */
  alignTrivially(reference: Prepared, candidate: Prepared): Alignment | undefined;
  align(reference: Embedded<Prepared>, candidate: Embedded<Prepared>, thresholds: Thresholds): Alignment;
}

export interface Embedded<Prepared> {
  graph: Prepared;
  vectors: Vector[];
}

export function f1(precision: number, recall: number): number {
  return precision + recall > 0 ? (2 * precision * recall) / (precision + recall) : 0;
}

export function describeLink(from: string, relation: string, to: string): string {
  return `${from} -${relation}-> ${to}`;
}
