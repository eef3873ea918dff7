import type { GraphOrCaption } from "../../../drama/graph/align/alignment.js";
import {
  type AlignmentReport,
  type ClaimReport,
  labelClaim,
  type Side,
} from "../../../drama/graph/score/alignment-report.js";
import type { ShownAlignment, ShownClaim, ShownGraph, ShownPassage, ShownSide } from "./details.js";
import { toShownGraph } from "./shown-graph.js";

/** The two things that were scored. A side that is not at hand is shown as the list of its claims. */
export type ScoredSides = Partial<Record<Side, GraphOrCaption>>;

/** Prepares an alignment for `AlignmentView`: it finds each claim in its text, and its evidence in the other. */
export function toShownAlignment(report: AlignmentReport, sides: ScoredSides): ShownAlignment {
  const { reward, semantic_f1, structural_f1, precision, recall, contradicted_share, invented_share } = report;
  const show = (side: Side, others: readonly ClaimReport[]): ShownSide => {
    const [given, claims] = [sides[side], report[`${side}_claims`]];
    const graph = given && "graph" in given ? toShownGraph(given.graph, side) : null;
    const caption = given && "caption" in given ? given.caption : claims.map(({ text }) => text).join("\n");
    return {
      graph,
      passages: graph
        ? markEvents(graph, claims)
        : [{ node: null, pieces: markClaims(caption, [...claims.entries()]) }],
      claims: claims.map((claim) => toShownClaim(claim, side, others)),
    };
  };
  const texts = (items: readonly { text: string }[]): string[] => items.map(({ text }) => text);
  const links = {
    matched: report.matched.map(({ reference, candidate }) => `${reference} ≈ ${candidate}`),
    missing: texts(report.missing),
    invented: texts(report.invented),
  };
  return {
    scores: { reward, semantic_f1, structural_f1, precision, recall, contradicted_share, invented_share },
    explanation: report.explanation,
    reference: show("reference", report.candidate_claims),
    candidate: show("candidate", report.reference_claims),
    outOfOrder: report.out_of_order,
    links: precision === null ? links : null,
  };
}

export function toShownClaim(claim: ClaimReport, side: Side, others: readonly ClaimReport[]): ShownClaim {
  const { text, evidence, evidence_events: events, credit, weight, note } = claim;
  const isEvidence = (other: ClaimReport): boolean =>
    other.event === null ? (evidence ?? "").includes(other.text) : events.includes(other.event);
  const evidenceClaims = others.flatMap((other, at) => (isEvidence(other) ? at : []));
  return { text, label: labelClaim(claim, side), credit, weight, note, evidence, evidenceClaims };
}

function markEvents({ nodes }: ShownGraph, claims: readonly ClaimReport[]): ShownPassage[] {
  return nodes.flatMap(({ id, kind, text }, node) => {
    if (kind !== "event") return [];
    const own = [...claims.entries()].filter(([, { event }]) => event === id);
    // A node's text is normalised, and a claim is quoted as it was written, so it may not be found there.
    const isFound = own.every(([, claim]) => text.includes(claim.text));
    return { node, pieces: markClaims(isFound ? text : own.map(([, claim]) => claim.text).join(" "), own) };
  });
}

/** Cuts a text at its claims, which come in its order. The pieces join to the whole text. */
function markClaims(text: string, claims: readonly [number, ClaimReport][]): ShownPassage["pieces"] {
  const pieces: ShownPassage["pieces"] = [];
  let end = 0;
  for (const [claim, { text: quoted }] of claims) {
    const start = text.indexOf(quoted, end);
    if (start < 0) continue;
    pieces.push({ text: text.slice(end, start), claim: null }, { text: quoted, claim });
    end = start + quoted.length;
  }
  return [...pieces, { text: text.slice(end), claim: null }].filter((piece) => piece.text !== "");
}
