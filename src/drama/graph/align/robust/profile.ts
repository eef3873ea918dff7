import { RecapkitError } from "../../../../support/errors.js";
import { round } from "../../../../support/numbers.js";
import { checkGraph } from "../../schema.js";
import { type AlignedItem, type AlignedPair, type Profile, SEMANTIC_WEIGHT, STRUCTURAL_WEIGHT } from "../alignment.js";
import { bestMatching } from "../assignment.js";
import { compareActions } from "./compare-actions.js";
import { Comparison, type Match } from "./comparison.js";
import { matchEntities } from "./match-entities.js";
import { matchEvents } from "./match-events.js";
import { type Part, readStory, type Story } from "./prepare-graph.js";
import { scoreClaims } from "./score-claims.js";
import { checkPlaces, scoreOrder } from "./score-order.js";

/** SAGA's formula over one consistent mapping of the candidate onto the reference. docs/alignment.md has the rules. */
export const robust: Profile<Story> = {
  check: checkGraph,
  prepare: readStory,
  texts: (story) => story.texts,

  alignTrivially(reference, candidate) {
    if (isEmpty(reference))
      throw new RecapkitError("empty_reference", "The reference graph is empty, so nothing can be scored against it.");
    if (!isEmpty(candidate)) return undefined;
    const missing = partsOf(reference).map(asItem);
    return { reward: 0, semanticF1: 0, structuralF1: 0, matched: [], missing, invented: [], outOfOrder: [] };
  },

  align(reference, candidate, thresholds) {
    const comparison = new Comparison(reference, candidate, thresholds);
    const actions = compareActions(comparison);
    const cast = matchEntities(comparison, bestMatching(actions));
    const { agreement, placed } = checkPlaces(comparison, matchEvents(comparison, actions, cast));
    const matches: Match[] = [...cast, ...placed.sort((a, b) => a.ours[0].position - b.ours[0].position)];
    const matchOf = new Map<Part, Match>();
    for (const match of matches) for (const part of [...match.ours, ...match.theirs]) matchOf.set(part, match);

    const claims = scoreClaims(comparison, matchOf);
    const order = scoreOrder(comparison, matchOf, agreement);
    const semanticF1 = round(claims.semanticF1, 4);
    const structuralF1 = round(order.structuralF1 ?? semanticF1, 4);
    const unmatched = (story: Story): AlignedItem[] =>
      partsOf(story)
        .filter((part) => !matchOf.has(part))
        .map(asItem);
    return {
      reward: round(SEMANTIC_WEIGHT * semanticF1 + STRUCTURAL_WEIGHT * structuralF1, 4),
      semanticF1,
      structuralF1,
      matched: matches.map(asPair),
      missing: [...unmatched(reference.graph), ...claims.missingLinks],
      invented: [...unmatched(candidate.graph), ...claims.inventedLinks],
      outOfOrder: order.outOfOrder,
    };
  },
};

function isEmpty({ entities, events }: Story): boolean {
  return entities.length + events.length === 0;
}

function partsOf({ entities, events }: Story): Part[] {
  return [...entities, ...events.toSorted((a, b) => a.position - b.position)];
}

function asItem({ kind, text }: Part): AlignedItem {
  return { kind, text };
}

function asPair({ ours, theirs, credit, note }: Match): AlignedPair {
  const told = (parts: Part[]): string => parts.map(({ text }) => text).join(" + ");
  return { kind: ours[0].kind, reference: told(ours), candidate: told(theirs), credit: round(credit, 4), note };
}
