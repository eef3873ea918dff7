import { sum } from "../../../../support/numbers.js";
import { type AlignedItem, describeLink, f1 } from "../alignment.js";
import type { Comparison, Match } from "./comparison.js";
import type { Link, Part } from "./prepare-graph.js";

export interface ClaimScore {
  semanticF1: number;
  /** Edges between matched nodes that one side lacks. */
  missingLinks: AlignedItem[];
  inventedLinks: AlignedItem[];
}

/** An invented event costs at least what the reference's mean event is worth, and this many times that with no edge. */
const LOOSE_INVENTION_COST = 2;

type GraphOrCaption = "ours" | "theirs";

/** An edge between two matches, and how often each side lists it. */
interface Tie {
  relation: string;
  to: Match;
  ours: number;
  theirs: number;
}

/** The edges of both graphs, as they run between matches. */
class Ties {
  private readonly bySource = new Map<Match, Tie[]>();

  add(from: Match, relation: string, to: Match): Tie {
    const found = this.find(from, relation, to);
    if (found) return found;
    const tie = { relation, to, ours: 0, theirs: 0 };
    if (!this.bySource.get(from)?.push(tie)) this.bySource.set(from, [tie]);
    return tie;
  }

  /** Someone listed as both doer and recipient, where the reference has them as one. */
  isHedged(from: Match, { relation, to }: Tie): boolean {
    if (relation !== "AGENT_OF" && relation !== "TARGET_OF") return false;
    const reverse = this.find(to, relation === "AGENT_OF" ? "TARGET_OF" : "AGENT_OF", from);
    return reverse !== undefined && reverse.ours === 0;
  }

  private find(from: Match, relation: string, to: Match): Tie | undefined {
    return this.bySource.get(from)?.find((tie) => tie.to === to && tie.relation === relation);
  }
}

/** Semantic F1 over claims: each event, each edge off the timeline, and each other node that no edge touches. */
export function scoreClaims(comparison: Comparison, matchOf: Map<Part, Match>): ClaimScore {
  const ties = new Ties();
  const tied = (side: GraphOrCaption): { link: Link; from?: Match; to?: Match; tie?: Tie }[] =>
    comparison[side].links.map((link) => {
      const from = matchOf.get(link.from);
      const to = matchOf.get(link.to);
      const tie = from && to && ties.add(from, link.relation, to);
      if (tie) tie[side] = link.times;
      return { link, from, to, tie };
    });
  const links = { ours: tied("ours"), theirs: tied("theirs") };

  const tally = (side: GraphOrCaption): { earned: number; claims: number; unmatched: AlignedItem[] } => {
    const { entities, events } = comparison[side];
    // A beat that the candidate tells in two parts is still one beat.
    const weightOf = (match: Match | undefined): number => (side === "theirs" && match ? 1 / match.theirs.length : 1);
    const unmatched: AlignedItem[] = [];
    let earned = 0;
    let claims = 0;
    for (const part of [...events, ...entities.filter((entity) => entity.links.length === 0)]) {
      const match = matchOf.get(part);
      claims += weightOf(match);
      earned += weightOf(match) * (match?.credit ?? 0);
    }
    for (const { link, from, to, tie } of links[side]) {
      const weight = weightOf(from) * weightOf(to);
      const repeats = side === "theirs" ? Math.max(0, link.times - (tie?.ours || 1)) : 0;
      claims += weight * (1 + repeats);
      if (!from || !to || !tie) continue;
      if (tie.ours === 0 || tie.theirs === 0)
        unmatched.push({ kind: "link", text: describeLink(link.from.text, link.relation, link.to.text) });
      else if (!ties.isHedged(from, tie)) earned += weight * from.credit * to.credit;
    }
    return { earned, claims, unmatched };
  };

  const [recall, precision] = [tally("ours"), tally("theirs")];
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
