import type { NodeKind } from "../schema.js";

export type ProfileName = "robust" | "saga";

/** One side of a comparison. A graph is not yet validated. */
export type GraphOrCaption = { graph: unknown } | { caption: string };

/** A claim, of kind `event`. Under the `saga` profile it is an edge, of kind `link`. */
export interface AlignedItem {
  kind: NodeKind | "link";
  text: string;
}

export interface AlignedPair {
  kind: AlignedItem["kind"];
  reference: string;
  candidate: string;
  /** From 0 to 1. */
  credit: number;
  /** Why a rule reduced the credit, if one did. */
  note: string | null;
}

/**
 * What the other text makes of a claim. `unsupported`: it does not say. `invented` is for a candidate's claim that is
 * unsupported and also unlike anything in the reference. `repeated` is for one that the candidate has already made.
 */
export type Verdict = "supported" | "unsupported" | "invented" | "contradicted" | "repeated";

/** A clause of one text, checked against the other. Both `text` and `evidence` are quoted as they were written. */
export interface CheckedClaim {
  text: string;
  /** The ids of the event nodes that hold the claim and its evidence. Null and empty for a caption. */
  event: string | null;
  evidenceEvents: string[];
  /** The other text's sentences that it was checked against. Null if the other text has none. */
  evidence: string | null;
  verdict: Verdict;
  /** From 0 to 1. Precision and recall are each the sum of their claims' credits over the sum of their weights. */
  credit: number;
  /** 1 for most claims, more for a contradicted or invented one, and less for a detail that a graph leaves out. */
  weight: number;
  /** Why a rule reduced the credit, if one did. */
  note: string | null;
}

/** The figures behind the two F1 scores. The `saga` profile has none of them, and gives null. */
export interface ScoreParts {
  /** How far the reference supports the candidate's claims. */
  precision: number | null;
  /** How far the candidate entails the reference's claims. */
  recall: number | null;
  /** The share of pairs of supported claims that the candidate tells in the reference's order. Null if it has none. */
  order: number | null;
  /** The shares of the candidate's claims that have these verdicts. */
  contradictedShare: number | null;
  inventedShare: number | null;
}

export interface Alignment extends ScoreParts {
  /** 0.725 × `semanticF1` (what happens) + 0.275 × `structuralF1` (in what order). All three have four decimals. */
  reward: number;
  semanticF1: number;
  structuralF1: number;
  /** The reference's claims that are supported, each with the candidate's sentences that entail it. */
  matched: AlignedPair[];
  /** What only the reference has. */
  missing: AlignedItem[];
  /** What only the candidate has. */
  invented: AlignedItem[];
  /** Passages that cannot both be true. */
  contradicted: { reference: string; candidate: string }[];
  /** Consecutive reference events that the candidate does not put in that order. */
  outOfOrder: { earlier: string; later: string }[];
  /** Every claim of each side, in its order. Empty under the `saga` profile. */
  referenceClaims: CheckedClaim[];
  candidateClaims: CheckedClaim[];
}

export const SEMANTIC_WEIGHT = 0.725;
export const STRUCTURAL_WEIGHT = 0.275;

/** Raised whenever the default profile's scores change, so that stored scores are never mixed with new ones. */
export const SCORER_VERSION = 2;

export function f1(precision: number, recall: number): number {
  return precision + recall > 0 ? (2 * precision * recall) / (precision + recall) : 0;
}
