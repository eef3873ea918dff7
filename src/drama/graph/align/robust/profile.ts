import { RecapkitError } from "../../../../support/errors.js";
import { round } from "../../../../support/numbers.js";
import { checkGraph } from "../../schema.js";
import { type AlignedItem, type AlignedPair, type Profile, SEMANTIC_WEIGHT, STRUCTURAL_WEIGHT } from "../alignment.js";
import { bestMatching } from "../assignment.js";
import { compareActions } from "./compare-actions.js";
import { Comparison, type Match } from "./comparison.js";
import { matchEntities } from "./match-entities.js";
import { matchEvents } from "./match-events.js";
import { type GraphNode, type PreparedGraph, prepareGraph } from "./prepare-graph.js";
import { scoreClaims } from "./score-claims.js";
import { penalizeMisplaced, scoreOrder } from "./score-order.js";

/** The default graph scorer: the SAGA paper's reward formula, over one consistent mapping of candidate to reference. */
export const robust: Profile<PreparedGraph> = {
  check: checkGraph,
  prepare: prepareGraph,
  texts: (graph) => graph.texts,

  alignTrivially(reference, candidate) {
    if (isEmpty(reference))
      throw new RecapkitError("empty_reference", "The reference graph is empty, so nothing can be scored against it.");
    if (!isEmpty(candidate)) return undefined;
    const missing = nodesOf(reference).map(toItem);
    return { reward: 0, semanticF1: 0, structuralF1: 0, matched: [], missing, invented: [], outOfOrder: [] };
  },

  align(reference, candidate, thresholds) {
    const comparison = new Comparison(reference, candidate, thresholds);
    const actions = compareActions(comparison);
    const entityMatches = matchEntities(comparison, bestMatching(actions));
    const { agreement, placed } = penalizeMisplaced(comparison, matchEvents(comparison, actions, entityMatches));
    const matches: Match[] = [...entityMatches, ...placed.sort((a, b) => a.ref[0].position - b.ref[0].position)];
    const matchOf = new Map<GraphNode, Match>();
    for (const match of matches) for (const node of [...match.ref, ...match.cand]) matchOf.set(node, match);

    const claims = scoreClaims(comparison, matchOf);
    const order = scoreOrder(comparison, matchOf, agreement);
    const semanticF1 = round(claims.semanticF1, 4);
    const structuralF1 = round(order.structuralF1 ?? semanticF1, 4);
    const unmatched = (graph: PreparedGraph): AlignedItem[] =>
      nodesOf(graph)
        .filter((node) => !matchOf.has(node))
        .map(toItem);
    return {
      reward: round(SEMANTIC_WEIGHT * semanticF1 + STRUCTURAL_WEIGHT * structuralF1, 4),
      semanticF1,
      structuralF1,
      matched: matches.map(toPair),
      missing: [...unmatched(reference.graph), ...claims.missingLinks],
      invented: [...unmatched(candidate.graph), ...claims.inventedLinks],
      outOfOrder: order.outOfOrder,
    };
  },
};

function isEmpty({ entities, events }: PreparedGraph): boolean {
  return entities.length + events.length === 0;
}

function nodesOf({ entities, events }: PreparedGraph): GraphNode[] {
  return [...entities, ...events.toSorted((a, b) => a.position - b.position)];
}

function toItem({ kind, text }: GraphNode): AlignedItem {
  return { kind, text };
}

function toPair({ ref, cand, credit, note }: Match): AlignedPair {
  const joinTexts = (nodes: GraphNode[]): string => nodes.map(({ text }) => text).join(" + ");
  return { kind: ref[0].kind, reference: joinTexts(ref), candidate: joinTexts(cand), credit: round(credit, 4), note };
}
