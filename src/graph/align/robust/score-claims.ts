import { sum } from "../../../support/numbers.js";
import { type AlignedItem, describeLink, f1 } from "../alignment.js";
import type { Comparison, Match } from "./comparison.js";
import type { Link, Part, Story } from "./story.js";

export interface ClaimScore {
  semanticF1: number;
  /** Edges between matched nodes that one side lacks. */
  missingLinks: AlignedItem[];
  inventedLinks: AlignedItem[];
}

/** An invented event costs at least what the reference's mean event is worth, and this many times that with no edge. */
const LOOSE_INVENTION_COST = 2;

type Side = "ours" | "theirs";

/** Semantic F1 over claims: each event, each edge off the timeline, and each other node that no edge touches. */
export function scoreClaims(comparison: Comparison, matches: readonly Match[], matchOf: Map<Part, Match>): ClaimScore {
  const numbers = new Map(matches.map((match, number) => [match, number]));
  const keyOf = ({ from, relation, to }: Link): string | undefined => {
    const [source, target] = [matchOf.get(from), matchOf.get(to)];
    return source && target && `${numbers.get(source)} ${numbers.get(target)} ${relation}`;
  };
  const keysOf = ({ links }: Story): Map<string | undefined, number> =>
    new Map(links.map((link) => [keyOf(link), link.times]));
  const keys = { ours: keysOf(comparison.ours), theirs: keysOf(comparison.theirs) };

  const tally = (side: Side, other: Side): { earned: number; claims: number; unmatched: AlignedItem[] } => {
    const { entities, events, links } = comparison[side];
    // A beat that the candidate tells in two parts is still one beat.
    const weightOf = (part: Part): number => (side === "theirs" ? 1 / (matchOf.get(part)?.theirs.length ?? 1) : 1);
    const creditOf = (part: Part): number => matchOf.get(part)?.credit ?? 0;
    const unmatched: AlignedItem[] = [];
    let [earned, claims] = [0, 0];
    for (const part of [...events, ...entities.filter((entity) => entity.links.length === 0)]) {
      claims += weightOf(part);
      earned += weightOf(part) * creditOf(part);
    }
    for (const link of links) {
      const { from, relation, to, times } = link;
      const key = keyOf(link);
      const otherTimes = key === undefined ? undefined : keys[other].get(key);
      const weight = weightOf(from) * weightOf(to);
      claims += weight * (side === "theirs" ? Math.max(1, 1 + times - (otherTimes ?? 1)) : 1);
      if (otherTimes === undefined && key !== undefined)
        unmatched.push({ kind: "link", text: describeLink(from.text, relation, to.text) });
      if (otherTimes !== undefined && !(side === "theirs" ? isHedge(link) : hedged.has(key)))
        earned += weight * creditOf(from) * creditOf(to);
    }
    return { earned, claims, unmatched };
  };

  /** Someone listed as both doer and recipient, where the reference has them as one. */
  const isHedge = ({ from, relation, to }: Link): boolean => {
    const reverse = { AGENT_OF: "TARGET_OF", TARGET_OF: "AGENT_OF" }[relation];
    const key = typeof reverse === "string" ? keyOf({ from: to, relation: reverse, to: from, times: 1 }) : undefined;
    return key !== undefined && keys.theirs.has(key) && !keys.ours.has(key);
  };
  const hedged = new Set(comparison.theirs.links.filter(isHedge).map(keyOf));

  const [recall, precision] = [tally("ours", "theirs"), tally("theirs", "ours")];
  const { events } = comparison.ours;
  const meanClaims = 1 + sum(events.map(({ links }) => links.length)) / (events.length || 1);
  for (const event of comparison.theirs.events.filter((one) => !matchOf.has(one))) {
    const isLoose = event.links.length === 0 && !comparison.theirs.timeline.isLinked(event.index);
    precision.claims += Math.max(0, meanClaims * (isLoose ? LOOSE_INVENTION_COST : 1) - 1 - event.links.length);
  }
  return {
    semanticF1: precision.claims === 0 ? 0 : f1(precision.earned / precision.claims, recall.earned / recall.claims),
    missingLinks: recall.unmatched,
    inventedLinks: precision.unmatched,
  };
}
