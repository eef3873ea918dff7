import type { Vector } from "../../../models/embeddings/cosines.js";
import type { Kind, SceneGraph } from "../schema.js";
import type { Thresholds } from "./thresholds.js";

/** A node, or as a `link` an edge. */
export interface AlignedItem {
  kind: Kind | "link";
  text: string;
}

export interface AlignedPair {
  kind: AlignedItem["kind"];
  reference: string;
  candidate: string;
  /** From 0 to 1. */
  credit: number;
  /** Why the credit was cut, where a rule cut it. */
  note: string | null;
}

export interface Alignment {
  /** 0.725 × `semanticF1` + 0.275 × `structuralF1`. All three have four decimals. */
  reward: number;
  semanticF1: number;
  structuralF1: number;
  matched: AlignedPair[];
  /** In the reference alone. */
  missing: AlignedItem[];
  /** In the candidate alone. */
  invented: AlignedItem[];
  /** Reference events that follow one another, and that the candidate does not put in that order. */
  outOfOrder: { earlier: string; later: string }[];
}

export const SEMANTIC_WEIGHT = 0.725;
export const STRUCTURAL_WEIGHT = 0.275;

/** One way to score. A graph is read once, and then serves any number of comparisons. */
export interface Profile<Read> {
  read(graph: Required<SceneGraph>, side: string): Read;
  /** What must be embedded, in the order in which `align` gets the vectors. */
  texts(graph: Read): string[];
  /** The result, where it needs no vectors. */
  settle(reference: Read, candidate: Read): Alignment | undefined;
  align(reference: Embedded<Read>, candidate: Embedded<Read>, thresholds: Thresholds): Alignment;
}

export interface Embedded<Read> {
  graph: Read;
  vectors: Vector[];
}

export function f1(precision: number, recall: number): number {
  return precision + recall > 0 ? (2 * precision * recall) / (precision + recall) : 0;
}

export function describeLink(from: string, relation: string, to: string): string {
  return `${from} -${relation}-> ${to}`;
}
